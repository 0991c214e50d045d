#include "daemon/cli/scan_input.h"

#include <archive.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "pipeline/text/printable.h"

namespace oddline {
namespace {

constexpr std::size_t kBufferBytes = 128 * 1024;  // Stays in the processor's cache while it is worked on.
constexpr int kIdleMilliseconds = 2000;

}  // namespace

ScanInput::Descriptor::~Descriptor() {
  if (number >= 0) close(number);
}

ScanInput::ScanInput(std::string path, std::function<void()> on_idle)
    : path_(std::move(path)),
      on_idle_(std::move(on_idle)),
      buffer_(kBufferBytes),
      archive_(archive_read_new(), archive_read_free) {
  file_.number = path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  if (file_.number < 0 || fstat(file_.number, &status) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + printable(path_));
  }
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                             archive_read_support_filter_xz, archive_read_support_filter_bzip2,
                             archive_read_support_format_raw, archive_read_support_format_empty}) {
    support(archive_.get());
  }
  const auto supply = [](archive*, void* self, const void** bytes) -> la_ssize_t {
    *bytes = static_cast<ScanInput*>(self)->buffer_.data();
    return static_cast<ScanInput*>(self)->read_raw();
  };
  if (archive_read_open(archive_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
  archive_entry* entry = nullptr;
  const int result = archive_read_next_header(archive_.get(), &entry);
  ended_ = result == ARCHIVE_EOF;
  if (!ended_ && result != ARCHIVE_OK) fail();
}

ScanInput::~ScanInput() = default;

std::ptrdiff_t ScanInput::read_raw() {
  pollfd waiting{file_.number, POLLIN, 0};
  if (size_ == 0 && poll(&waiting, 1, kIdleMilliseconds) == 0) on_idle_();
  const std::ptrdiff_t count = ::read(file_.number, buffer_.data(), buffer_.size());
  if (count < 0)
    archive_set_error(archive_.get(), errno, "%s", std::generic_category().message(errno).c_str());
  taken_ += std::max<std::ptrdiff_t>(count, 0);
  return count;
}

std::string_view ScanInput::read() {
  const void* bytes = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  while (!ended_ && size == 0) {
    const int result = archive_read_data_block(archive_.get(), &bytes, &size, &offset);
    ended_ = result == ARCHIVE_EOF;
    if (!ended_ && result != ARCHIVE_OK) fail();
  }
  return ended_ ? std::string_view() : std::string_view(static_cast<const char*>(bytes), size);
}

double ScanInput::share_read() const {
  return size_ == 0 ? -1 : static_cast<double>(taken_) / static_cast<double>(size_);
}

void ScanInput::fail() const {
  const char* cause = archive_error_string(archive_.get());
  throw std::runtime_error("cannot read " + printable(path_) + ": " +
                           (cause != nullptr ? cause : "it is damaged or cut short"));
}

}  // namespace oddline
