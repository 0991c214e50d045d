#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "pipeline/time.h"

namespace oddline {

// Which number comes first in a date such as 01/02/03.
enum class DateOrder { day_first, month_first, year_first, automatic };

inline constexpr int kMostFormatGroups = 32;

// How one source's bytes are read.
struct ReaderSettings {
  std::string encoding;                     // An ICU name. Empty: UTF-8, or UTF-16 after its byte order mark.
  std::string timezone;                     // For times that name no zone. Empty: this machine's.
  std::size_t max_line_bytes = 256 * 1024;  // A longer line keeps its head and is counted as truncated.
  Duration multiline_timeout{400};          // How long a record waits for a continuation line.
  DateOrder date_order = DateOrder::automatic;
  std::string format;     // An RE2 expression with named groups, tried before the known formats. Or empty.
  bool shortcuts = true;  // Off only to check that line plans change no record.

  bool operator==(const ReaderSettings&) const = default;
};

enum class Sensitivity { low, normal, high };

// The field whose value splits one source into several streams, named "<stream>/<value>".
enum class StreamKey { none, program, host, unit, container };

// How one configured stream is judged.
struct StreamSettings {
  Sensitivity sensitivity = Sensitivity::normal;
  std::vector<std::string> ignore;  // RE2 patterns, searched for in a record's text. These never alert.
  std::vector<std::string> always;  // These always alert, even when ignored or while learning.
  StreamKey key = StreamKey::none;
  std::string session_key;  // The field whose value ties lines together. Empty: every one that looks like it.
  Duration quiet_period = std::chrono::minutes{10};  // The longest that an incident outlasts its last record.
  std::size_t max_streams = 500;  // Records with further key values go to the parent stream.
  // Per stream. Past it, the rarest patterns are forgotten, with their terms.
  std::size_t max_terms = 200'000;
  std::size_t max_patterns = 30'000;         // Likewise.
  Duration charted = std::chrono::weeks{1};  // How long its records per minute are kept.
  bool shortcuts = true;                     // Off only to check that the shortcuts change no answer.
  std::string format;  // That of its sources' readers, for text that is typed or stored.

  bool operator==(const StreamSettings&) const = default;
};

// Each returns what is wrong with the value, or an empty string.
std::string encoding_problem(const std::string& name);
std::string timezone_problem(const std::string& name);
std::string format_problem(const std::string& expression);
std::string rule_problem(const std::string& pattern);

}  // namespace oddline
