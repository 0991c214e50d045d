// Standard output and files: one line of JSON per notice.

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <filesystem>

#include "daemon/net/descriptor.h"
#include "daemon/sinks/transport.h"

namespace oddline {
namespace {

constexpr std::size_t kLinesPerSync = 256;
constexpr int kCancelCheckMilliseconds = 200;

// Writes only what fits, so that a reader who has stopped reading cannot keep the daemon from stopping.
class StdoutTransport final : public Transport {
 public:
  Outcome send(const Notice& notice, const std::stop_token& cancel) override {
    const std::string line = alert_json(notice) + '\n';
    for (std::string_view rest = line; !rest.empty();) {
      if (cancel.stop_requested()) return Outcome::failure("stopped before standard output was read");
      pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
      if (poll(&output, 1, kCancelCheckMilliseconds) <= 0) continue;
      const ssize_t written = write(STDOUT_FILENO, rest.data(), std::min<std::size_t>(rest.size(), PIPE_BUF));
      if (written < 0 && errno != EINTR && errno != EAGAIN) {
        return Outcome::system_failure("cannot write to standard output");
      }
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    }
    return {};
  }
};

// The file is opened anew for each batch, which follows every kind of rotation.
class FileTransport final : public Transport {
 public:
  explicit FileTransport(std::filesystem::path path) : path_(std::move(path)) {
    if (!open_file()) throw_errno("cannot open " + path_.string());
    file_ = Descriptor();
  }

  Outcome send(const Notice& notice, const std::stop_token&) override {
    std::string line = alert_json(notice) + '\n';
    if (!file_) {
      if (!open_file()) return Outcome::system_failure("cannot open " + path_.string());
      char last = '\n';  // A crash may have left half a line.
      if (size() > 0 && pread(file_.get(), &last, 1, size() - 1) == 1 && last != '\n') line.insert(0, "\n");
    }

    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t written = write(file_.get(), rest.data(), rest.size());
      if (written < 0) {
        Outcome outcome = Outcome::system_failure("cannot write to " + path_.string());
        if (const off_t part = std::ssize(line) - std::ssize(rest); part > 0)
          std::ignore = ftruncate(file_.get(), size() - part);
        return outcome;
      }
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
    return {};
  }

  std::size_t batch_size() const override { return kLinesPerSync; }

  Outcome settle() override {
    const Descriptor file = std::move(file_);
    const bool synced = !file || fdatasync(file.get()) == 0 || errno == EINVAL;  // EINVAL: not a disk file.
    return synced ? Outcome{} : Outcome::system_failure("cannot sync " + path_.string());
  }

 private:
  off_t size() const { return lseek(file_.get(), 0, SEEK_END); }

  bool open_file() {
    constexpr int kFlags = O_RDWR | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    file_ = Descriptor(open(path_.c_str(), kFlags));
    if (file_ || errno != ENOENT) return static_cast<bool>(file_);

    std::error_code ignored;  // Creating the file will fail and say why.
    std::filesystem::create_directories(path_.parent_path(), ignored);
    file_ = Descriptor(open(path_.c_str(), kFlags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
    if (!file_) return false;

    const Descriptor folder(open(path_.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
    // A `test-alert` by root must not leave a file that the service's user cannot open.
    struct stat owner{};
    if (geteuid() == 0 && fstat(folder.get(), &owner) == 0) {
      std::ignore = fchown(file_.get(), owner.st_uid, owner.st_gid);
    }
    fsync(folder.get());
    return true;
  }

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const StdoutSink&) { return std::make_unique<StdoutTransport>(); }

std::unique_ptr<Transport> make_transport(const FileSink& sink) {
  return std::make_unique<FileTransport>(sink.path);
}

}  // namespace oddline
