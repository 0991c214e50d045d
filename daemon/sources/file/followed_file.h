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
  // Releases all that is held. Until the next attach() only the stored position remains.
  void close();

  // For a file that was there before the source was: what it holds now raises no alert.
  void treat_as_history();
  // For one that was rotated before then: what it holds now is not read.
  void skip_to_end();
  // For a copy that ends before the last bytes known of its original.
  void cut_back_to_end();

  // Pushes the next chunk.
  Outcome read(Instant now, std::function<void()> resume);
  Outcome read_regardless_of_room(Instant now);

  // Releases an unterminated last line that has not grown for `timeout`. Returns whether one is still held.
  bool release_partial_line(Instant now, Duration timeout);

  // Takes note of a listing. Returns whether the file has changed since the last read.
  bool seen_as(const FoundFile& found);

  bool attached() const { return static_cast<bool>(descriptor_); }
  bool has_changed() const { return FileStatus::of(fd()) != status_; }
  bool is_overwritten() const;
  bool paused() const { return paused_; }
  int fd() const { return descriptor_.get(); }
  int error() const { return error_; }
  const FileId& id() const { return status_.id; }
  const Cursor& cursor() const { return cursor_; }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t unread_bytes() const;
  Instant last_read() const { return last_read_; }

 private:
  Outcome read_chunk(Instant now);
  bool intact() const { return cursor_.fingerprint.is_in(fd()); }
  Outcome fail_or_gone();
  void settle(std::uint64_t start, std::uint64_t end, std::uint64_t offset);
  void push(Batch batch);

  Intake& intake_;
  std::string key_;
  Cursor cursor_;
  std::uint64_t offset_;
  Descriptor descriptor_;
  FileStatus status_;  // At the last read.
  std::unique_ptr<Channel> channel_;
  Instant last_read_;
  bool mid_line_ = false;
  bool mid_block_ = false;  // The line was cut by a writer's buffer, so the rest will come.
  bool paused_ = false;
  int error_ = 0;
};

}  // namespace oddline::tail
