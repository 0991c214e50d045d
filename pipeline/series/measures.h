#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "pipeline/incidents/kinds.h"
#include "pipeline/series/pace.h"

namespace oddline {

// What a series counts. The numbers are stored.
enum class Measure : std::uint8_t {
  lines,            // Those of a pattern or a class, among its source's.
  failed_requests,  // Those of a class of statuses, or of one slice.
  rate,             // The lines of a source, a pattern or a peer, by the clock.
  stream_gap,       // Of the stream, or of one of its sources.
  beat_gap,         // Of a heartbeat, or of one sender's.
  high_values,
  low_values,
  broken_sessions,
};

struct MeasureRow {
  enum class Test { share_rises, rate_falls, deadline_passes };

  Kind kind;
  Test test;
  double Exposure::* out_of;  // Null if each sample brings its own exposure.
  double ratio;               // The least change that the evidence looks for,
  double least_ratio;         // and that an alarm must show over the whole excursion.
  std::string_view name;      // For `status`.
};

// In the order of the enum.
inline constexpr std::array kMeasures = [] {
  using enum MeasureRow::Test;
  return std::array{
      MeasureRow{Kind::surge, share_rises, &Exposure::paced_lines, 3, 2.5, "shares of lines"},
      MeasureRow{Kind::surge, share_rises, &Exposure::paced_requests, 3, 1.5, "shares of failed requests"},
      MeasureRow{Kind::drop, rate_falls, &Exposure::heard_seconds, 0.5, 0.65, "rates"},
      MeasureRow{Kind::silence, deadline_passes, nullptr, 0, 0, "gaps of the stream"},
      MeasureRow{Kind::silence, deadline_passes, nullptr, 0, 0, "heartbeats"},
      MeasureRow{Kind::value, share_rises, nullptr, 6, 5, "values"},
      MeasureRow{Kind::value, share_rises, nullptr, 6, 5, "low values"},
      MeasureRow{Kind::session, share_rises, nullptr, 4, 3, "steps of sessions"},
  };
}();

constexpr const MeasureRow& row_of(Measure measure) {
  return kMeasures.at(static_cast<std::size_t>(measure));
}

}  // namespace oddline
