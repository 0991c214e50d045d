#pragma once

#include <cstdint>
#include <tuple>

#include "pipeline/incidents/wake.h"
#include "pipeline/model/fading_sum.h"
#include "pipeline/series/peaks.h"

namespace oddline {

// The present outbreak of a line that sounds like trouble, and the sizes of those before. An outbreak is a
// run of its records with no long pause, and its size is the number of five-second steps that it has filled.
// After the first, a step counts twice if several hosts or files fill it: replicas that fail together are two
// signs that agree, as they would be in streams of their own.
struct Outbreak {
  Time began;
  Time last_step;
  Time last_straggler;  // A record that came too late to count.
  std::uint32_t size = 0;
  std::uint32_t writer = 0;  // A hash of the latest step's host and file. Zero if another cannot count.
  Harm harm = Harm::none;    // The worst that it has been judged.
  // These three are fixed when it begins.
  Duration longest_pause{};
  float unrest = 1;  // By how much the stream's past raises the size that pages,
  float habit = 1;   // and the line's own.

  std::uint64_t routes = 0;    // A Bloom filter of the routes on which outbreaks have begun.
  FadingSum<28 * 24> earlier;  // How many there were.
  FadingSum<7 * 24> usual;     // Their steps.
  FadingSum<28 * 24> largest;
  Peaks peaks;
  Time last_outage;  // When it last told somebody of one, and a hash of where.
  std::uint16_t place = 0;

  // Takes the present of a later state, and nothing of its past.
  void follow(const Outbreak& later) {
    std::tie(began, last_step, size, longest_pause, unrest, habit) =
        std::tie(later.began, later.last_step, later.size, later.longest_pause, later.unrest, later.habit);
  }

  void fields(auto& field) {
    field(1, began);
    field(2, last_step);
    field(3, size);
    field(4, harm);
    field(5, routes);
    field(6, earlier);
    field(7, usual);
    field(8, largest);
    field(10, peaks);
    field(11, longest_pause);
    field(12, unrest);
    field(13, habit);
    field(14, last_outage);
    field(15, place);
    field(16, writer);
    field(17, last_straggler);
  }
};

// How often one service's files have lately raised a false alarm. It raises the bars for all of their lines.
struct Alarms {
  std::uint64_t service = 0;       // A hash of service_of_origin().
  FadingSum<7 * 24> new_failures;  // Patterns that sounded like one when they first came.
  FadingSum<7 * 24> lasting;       // Occasions on which an outbreak grew to the size of a page.
  FadingSum<28 * 24> excused;      // Lines of outsiders, and harmless errors. It stops at about 1.

  void fields(auto& field) {
    field(1, new_failures);
    field(2, lasting);
    field(3, excused);
    field(4, service);
  }
};

}  // namespace oddline
