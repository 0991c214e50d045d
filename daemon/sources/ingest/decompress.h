#pragma once

#include <string>
#include <string_view>

namespace oddline::ingest {

// Undoes a Content-Encoding, given in lower case: none, gzip, deflate or zstd. Throws Refusal.
std::string decompress(std::string body, std::string_view encoding, std::size_t max_bytes);

}  // namespace oddline::ingest
