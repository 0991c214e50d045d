#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct archive;

namespace oddline {

// A file or, for "-", standard input, decompressed if it is gzip, zstd, xz or bzip2.
// Failures throw a message that names the file.
class ScanInput {
 public:
  // `on_idle` is called whenever a pipe has said nothing for a while.
  ScanInput(std::string path, std::function<void()> on_idle);
  ~ScanInput();
  ScanInput(const ScanInput&) = delete;
  ScanInput& operator=(const ScanInput&) = delete;

  // The next bytes, valid until the next call. Empty at the end.
  std::string_view read();

  // From 0 to 1, or negative for a pipe.
  double share_read() const;

 private:
  std::ptrdiff_t read_raw();
  [[noreturn]] void fail() const;

  struct Descriptor {
    int number = -1;
    ~Descriptor();
  };

  std::string path_;
  std::function<void()> on_idle_;
  Descriptor file_;
  std::uint64_t size_ = 0;  // Zero for a pipe.
  std::uint64_t taken_ = 0;
  std::vector<char> buffer_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  bool ended_ = false;
};

}  // namespace oddline
