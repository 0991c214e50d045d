#include "daemon/sources/past/log_bytes.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "pipeline/text/printable.h"

namespace oddline {
namespace {

constexpr std::size_t kBufferBytes = 128 * 1024;  // Stays in the processor's cache while it is worked on.
constexpr int kIdleMilliseconds = 2000;

[[noreturn]] void throw_unreadable(int error, const std::string& path) {
  throw std::system_error(error, std::generic_category(), "cannot read " + printable(path));
}

}  // namespace

LogBytes::LogBytes(std::string path, std::function<void()> on_idle, bool reads_ahead)
    : path_(std::move(path)),
      on_idle_(std::move(on_idle)),
      buffer_(std::make_unique_for_overwrite<char[]>(kBufferBytes)) {
  file_ = Descriptor(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) throw_unreadable(errno, path_);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  try {
    unpacker_ = Unpacker::make([this] { return read_raw(); });
  } catch (const DamagedPacking& damage) {
    fail(damage);
  }
  if (reads_ahead && size_ > 0 && unpacker_->is_packed()) ahead_.emplace(*unpacker_);
}

std::string_view LogBytes::read_raw() {
  pollfd waiting{file_.get(), POLLIN, 0};
  if (size_ == 0 && poll(&waiting, 1, kIdleMilliseconds) == 0) on_idle_();
  const ssize_t count = ::read(file_.get(), buffer_.get(), kBufferBytes);
  if (count < 0) throw_unreadable(errno, path_);
  taken_ += count;
  return {buffer_.get(), static_cast<std::size_t>(count)};
}

std::string_view LogBytes::read() {
  try {
    return ahead_ ? ahead_->read() : unpacker_->read();
  } catch (const DamagedPacking& damage) {
    fail(damage);
  }
}

double LogBytes::share_read() const {
  return size_ == 0 ? -1 : static_cast<double>(taken_) / static_cast<double>(size_);
}

void LogBytes::fail(const DamagedPacking& damage) const {
  throw std::runtime_error("cannot read " + printable(path_) + ": " + damage.what());
}

}  // namespace oddline
