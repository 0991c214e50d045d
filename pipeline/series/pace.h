#pragma once

#include <string>

#include "pipeline/series/baseline.h"

namespace oddline {

// How much of a source has gone by. Each total only grows.
struct Exposure {
  double seconds = 0;        // In which somebody was listening,
  double heard_seconds = 0;  // and in which all that was logged has been read.
  double lines = 0;
  double requests = 0;
  // These two never grow slower than they usually do, so a steady line is no surge while all others ebb.
  double paced_lines = 0;
  double paced_requests = 0;
  double surplus = 0;  // Lines beyond the recent rate.

  void fields(auto& field) {
    number_in_order(field, seconds, heard_seconds, lines, requests, paced_lines, paced_requests, surplus);
  }
};

// The traffic of a source, which its series are measured against. A source is a whole stream, or one of the
// files or programs that are mixed in it.
struct Pace {
  // The step that is being counted.
  struct Open {
    double records = 0;
    double lines = 0;  // Those that are traffic,
    double calm = 0;   // and of them, these.
    double requests = 0;
    Time first;
    Time latest;

    void fields(auto& field) { number_in_order(field, records, lines, calm, requests, first, latest); }
  };

  // Nothing came until the stream had been listened to for so many seconds.
  void idle_until(double seconds) {
    if (seconds > exposure.seconds) advance({}, seconds - exposure.seconds);
  }

  void advance(const Open& step, double seconds) {
    using namespace tuning;
    before = exposure;
    const double surplus = step.lines - recent_lines.per_second() * seconds;
    exposure.seconds += seconds;
    exposure.lines += step.lines;
    exposure.requests += step.requests;
    exposure.paced_lines += std::max(step.lines, lines.per_second() * seconds);
    exposure.paced_requests += std::max(step.requests, requests.per_second() * seconds);
    exposure.surplus += surplus;
    const double squares =
        lines.seconds > 0 ? surplus * surplus / std::max(1.0, seconds / seconds_of(kStep)) : 0;
    lines.fold({step.lines, 0, seconds, squares}, seconds_of(kShareMemory));
    requests.fold({step.requests, 0, seconds}, seconds_of(kShareMemory));
    recent_lines.fold({step.lines, 0, seconds}, seconds_of(kRateMemory));
  }

  Open open;
  Exposure exposure;
  Exposure before;  // Its latest advance.
  Counts lines;     // Over days.
  Counts requests;
  Counts recent_lines;
  Time counted_until;
  Time resumed;  // The end of the step that ended its latest outage. It is not stored.
  std::uint32_t steps = 0;
  std::string origin;        // Of a file.
  bool mixes_files = false;  // These two are of a whole stream.
  bool mixes_programs = false;

  void fields(auto& field) {
    number_in_order(field, open, exposure, lines, requests, recent_lines, counted_until, origin, mixes_files,
                    mixes_programs, steps);
  }
};

}  // namespace oddline
