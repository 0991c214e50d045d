#include "daemon/sources/file/followed_file.h"

#include <algorithm>
#include <utility>

#include "daemon/sources/bulk_read.h"
#include "daemon/sources/file/names.h"
#include "pipeline/text/chunks.h"

namespace oddline::tail {
namespace {

constexpr std::uint64_t kWriterBlockBytes = 4096;
constexpr Duration kBufferedWriterTimeout = std::chrono::hours{1};
constexpr Duration kClosedWriterTimeout = std::chrono::minutes{1};  // It may be copying a block at a time.

bool ends_line(std::string_view bytes) {
  return bytes.ends_with('\n') || bytes.ends_with(std::string_view("\n\0", 2));  // The latter in UTF-16LE.
}

bool last_line_speaks_of_failure(std::string_view bytes) {
  return !failure_part(bytes.substr(bytes.rfind('\n') + 1)).empty();
}

}  // namespace

FollowedFile::FollowedFile(Intake& intake, std::string key, Cursor cursor, std::uint64_t offset)
    : intake_(intake),
      key_(std::move(key)),
      cursor_(std::move(cursor)),
      unrotated_path_(unrotated(cursor_.real_path)),
      offset_(offset) {}

void FollowedFile::attach(Descriptor descriptor, const FoundFile& found) {
  descriptor_ = std::move(descriptor);
  status_ = found.status;
  cursor_.inode = found.status.id.inode;
  cursor_.finished = false;
  seen_size_ = found.status.size;
  set_path(found.real_path);
  if (!channel_) channel_ = intake_.open(found.path, key_);
}

void FollowedFile::rest_at(const FoundFile& found) {
  status_ = found.status;
  set_path(found.real_path);
}

void FollowedFile::detach() {
  descriptor_ = Descriptor();
  error_ = 0;
}

void FollowedFile::close() {
  if (!std::exchange(cursor_.finished, true) && !cursor_.fingerprint.empty()) {
    if (!channel_) channel_ = intake_.open(cursor_.real_path, key_);
    push({.history = offset_ <= cursor_.history_end, .flush = true});
  }
  detach();
  channel_.reset();
  mid_line_ = false;
  paused_ = false;
}

void FollowedFile::treat_as_history() { start_at(0, status_.size); }

void FollowedFile::skip_to_end() { start_at(status_.size); }

void FollowedFile::start_at(std::uint64_t offset, std::uint64_t history_bytes) {
  status_ = FileStatus::of(fd());
  FileBytes file(fd());
  const std::uint64_t start = file.skip_hole(0);
  offset = std::min(offset, status_.size);
  if (history_bytes > 0) cursor_.history_end = offset + history_bytes;
  const std::uint64_t known = std::min(offset, Sample::kMaxBytes * LastLines::kStored);
  cursor_.last_lines.add(file.read(offset - known, known), offset - known, known == offset);
  settle(start, offset > start ? offset : std::min(status_.size, start + Sample::kMaxBytes),
         std::max(start, offset));
}

void FollowedFile::cut_back_to_end() {
  settle(cursor_.fingerprint.head.start, status_.size, std::min(offset_, status_.size));
}

// Knows the file by the bytes from `start` to `end`, and stores that, whether they were read or not.
void FollowedFile::settle(std::uint64_t start, std::uint64_t end, std::uint64_t offset) {
  FileBytes file(fd());
  const auto fingerprint = Fingerprint::take(file, start, end);
  if (!fingerprint) return;
  cursor_.fingerprint = *fingerprint;
  const bool jumps = std::exchange(offset_, offset) != offset;
  push({.history = offset_ <= cursor_.history_end, .flush = jumps});
}

FollowedFile::Outcome FollowedFile::read(Instant now, std::function<void()> resume,
                                         std::optional<std::uint64_t> merged_until) {
  if (paused_) return Outcome::paused;
  if (channel_->has_room() || unread_bytes() == 0) return read_regardless_of_room(now, merged_until);

  intake_.count("paused");
  paused_ = true;
  channel_->when_room([this, resume = std::move(resume)] {
    paused_ = false;
    resume();
  });
  return Outcome::paused;
}

FollowedFile::Outcome FollowedFile::read_regardless_of_room(Instant now,
                                                            std::optional<std::uint64_t> merged_until) {
  error_ = 0;
  status_ = FileStatus::of(fd());
  FileBytes file(fd());
  if (cursor_.fingerprint.empty()) offset_ = file.skip_hole(offset_ <= status_.size ? offset_ : 0);
  if (status_.size > offset_) return read_chunk(file, now, merged_until);
  return cursor_.fingerprint.is_in(file) ? Outcome::drained : fail_or_gone(file);
}

FollowedFile::Outcome FollowedFile::read_chunk(FileBytes& file, Instant now,
                                               std::optional<std::uint64_t> merged_until) {
  const bool history = offset_ < cursor_.history_end;
  const std::uint64_t end =
      std::min({offset_ + kBulkBytes, status_.size, history ? cursor_.history_end : UINT64_MAX,
                merged_until > offset_ ? *merged_until : UINT64_MAX});
  const Fingerprint& known = cursor_.fingerprint;
  const auto next = Fingerprint::take(file, known.empty() ? offset_ : known.head.start, end);
  std::string bytes =
      read_bulk([&](std::span<char> buffer) { return file.read(offset_, buffer.first(end - offset_)); });
  // Checked after the read: if the content is still there, no truncation came before the read either.
  if (!next || bytes.size() != end - offset_ || !(known.empty() ? *next : known).is_in(file))
    return fail_or_gone(file);

  cursor_.fingerprint = *next;
  cursor_.last_lines.add(bytes, offset_, !mid_line_);
  offset_ = end;
  seen_size_ = status_.size;
  last_read_ = now;
  mid_line_ = !ends_line(bytes);
  mid_block_ = mid_line_ && end == status_.size &&
               (bytes.size() % kWriterBlockBytes == 0 || end % kWriterBlockBytes == 0) &&
               !last_line_speaks_of_failure(bytes);
  const bool ends_history = end == cursor_.history_end && !mid_line_;
  push({.bytes = std::move(bytes),
        .history = history,
        .merged = merged_until.has_value(),
        .flush = ends_history});
  return offset_ < status_.size ? Outcome::more : Outcome::drained;
}

FollowedFile::Outcome FollowedFile::fail_or_gone(const FileBytes& file) {
  error_ = file.error();
  return error_ != 0 ? Outcome::failed : Outcome::gone;
}

// A failed read proves nothing about the content.
bool FollowedFile::is_overwritten() const {
  FileBytes file(fd());
  return !cursor_.fingerprint.is_in(file) && file.error() == 0;
}

bool FollowedFile::release_partial_line(Instant now, Duration timeout) {
  if (!mid_line_ || !attached()) return false;
  if (mid_block_) timeout = std::max(timeout, writer_closed_ ? kClosedWriterTimeout : kBufferedWriterTimeout);
  if (now - last_read_ < timeout || unread_bytes() > 0 || is_overwritten()) return true;
  mid_line_ = false;
  push({.history = offset_ <= cursor_.history_end, .flush = true});
  return false;
}

bool FollowedFile::seen_as(const FoundFile& found) {
  set_path(found.real_path);
  seen_size_ = std::max(seen_size_, found.status.size);
  return found.status != status_ || found.status.size != offset_;
}

void FollowedFile::set_path(const std::string& real_path) {
  if (real_path == cursor_.real_path) return;
  cursor_.real_path = real_path;
  unrotated_path_ = unrotated(real_path);
}

std::uint64_t FollowedFile::unread_bytes() const {
  return std::max(FileStatus::of(fd()).size, offset_) - offset_;
}

void FollowedFile::push(Batch batch) {
  batch.position = Position{cursor_.encode(), offset_};
  channel_->push(std::move(batch));
}

}  // namespace oddline::tail
