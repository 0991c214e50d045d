#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "pipeline/incidents/kinds.h"

namespace oddline {

// What a series counts. The numbers are stored.
enum class Measure : std::uint8_t {
  lines,            // Those of a pattern or a class, among the stream's.
  failed_requests,  // Those of a class of statuses, or of one slice.
  rate,             // The lines of the stream, a pattern or a peer, by the clock.
  stream_gap,
  beat_gap,  // Of a heartbeat, or of one sender's.
  high_values,
  low_values,
  broken_sessions,
};

// How much of a stream has gone by. Each total only grows.
struct Exposure {
  double heard_seconds = 0;  // In which all that was logged has been read.
  double lines = 0;
  double requests = 0;
  // These two never grow slower than they usually do, so a steady line is no surge while all others ebb.
  double paced_lines = 0;
  double paced_requests = 0;
  double surplus = 0;  // Lines beyond the recent rate.

  void fields(auto& field) {
    field(1, heard_seconds);
    field(2, lines);
    field(3, requests);
    field(4, paced_lines);
    field(5, paced_requests);
    field(6, surplus);
  }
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
