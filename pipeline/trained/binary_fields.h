#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <boost/endian/conversion.hpp>

#include "pipeline/trained/failure.h"

// The fields of a model file. Numbers are little-endian; a string or list starts with its 32-bit length.
namespace oddline::learning {

class FieldWriter {
 public:
  explicit FieldWriter(std::string& bytes) : bytes_(bytes) {}

  template <typename Number>
  void number(Number value) {
    unsigned char raw[sizeof value];
    boost::endian::endian_store<Number, sizeof value, boost::endian::order::little>(raw, value);
    bytes_.append(reinterpret_cast<const char*>(raw), sizeof raw);
  }

  void flag(bool value) { number<std::uint8_t>(value ? 1 : 0); }
  void size(std::size_t value) { number(static_cast<std::uint32_t>(value)); }

  void string(std::string_view text) {
    size(text.size());
    bytes_.append(text);
  }

  template <typename Number>
  void numbers(const std::vector<Number>& values) {
    size(values.size());
    for (const Number value : values) number(value);
  }

  template <typename Strings>
  void strings(const Strings& texts) {
    size(texts.size());
    for (const std::string& text : texts) string(text);
  }

 private:
  std::string& bytes_;
};

// Throws std::runtime_error rather than read past the end, and allocates only for bytes that are there.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  template <typename Number>
  Number number() {
    const auto* raw = reinterpret_cast<const unsigned char*>(take(sizeof(Number)).data());
    return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::little>(raw);
  }

  bool flag() { return number<std::uint8_t>() != 0; }
  std::size_t size() { return number<std::uint32_t>(); }
  std::string string() { return std::string(take(size())); }

  template <typename Number>
  std::vector<Number> numbers() {
    const std::size_t count = size();
    FieldReader list(take(count * sizeof(Number)));
    std::vector<Number> values(count);
    for (Number& value : values) value = list.number<Number>();
    return values;
  }

  std::vector<std::string> strings() {
    std::vector<std::string> texts;
    for (std::size_t left = size(); left > 0; --left) texts.push_back(string());
    return texts;
  }

  std::size_t bytes_left() const { return rest_.size(); }

 private:
  std::string_view take(std::size_t bytes) {
    if (bytes > rest_.size()) fail("the model is damaged: a field runs past its end");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace oddline::learning
