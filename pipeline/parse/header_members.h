#pragma once

#include "pipeline/parse/keys.h"
#include "pipeline/parse/timestamp.h"
#include "pipeline/record.h"

namespace oddline {

// Fills in a record's time, level, host, program, unit and container from the members of one structure.
class HeaderMembers {
 public:
  HeaderMembers(Record& record, TimestampParser& times, bool is_windows_event)
      : record_(record),
        times_(times),
        had_time_(record.time.has_value()),
        is_windows_event_(is_windows_event) {}

  // Returns true if the member was the time or the level, and so is no field. Changes `meaning` if the value
  // shows the key to mean something else.
  bool take(const Field& field, Meaning& meaning);

  // Whether the member that take() has just returned true for was a whole time.
  bool took_time() const { return took_time_; }

  // Puts together a time that was given in parts, or falls back on a spare one.
  void finish();

 private:
  bool take_time(const Field& field, Meaning meaning);
  bool take_level(const Field& field, Meaning meaning);

  Record& record_;
  TimestampParser& times_;
  bool had_time_;
  bool is_windows_event_;
  bool took_time_ = false;
  bool has_named_level_ = false;
  Field spare_time_;
  std::string_view date_;
  std::string_view clock_;
  std::string_view zone_;
};

// The field's number, or that which its whole text spells.
std::optional<double> number_in(const Field& field);

}  // namespace oddline
