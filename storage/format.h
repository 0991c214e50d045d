#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "pipeline/time.h"

// Keys, and the few fixed fields that lead a value: see docs/storage.md. Anything with members that may grow
// is encoded by pipeline/state/codec.h instead.
namespace oddline {

// Raise it when an older release could no longer read what this one writes, and extend migrations.cpp.
constexpr std::uint64_t kStorageFormat = 3;

// The first byte of every key.
enum class KeySpace : std::uint8_t {
  counter = 0,
  state = 1,
  position = 2,
  incident = 3,
  incident_summary = 4,
  outbox = 5,
  deploy = 6,
  note = 7,
};

// Thrown when what is stored cannot be what was written.
class DamagedState : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Builds a key or a value. Numbers are big-endian, so that keys sort by them.
class Encoder {
 public:
  Encoder() = default;
  explicit Encoder(KeySpace space) {
    bytes_.reserve(kUsualKeyBytes);
    byte(static_cast<std::uint8_t>(space));
  }

  Encoder& byte(std::uint8_t value);
  Encoder& number(std::uint64_t value);
  Encoder& time(Time value) { return number(static_cast<std::uint64_t>(value.time_since_epoch().count())); }
  Encoder& text(std::string_view value);  // After its length.
  Encoder& rest(std::string_view value);  // Without its length, so it comes last.
  std::string take() { return std::move(bytes_); }

 private:
  static constexpr std::size_t kUsualKeyBytes = 55;

  std::string bytes_;
};

// The inverse, over bytes that outlive it. Throws DamagedState if they run out.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  std::uint8_t byte();
  std::uint64_t number();
  Time time() { return Time(Duration(static_cast<Duration::rep>(number()))); }
  std::string_view text();
  std::string_view rest() { return next(bytes_.size()); }

 private:
  std::string_view next(std::size_t size);

  std::string_view bytes_;
};

}  // namespace oddline
