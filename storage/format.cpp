#include "storage/format.h"

#include <array>
#include <boost/endian/conversion.hpp>

namespace oddline {

Encoder& Encoder::byte(std::uint8_t value) {
  bytes_.push_back(static_cast<char>(value));
  return *this;
}

Encoder& Encoder::number(std::uint64_t value) {
  std::array<unsigned char, sizeof value> big_endian{};
  boost::endian::store_big_u64(big_endian.data(), value);
  return rest({reinterpret_cast<const char*>(big_endian.data()), big_endian.size()});
}

Encoder& Encoder::text(std::string_view value) { return number(value.size()).rest(value); }

Encoder& Encoder::rest(std::string_view value) {
  bytes_.append(value);
  return *this;
}

std::uint8_t Decoder::byte() { return static_cast<std::uint8_t>(next(1).front()); }

std::uint64_t Decoder::number() {
  return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(next(8).data()));
}

std::string_view Decoder::text() { return next(number()); }

std::string_view Decoder::next(std::size_t size) {
  if (size > bytes_.size()) throw DamagedState("an entry is cut short");
  const std::string_view taken = bytes_.substr(0, size);
  bytes_.remove_prefix(size);
  return taken;
}

}  // namespace oddline
