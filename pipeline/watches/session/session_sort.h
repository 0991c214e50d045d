#pragma once

#include <string>
#include <vector>

#include "pipeline/state/change_log.h"
#include "pipeline/watches/session/flows.h"

namespace oddline {

// All that is stored about the sessions of one sort of id, such as "order_id".
struct SessionSort {
  struct Step {
    std::uint64_t pattern = 0;
    std::uint32_t sessions = 0;                       // That had it, and were taken for healthy.
    std::uint32_t opened = 0;                         // That began with it,
    std::uint32_t led_on = 0;                         // and those of them that had another record.
    std::uint32_t followed = 0;                       // That had it after another step.
    std::array<std::uint32_t, kRests.size()> late{};  // Times that it came near each rest's end, or after.
    Time last_seen;
    Time first_odd;  // Since then, so many sessions have been reported for having it, of so many more.
    std::uint32_t odd = 0;
    std::uint32_t sessions_before_odd = 0;
    Time placed;               // When it took the place of another.
    std::uint32_t rested = 0;  // Sessions with it that have come to rest in this step of time.

    void note_wait(Duration wait) {
      for (std::size_t rest = 0; rest < kRests.size() && 2 * wait >= kRests.at(rest); ++rest) ++late.at(rest);
    }
    // Whether it has nearly always come well before a session has rested that long.
    bool is_due_by(std::size_t rest) const { return late.at(rest) * 500ULL <= sessions; }

    void fields(auto& field) {
      field(1, pattern);
      field(2, sessions);
      field(3, opened);
      field(4, led_on);
      field(5, followed);
      field(6, late);
      field(7, last_seen);
      field(8, first_odd);
      field(9, odd);
      field(10, sessions_before_odd);
    }
  };

  // That sessions which have had one step also have another. It is kept once one has not, and has a series.
  struct Rule {
    std::uint64_t series = 0;
    std::size_t had = 0;
    Duration lag{};
    Lack lack;                       // The latest.
    std::vector<std::string> ids;    // Of the first few that broke it in this excursion,
    std::vector<std::string> steps;  // and the steps of the first of those.

    void fields(auto& field) {
      field(1, series);
      field(2, had);
      field(3, lack);
      field(4, ids);
      field(5, steps);
      field(6, lag);
    }
  };

  std::uint64_t hash = 0;  // Of its name. It is stored under that.
  std::string name;
  std::uint32_t sessions = 0;
  std::vector<Step> steps;  // A step's number in a Tally is its place here.
  Flows flows;
  std::vector<Rule> rules;
  Time last_seen;
  Time reordered;  // When it, or one of its steps, last took the place of another.
  Saved saved;

  void fields(auto& field) {
    field(1, name);
    field(2, sessions);
    field(3, steps);
    field(4, flows);
    field(6, rules);
    field(7, last_seen);
  }
};

}  // namespace oddline
