#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/rates/activity_log.h"
#include "pipeline/rates/silence.h"
#include "pipeline/rates/surge.h"
#include "pipeline/records/record.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// What the marks say about a pattern. The numbers are stored.
enum class Answer : std::uint8_t { none = 0, normal = 1, anomaly = 2, ask_again = 3 };

// What never changes about a pattern, and is stored once.
struct PatternText {
  std::vector<std::uint64_t> terms;  // Distinct. The first `words` are single tokens, the rest pairs.
  std::uint32_t words = 0;
  Level level = Level::unknown;
  bool failure = false;  // By its level or a failure word.
  bool server_error = false;
  Time first_seen;  // By the log's time.
  std::string masked;
  std::string example;
  std::uint64_t message_id = 0;  // Like the pattern's id, but without its level and program.

  void fields(auto& field) {
    field(1, terms);
    field(2, words);
    field(3, level);
    field(4, failure);
    field(5, server_error);
    field(6, first_seen);
    field(7, masked);
    field(8, example);
    field(9, message_id);
  }
};

// All the records that have the same words once variable parts are masked. Times are the stream clock's.
// The members that every record touches come first.
struct Pattern {
  std::uint64_t id = 0;
  std::uint64_t count = 0;
  std::uint64_t unfolded = 0;  // Records not yet added to its terms' frequencies.
  std::uint32_t this_minute = 0;
  Saved saved;
  // A routine pattern is not scored. Any other has alerted, or is a failure that is still rare.
  bool routine = false;
  Answer answer = Answer::none;
  Time last_seen;
  std::uint64_t last_record = 0;  // The stream's record count then.
  std::uint64_t last_line = 0;
  std::uint64_t incident = 0;  // That its records are counted in; it may have resolved since.

  std::uint8_t episodes = 0;
  Time episode_began;
  double faded_count = 0;  // Without `unfolded`.
  SurgeWatch surge;
  Heartbeat heartbeat;
  HourlyTrend trend;
  // The start of its first record in the latest minute, to show a surge or a silence by. Not redacted, so not
  // stored.
  std::string sample;
  std::uint64_t sample_line = 0;
  PatternText text;

  void fields(auto& field) {
    field(1, count);
    field(2, unfolded);
    field(3, this_minute);
    field(4, routine);
    field(5, answer);
    field(6, last_seen);
    field(7, last_record);
    field(8, last_line);
    field(9, incident);
    field(10, episodes);
    field(11, episode_began);
    field(12, faded_count);
    field(13, surge);
    field(14, heartbeat);
    field(15, trend);
  }
};

}  // namespace oddline
