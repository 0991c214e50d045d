#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/api/parameters.h"
#include "pipeline/reports.h"

namespace oddline {
class Engine;
}

// What a mark or a mute is to be about: findings of an episode or an incident, a pattern, or a line.
namespace oddline::api {

// The part of it that is in one stream.
struct MarkRequest {
  std::string stream;
  Mark mark;
  std::vector<Finding>
      findings;                 // What was named. A pattern or a line is an unusual finding with only a text.
  std::optional<Finding> line;  // The one that was named, if only its values are meant.
  std::vector<Finding>
      left_out;  // Of a whole episode or incident: those that the user is unlikely to have seen.
};

bool names_something_to_mark(const Parameters& parameters);

// Completes `blank`, which has its verdict and times. Throws Error unless exactly one thing is named.
std::vector<MarkRequest> read_mark_request(const Engine& engine, const Parameters& parameters,
                                           const Mark& blank);

}  // namespace oddline::api
