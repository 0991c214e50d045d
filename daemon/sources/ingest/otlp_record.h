#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <string>

#include "daemon/sources/source.h"

// What the two encodings of OTLP share.
namespace oddline::ingest {

// Values that nest deeper are left out.
inline constexpr int kMaxOtlpDepth = 16;

struct OtlpRecord {
  std::uint64_t time = 0;  // Nanoseconds since the epoch; 0 if unknown.
  std::uint64_t observed_time = 0;
  std::int64_t severity_number = 0;
  std::string severity_text;
  std::string event_name;
  boost::json::value body;
  boost::json::object attributes;
};

class OtlpWriter {
 public:
  explicit OtlpWriter(std::size_t max_bytes) : max_bytes_(max_bytes) {}

  // For the records that follow. Only what names the sender is kept.
  void set_resource(const boost::json::object& attributes);
  // Throws Refusal past the limit.
  void add(OtlpRecord record);

  Batch take() { return std::move(batch_); }

 private:
  std::size_t max_bytes_;
  boost::json::object sender_;
  Batch batch_;
};

}  // namespace oddline::ingest
