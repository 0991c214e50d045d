#include "daemon/sources/ingest/decompress.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "daemon/sources/ingest/refusal.h"

namespace oddline::ingest {
namespace {

constexpr std::size_t kBlockBytes = 64 * 1024;

void append_within(std::string& plain, std::string_view more, std::size_t max_bytes) {
  if (plain.size() + more.size() > max_bytes) throw too_large();
  plain += more;
}

std::string inflate_members(std::string& packed, std::size_t max_bytes) {
  constexpr int kGzipOrZlibHeader = MAX_WBITS + 32;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size())};
  if (inflateInit2(&stream, kGzipOrZlibHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);

  std::string plain;
  std::string block(kBlockBytes, '\0');
  for (;;) {
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = kBlockBytes;
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) throw Refusal(400, "the compressed body is damaged");
    append_within(plain, {block.data(), kBlockBytes - stream.avail_out}, max_bytes);
    if (result == Z_STREAM_END && stream.avail_in == 0) return plain;
    if (result == Z_STREAM_END) inflateReset(&stream);
  }
}

std::string unzstd(std::string_view packed, std::size_t max_bytes) {
  const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string plain;
  std::string block(kBlockBytes, '\0');
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  for (;;) {
    ZSTD_outBuffer output{block.data(), block.size(), 0};
    const std::size_t owed = ZSTD_decompressStream(context.get(), &output, &input);
    const bool used_up = input.pos == input.size;
    if (ZSTD_isError(owed) != 0 || (used_up && owed > 0 && output.pos < output.size)) {
      throw Refusal(400, "the compressed body is damaged");
    }
    append_within(plain, {block.data(), output.pos}, max_bytes);
    if (used_up && owed == 0) return plain;
  }
}

}  // namespace

std::string decompress(std::string body, std::string_view encoding, std::size_t max_bytes) {
  if (encoding.empty() || encoding == "identity" || body.empty()) return body;
  if (encoding == "gzip" || encoding == "x-gzip" || encoding == "deflate")
    return inflate_members(body, max_bytes);
  if (encoding == "zstd") return unzstd(body, max_bytes);
  throw Refusal(415, "expected Content-Encoding gzip, deflate or zstd, or none");
}

}  // namespace oddline::ingest
