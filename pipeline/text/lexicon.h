#pragma once

#include <string_view>

#include "pipeline/record.h"

// All that oddline knows about words before it has read a log.
namespace oddline {

// The level that a word such as "WARN" or "crit" names, in any letter case.
Level level_named(std::string_view word);

// These take a case-folded word.
bool is_failure_word(std::string_view word);
// Two words in a row, neither of which tells of failure alone: "could not", "too many".
bool is_failure_phrase(std::string_view first, std::string_view second);
bool is_in_failure_phrase(std::string_view word);
bool tells_of_stopping(std::string_view word);  // "shutdown", "sigterm".
bool is_negation(std::string_view word);        // "not found", "no space", "too many".
bool is_calendar_word(std::string_view word);   // Months, weekdays and time zones.
bool is_unit_word(std::string_view word);       // "kb", "ms": part of the number before them.
bool names_a_code(std::string_view word);       // "status", "errno": the number after them has a meaning.

}  // namespace oddline
