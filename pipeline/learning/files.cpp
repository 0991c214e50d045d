#include "pipeline/learning/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include <fmt/core.h>

#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const char* action, const std::string& name) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), fmt::format("cannot {} {}", action, name));
}

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

// False, with errno set, on a failure.
bool write_new_file(const fs::path& path, std::string_view bytes, const fs::file_status& replaced) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "wxe"));
  if (!file) return false;
  if (fs::exists(replaced)) fs::permissions(path, replaced.permissions());
  return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0;
}

// The rename has happened by now, so a folder that cannot be synced is no reason to report a failure.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

InputFile::InputFile(const fs::path& path)
    : name_(path),
      descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw_errno("read", name_);
}

InputFile::~InputFile() { ::close(descriptor_); }

bool InputFile::read_more(std::string& bytes) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) throw_errno("read", name_);
  bytes.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

void write_atomically(const fs::path& path, std::string_view bytes) {
  const fs::file_status replaced = fs::status(path);
  if (fs::exists(replaced) && !fs::is_regular_file(replaced)) fail("{} is not a regular file", path.string());
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::path temporary = fmt::format("{}.{:08x}.tmp", target.string(), std::random_device{}());
  if (!write_new_file(temporary, bytes, replaced) || std::rename(temporary.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(temporary.c_str());
    errno = error;
    throw_errno("write", path);
  }
  sync_folder(target.parent_path());
}

}  // namespace oddline::learning
