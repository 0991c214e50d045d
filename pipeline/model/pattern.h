#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/meaning/meaning.h"
#include "pipeline/model/activity_log.h"
#include "pipeline/model/outbreak.h"
#include "pipeline/record.h"
#include "pipeline/state/change_log.h"

namespace oddline {

// What the marks say about a pattern. The numbers are stored.
enum class Answer : std::uint8_t { none = 0, normal = 1, anomaly = 2, ask_again = 3 };

// How much a record sounds like trouble, by its meaning, its level and its status. The numbers are stored.
enum class Tone : std::uint8_t { calm, warning, failure, fatal };

// What only a new tokenizer changes about a pattern. It is stored apart from the counts.
struct PatternText {
  Tone tone = Tone::calm;
  bool is_farewell = false;  // The program says that it is stopping.
  Level level = Level::unknown;
  std::uint16_t status = 0;  // Its HTTP status, or zero.
  std::uint32_t words = 0;
  std::vector<std::uint64_t> terms;  // Distinct. The first `words` are single tokens, the rest pairs.
  Time first_seen;                   // By the log's time.
  std::string masked;
  std::string example;
  std::uint64_t message_id = 0;    // Like the pattern's id, but without its level and program.
  std::uint64_t first_record = 0;  // The stream's record count before it.
  LineMeaning meaning;
  std::string component;  // Of its first record.

  void fields(auto& field) {
    field(1, terms);
    field(2, words);
    field(3, level);
    field(6, first_seen);
    field(7, masked);
    field(8, example);
    field(9, message_id);
    field(10, tone);
    field(11, status);
    field(12, first_record);
    field(13, meaning);
    field(14, is_farewell);
    field(15, component);
  }
};

// The comings and goings of a pattern that sounds like trouble, together with its variants.
struct Outbreaks {
  Time last_seen;
  std::uint64_t last_record = 0;
  Time began;  // The latest one.
  Duration longest_absence{};
  float recent = 0;  // How many there were, faded with age.
  std::uint32_t this_week = 0;
  Time week_began;
  Outbreak present;

  void fields(auto& field) {
    field(1, last_seen);
    field(2, last_record);
    field(3, began);
    field(4, longest_absence);
    field(5, recent);
    field(6, this_week);
    field(7, week_began);
    field(12, present);
  }
};

struct Series;

// The watches' shortcuts from a pattern to its series. None is stored, and each pointer is null until it has
// been looked up.
struct Handles {
  // A watch that reads fields is shown this many records in a row that it has no use for, before it is
  // spared.
  static constexpr std::uint8_t kInterest = 8;

  Series* source = nullptr;  // Of its latest record, as are the next two.
  Series* lines = nullptr;
  std::array<Series*, 2> failures{};  // Of its class, in the stream and in that source.
  Series* beats = nullptr;
  Series* rate = nullptr;
  std::uint64_t next_trial = 16;  // The count from which its senders are looked for.
  Time closely_until;             // Until then, more of its records are measured.
  std::uint8_t peers = kInterest;
  std::uint8_t values = kInterest;
  std::uint8_t sessions = kInterest;
  std::uint8_t labels = kInterest;
};

// All the records that have the same words once variable parts are masked. Times are the stream clock's.
// The members that every record touches come first.
struct Pattern {
  std::uint64_t id = 0;
  std::uint64_t count = 0;
  std::uint64_t unfolded = 0;  // Records not yet added to its terms' frequencies.
  std::uint32_t this_step = 0;
  Saved saved;
  bool text_changed = false;
  bool routine = false;  // Part of the stream's everyday traffic. For a variant, its family's says.
  Answer answer = Answer::none;
  Time last_seen;
  std::uint64_t last_record = 0;  // The stream's record count then.
  Handles handles;
  PatternText text;

  std::uint64_t incident = 0;  // That its records are counted in; it may have resolved since.
  std::uint64_t family = 0;  // For a variant of an earlier pattern that sounds like trouble, the id of that.
  double faded_count = 0;    // Without `unfolded`.
  // The start of a recent record, to show a rate by. Not redacted, so not stored.
  std::string sample;
  std::uint64_t sample_line = 0;
  // An alarm asks for these two in every step. Neither is stored.
  mutable std::string quoted;                       // Scene::quote(), once it has been asked for.
  mutable std::optional<std::uint64_t> current_at;  // The masking version at which it was not superseded.
  Time first_in_step;                               // That record's time.
  std::uint64_t former_id = 0;  // Its id under the tokenizer that first met it, if that was another.
  Outbreaks outbreaks;
  HourlyTrend trend;

  // What its series are kept under. Unlike the id, it outlasts a change of tokenizer.
  std::uint64_t key() const { return former_id != 0 ? former_id : id; }

  void fields(auto& field) {
    field(1, count);
    field(2, unfolded);
    field(3, this_step);
    field(4, routine);
    field(5, answer);
    field(6, last_seen);
    field(7, last_record);
    field(8, sample_line);
    field(9, incident);
    field(12, faded_count);
    field(15, trend);
    field(16, family);
    field(17, outbreaks);
    field(20, former_id);
    field(21, first_in_step);
  }
};

}  // namespace oddline
