#include "daemon/sources/file/followed_file.h"

#include <algorithm>
#include <cerrno>

#include "daemon/sources/bulk_read.h"

namespace oddline::tail {
namespace {

constexpr std::uint64_t kWriterBlockBytes = 4096;
constexpr Duration kBufferedWriterTimeout = std::chrono::hours{1};

bool ends_line(std::string_view bytes) {
  return bytes.ends_with('\n') || bytes.ends_with(std::string_view("\n\0", 2));  // The latter in UTF-16LE.
}

}  // namespace

FollowedFile::FollowedFile(Intake& intake, std::string key, Cursor cursor, std::uint64_t offset)
    : intake_(intake), key_(std::move(key)), cursor_(std::move(cursor)), offset_(offset) {}

void FollowedFile::attach(Descriptor descriptor, const FoundFile& found) {
  descriptor_ = std::move(descriptor);
  status_ = found.status;
  cursor_.inode = found.status.id.inode;
  cursor_.real_path = found.real_path;
  if (!channel_) channel_ = intake_.open(found.path, key_);
}

void FollowedFile::detach() {
  descriptor_ = Descriptor();
  error_ = 0;
}

void FollowedFile::close() {
  if (!cursor_.fingerprint.empty()) {
    if (!channel_) channel_ = intake_.open(cursor_.real_path, key_);
    push({.history = offset_ <= cursor_.history_end, .flush = true});
  }
  detach();
  channel_.reset();
  mid_line_ = false;
  paused_ = false;
}

void FollowedFile::treat_as_history() {
  cursor_.history_end = status_.size;
  const std::uint64_t start = skip_hole(fd(), 0);
  settle(start, std::min(status_.size, start + Sample::kMaxBytes), start);
}

void FollowedFile::skip_to_end() { settle(skip_hole(fd(), 0), status_.size, status_.size); }

void FollowedFile::cut_back_to_end() {
  settle(cursor_.fingerprint.head.start, status_.size, std::min(offset_, status_.size));
}

// Knows the file by the bytes from `start` to `end`, and stores that, whether they were read or not.
void FollowedFile::settle(std::uint64_t start, std::uint64_t end, std::uint64_t offset) {
  const auto fingerprint = Fingerprint::take(fd(), start, end);
  if (!fingerprint) return;
  cursor_.fingerprint = *fingerprint;
  const bool jumps = std::exchange(offset_, offset) != offset;
  push({.history = offset_ <= cursor_.history_end, .flush = jumps});
}

FollowedFile::Outcome FollowedFile::read(Instant now, std::function<void()> resume) {
  if (paused_) return Outcome::paused;
  if (channel_->has_room() || unread_bytes() == 0) return read_regardless_of_room(now);

  intake_.count("paused");
  paused_ = true;
  channel_->when_room([this, resume = std::move(resume)] {
    paused_ = false;
    resume();
  });
  return Outcome::paused;
}

FollowedFile::Outcome FollowedFile::read_regardless_of_room(Instant now) {
  error_ = 0;
  status_ = FileStatus::of(fd());
  if (cursor_.fingerprint.empty()) offset_ = skip_hole(fd(), offset_ <= status_.size ? offset_ : 0);
  if (status_.size <= offset_) return intact() ? Outcome::drained : fail_or_gone();
  return read_chunk(now);
}

FollowedFile::Outcome FollowedFile::read_chunk(Instant now) {
  const bool history = offset_ < cursor_.history_end;
  const std::uint64_t end =
      std::min({offset_ + kBulkBytes, status_.size, history ? cursor_.history_end : UINT64_MAX});
  const Fingerprint& known = cursor_.fingerprint;
  const auto next = Fingerprint::take(fd(), known.empty() ? offset_ : known.head.start, end);
  std::string bytes =
      read_bulk([&](std::span<char> buffer) { return read_at(fd(), offset_, buffer.first(end - offset_)); });
  // Checked after the read: if the content is still there, no truncation came before the read either.
  if (!next || bytes.size() != end - offset_ || !(known.empty() ? *next : known).is_in(fd()))
    return fail_or_gone();

  cursor_.fingerprint = *next;
  offset_ = end;
  last_read_ = now;
  mid_line_ = !ends_line(bytes);
  mid_block_ = bytes.size() % kWriterBlockBytes == 0 || end % kWriterBlockBytes == 0;
  const bool ends_history = end == cursor_.history_end && !mid_line_;
  push({.bytes = std::move(bytes), .history = history, .flush = ends_history});
  return offset_ < status_.size ? Outcome::more : Outcome::drained;
}

FollowedFile::Outcome FollowedFile::fail_or_gone() {
  error_ = errno == ESTALE ? 0 : errno;
  return error_ != 0 ? Outcome::failed : Outcome::gone;
}

// A failed read proves nothing about the content.
bool FollowedFile::is_overwritten() const { return !intact() && errno == 0; }

bool FollowedFile::release_partial_line(Instant now, Duration timeout) {
  if (!mid_line_ || !attached()) return false;
  if (mid_block_) timeout = std::max(timeout, kBufferedWriterTimeout);
  if (now - last_read_ < timeout || unread_bytes() > 0 || !intact()) return true;
  mid_line_ = false;
  push({.history = offset_ <= cursor_.history_end, .flush = true});
  return false;
}

bool FollowedFile::seen_as(const FoundFile& found) {
  cursor_.real_path = found.real_path;
  return found.status != status_ || found.status.size != offset_;
}

std::uint64_t FollowedFile::unread_bytes() const {
  return std::max(FileStatus::of(fd()).size, offset_) - offset_;
}

void FollowedFile::push(Batch batch) {
  batch.position = Position{cursor_.encode(), offset_};
  channel_->push(std::move(batch));
}

}  // namespace oddline::tail
