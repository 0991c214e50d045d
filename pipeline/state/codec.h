#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "pipeline/time.h"

// Stored values are protocol buffer messages. A stored type lists its members once, for both directions:
//
//   void fields(auto& field) { field(1, count); field(2, text); }
//
// A number keeps its meaning for ever. Unknown numbers are skipped and absent members keep their defaults,
// so a member can be added without a migration.
namespace oddline {
namespace codec {

template <class T>
concept Sequence = requires(T list) { list.begin(); } && !std::is_same_v<T, std::string>;

template <class T>
concept Chrono = std::is_same_v<T, Time> || std::is_same_v<T, Duration>;

template <class T>
concept Optional = requires(T value) { value.has_value(); };

// It is stored as a message with one member, whose number is the index. Its first type is std::monostate.
template <class T>
concept Variant = requires { std::variant_size<T>::value; };

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out), message_(out) {}

  template <class T>
  void operator()(protozero::pbf_tag_type number, T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      message_.add_bytes(number, value);
    } else if constexpr (std::is_floating_point_v<T>) {
      message_.add_double(number, value);
    } else if constexpr (Chrono<T>) {
      message_.add_sint64(number, (value - T{}).count());
    } else if constexpr (std::is_scalar_v<T>) {
      message_.add_uint64(number, static_cast<std::uint64_t>(value));
    } else if constexpr (Sequence<T>) {
      for (auto& element : value) (*this)(number, element);
    } else if constexpr (Optional<T>) {
      if (value) (*this)(number, *value);
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      // It is written in place, after a length of zero. protozero's own nesting would drop an empty one.
      message_.add_bytes(number, "", 0);
      const std::size_t begin = out_.size();
      if constexpr (Variant<T>) {
        std::visit([&](auto& held) { (*this)(value.index(), held); }, value);
      } else {
        value.fields(*this);
      }
      put_length_before(begin);
    }
  }

 private:
  void put_length_before(std::size_t begin) {
    std::array<char, protozero::max_varint_length> length{};
    const int size = protozero::add_varint_to_buffer(length.data(), out_.size() - begin);
    out_[begin - 1] = length[0];
    if (size > 1) out_.insert(begin, &length[1], size - 1);
  }

  std::string& out_;
  protozero::pbf_writer message_;
};

// Throws protozero::exception on damaged bytes.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : message_(bytes.data(), bytes.size()), more_(message_.next()) {}

  // Members are listed, and so written, in ascending order of number.
  template <class T>
  void operator()(protozero::pbf_tag_type number, T& value) {
    while (more_ && message_.tag() < number) skip();
    for (std::size_t index = 0; more_ && message_.tag() == number; ++index) {
      if constexpr (!Sequence<T>) {
        read(value);
      } else if constexpr (requires { value.emplace_back(); }) {
        read(value.emplace_back());
      } else {
        read(value.at(index));
      }
      more_ = message_.next();
    }
  }

 private:
  using Wire = protozero::pbf_wire_type;

  void skip() {
    message_.skip();
    more_ = message_.next();
  }

  protozero::pbf_reader& expect(Wire wire) {
    if (message_.wire_type() != wire) throw protozero::unknown_pbf_wire_type_exception();
    return message_;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      value = expect(Wire::length_delimited).get_bytes();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(expect(Wire::fixed64).get_double());
    } else if constexpr (Chrono<T>) {
      value = T{} + Duration(expect(Wire::varint).get_sint64());
    } else if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(expect(Wire::varint).get_uint64());
    } else if constexpr (Optional<T>) {
      read(value.emplace());
    } else {
      const auto nested = expect(Wire::length_delimited).get_view();
      Reader reader({nested.data(), nested.size()});
      if constexpr (Variant<T>) {
        reader.read_alternative<1>(value);
      } else {
        value.fields(reader);
      }
    }
  }

  template <std::size_t kIndex, class T>
  void read_alternative(T& value) {
    if constexpr (kIndex < std::variant_size_v<T>) {
      if (more_ && message_.tag() == kIndex) return read(value.template emplace<kIndex>());
      read_alternative<kIndex + 1>(value);
    }
  }

  protozero::pbf_reader message_;
  bool more_;
};

}  // namespace codec

// `room` is a guess at its size.
template <class T>
std::string encode(const T& value, std::size_t room = 512) {
  std::string bytes;
  bytes.reserve(room);
  codec::Writer writer(bytes);
  const_cast<T&>(value).fields(writer);  // fields() serves both directions; the writer changes nothing.
  return bytes;
}

template <class T>
void decode(std::string_view bytes, T& value) {
  codec::Reader reader(bytes);
  value.fields(reader);
}

}  // namespace oddline
