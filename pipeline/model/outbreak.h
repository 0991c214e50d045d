#pragma once

#include <algorithm>
#include <cstdint>

#include "pipeline/incidents/wake.h"
#include "pipeline/model/fading_sum.h"

namespace oddline {

// The present outbreak of a line that sounds like trouble, and the sizes of those before. An outbreak is a
// run of its records with no long pause, and its size is the number of five-second steps that it has filled.
struct Outbreak {
  Time began;
  Time last_step;
  std::uint32_t size = 0;
  Harm harm = Harm::none;      // The worst that it has been judged.
  std::uint64_t routes = 0;    // A Bloom filter of the routes on which outbreaks have begun.
  FadingSum<28 * 24> earlier;  // How many there were.
  FadingSum<7 * 24> usual;     // Their steps.
  FadingSum<28 * 24> largest;
  FadingSum<28 * 24> second_largest;

  void fields(auto& field) {
    field(1, began);
    field(2, last_step);
    field(3, size);
    field(4, harm);
    field(5, routes);
    field(6, earlier);
    field(7, usual);
    field(8, largest);
    field(9, second_largest);
  }
};

// How often a stream has lately cried wolf. It raises the bars for all of that stream's lines.
struct Alarms {
  FadingSum<7 * 24> new_failures;  // Patterns that sounded like one when they first came.
  FadingSum<7 * 24> lasting;       // Occasions on which an outbreak grew to the size of a page.

  void fields(auto& field) {
    field(1, new_failures);
    field(2, lasting);
  }
};

}  // namespace oddline
