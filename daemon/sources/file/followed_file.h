#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "daemon/net/descriptor.h"
#include "daemon/sources/file/finder.h"
#include "daemon/sources/file/fingerprint.h"
#include "daemon/sources/source.h"

namespace oddline::tail {

using Instant = std::chrono::steady_clock::time_point;

// One log's content and how far it has been read. Rotation may carry the content to another name or inode;
// it stays this object, with one stored position. What is then written in its old place is another.
class FollowedFile {
 public:
  enum class Outcome {
    more,     // Call read() again.
    drained,  // At the end of the file.
    paused,   // `resume` will be called.
    gone,     // The open file no longer holds this content.
    failed,   // See error().
  };

  // `cursor` and `offset` are the stored ones, or empty for new content. It starts detached.
  FollowedFile(Intake& intake, std::string key, Cursor cursor, std::uint64_t offset);

  // Carries on in this file.
  void attach(Descriptor descriptor, const FoundFile& found);
  // Lets go of the file, but not of a half-read line, which may continue in a copy.
  void detach();
  // Takes a finished file as found again and unchanged, without opening a channel.
  void rest_at(const FoundFile& found);
  // Releases all that is held, and stores that nothing is left to read. Until the next attach() only the
  // stored position remains.
  void close();

  // For a file that was there before the source was: what it holds now raises no alert.
  void treat_as_history();
  // For one that was rotated before then: what it holds now is not read.
  void skip_to_end();
  // For new content whose bytes before `offset` are not wanted. The next `history_bytes` raise no alert.
  void start_at(std::uint64_t offset, std::uint64_t history_bytes = 0);
  // For a copy that ends before the last bytes known of its original.
  void cut_back_to_end();

  // Pushes the next chunk. With `merged_until`, it is this file's turn among others until that offset.
  Outcome read(Instant now, std::function<void()> resume, std::optional<std::uint64_t> merged_until = {});
  Outcome read_regardless_of_room(Instant now, std::optional<std::uint64_t> merged_until = {});

  // Releases an unterminated last line that has not grown for `timeout`. Returns whether one is still held.
  bool release_partial_line(Instant now, Duration timeout);

  // Whether the last writer has closed the file, so that none of a line can be left in its buffer.
  void set_writer_closed(bool closed) { writer_closed_ = closed; }

  // Takes note of a listing. Returns whether the file has changed since the last read.
  bool seen_as(const FoundFile& found);

  bool attached() const { return static_cast<bool>(descriptor_); }
  bool has_changed() const { return FileStatus::of(fd()) != status_; }
  bool is_overwritten() const;
  bool holds_line() const { return mid_line_; }
  bool has_history_left() const { return attached() && offset_ < cursor_.history_end; }
  bool paused() const { return paused_; }
  int fd() const { return descriptor_.get(); }
  int error() const { return error_; }
  const FileId& id() const { return status_.id; }
  const Cursor& cursor() const { return cursor_; }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t unread_bytes() const;
  // The same as of the last look at the file, for when it is gone.
  std::uint64_t last_seen_unread() const { return std::max(seen_size_, offset_) - offset_; }
  const std::string& unrotated_path() const { return unrotated_path_; }
  bool looks_rotated() const { return unrotated_path_ != cursor_.real_path; }
  std::int64_t modified() const { return status_.modified; }
  Instant last_read() const { return last_read_; }

 private:
  Outcome read_chunk(FileBytes& file, Instant now, std::optional<std::uint64_t> merged_until);
  Outcome fail_or_gone(const FileBytes& file);
  void set_path(const std::string& real_path);
  void settle(std::uint64_t start, std::uint64_t end, std::uint64_t offset);
  void push(Batch batch);

  Intake& intake_;
  std::string key_;
  Cursor cursor_;
  std::string unrotated_path_;
  std::uint64_t offset_;
  std::uint64_t seen_size_ = 0;
  Descriptor descriptor_;
  FileStatus status_;  // At the last read.
  std::unique_ptr<Channel> channel_;
  Instant last_read_;
  bool mid_line_ = false;
  bool mid_block_ = false;  // The line seems cut by a writer's buffer, and can wait for its rest.
  bool writer_closed_ = false;
  bool paused_ = false;
  int error_ = 0;
};

}  // namespace oddline::tail
