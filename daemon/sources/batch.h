#pragma once

#include <string_view>

#include "daemon/sources/source.h"

namespace oddline {

// Makes a message of the bytes that were appended since the last one.
inline void end_message(Batch& batch) {
  batch.message_ends.push_back(static_cast<std::uint32_t>(batch.bytes.size()));
}

inline void add_message(Batch& batch, std::string_view message) {
  batch.bytes += message;
  end_message(batch);
}

// Senders end a message with LF, CRLF, NUL or nothing.
inline std::string_view without_trailer(std::string_view message) {
  return message.substr(0, message.find_last_not_of(std::string_view("\r\n\0", 3)) + 1);
}

}  // namespace oddline
