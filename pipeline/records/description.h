#pragma once

#include <string>
#include <utility>
#include <vector>

#include "pipeline/record.h"

namespace oddline {

// What was read from a record, for people. Secrets are redacted.
struct Description {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  // `level` may be one that was found in the record's prose.
  Description(const Record& record, Level level);

  // A heading, and an indented line for each part. It is safe for a terminal.
  std::string text() const;

  std::uint64_t line;
  std::string format;
  Pairs parts;  // The time, level, host, program, unit, container, title and what is scored, where there is
                // one.
  Pairs fields;
};

}  // namespace oddline
