#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/net/descriptor.h"
#include "daemon/unpack/read_ahead.h"

namespace oddline {

// A file or, for "-", standard input, decompressed if it is gzip, zstd, xz, bzip2 or lz4. Failures throw a
// message that names the file.
class LogBytes {
 public:
  // `on_idle` is called, on the caller's thread, whenever a pipe has said nothing for a while. With
  // `reads_ahead`, a compressed file is unpacked on a thread of its own.
  LogBytes(std::string path, std::function<void()> on_idle, bool reads_ahead = true);
  LogBytes(const LogBytes&) = delete;
  LogBytes& operator=(const LogBytes&) = delete;

  // The next bytes, valid until the next call. Empty at the end.
  std::string_view read();

  // From 0 to 1, or negative for a pipe.
  double share_read() const;

 private:
  std::string_view read_raw();
  [[noreturn]] void fail(const DamagedPacking& damage) const;

  std::string path_;
  std::function<void()> on_idle_;
  Descriptor file_;
  std::uint64_t size_ = 0;  // Zero for a pipe.
  std::atomic<std::uint64_t> taken_ = 0;
  std::unique_ptr<char[]> buffer_;
  std::unique_ptr<Unpacker> unpacker_;
  std::optional<ReadAhead> ahead_;
};

}  // namespace oddline
