#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/parse/holes.h"
#include "pipeline/parse/keys.h"
#include "pipeline/parse/timestamp.h"
#include "pipeline/record.h"

namespace oddline {

// The keys and values that formats take out of one record, and the one place that decides what they mean.
// A format add()s what it finds and then calls settle(). All views must last as long as the record.
class Members {
 public:
  static constexpr std::size_t kMost = 4096;  // Further members are dropped.

  // `is_detail` is for a member that is too remote to be a minor word, such as an array's element.
  void add(std::string_view key, std::string_view text, bool is_detail = false);
  // `place` is empty, and may point at the number in the line.
  void add(std::string_view key, double number, std::string_view place = {}, std::int16_t remainder = 0);

  // Forgets what was added since the last settle(), when the text proves to be of another format.
  void take_back() {
    fields_.resize(settled_);
    implied_unit_ = TimeUnit::unknown;
  }
  // Whether those members have a message, a level or a time, or describe a request.
  bool look_like_a_record() const;

  // Moves the time, level, host, program, unit, container and message to the record, and notes what else is
  // to be scored. The record's message stays if it is not empty. Returns false if the message was made up.
  bool settle(Record& record, TimestampParser& times);
  // Likewise for members that say nothing of the record's header.
  void settle_as_minor();
  // Adds a field that is not scored, unless it is a proxy's word on how a connection ended. Nothing may be
  // waiting to be settled.
  void keep(std::string_view key, std::string_view text, Key known);
  void keep(std::string_view key, std::string_view text, Field::Role role = Field::Role::other) {
    keep(key, text, Key{.role = role});
  }
  // The unit of those durations, among the members yet to be settled, whose keys name none.
  void imply(TimeUnit unit) { implied_unit_ = unit; }

  // Lines that followed a structure, for the end of the message.
  void add_later_lines(std::string_view lines) { later_lines_ += lines; }

  // An empty string that lasts until clear().
  std::string& scratch();

  // Whether anything has been settled or kept since clear().
  bool in_use() const { return in_use_; }
  // Gives the record its fields, and its message what else is to be scored.
  void complete(Record& record);
  void clear();

  // What has come of the members so far. restore() takes the place of adding and settling them, after
  // clear().
  struct Settled {
    std::span<const Field> fields;
    std::string_view errors;
    std::string_view words;
  };
  Settled settled() const { return {fields_, errors_, words_}; }
  std::span<Field> restore(const Settled& settled);
  bool has_later_lines() const { return !later_lines_.empty(); }

  // Where a completed record's fields and message lie. Exchanging it for another lets them outlast clear().
  struct Storage {
    std::vector<Field> fields;
    std::vector<std::unique_ptr<std::string>> scratches;
  };
  void exchange(Storage& storage) {
    fields_.swap(storage.fields);
    scratches_.swap(storage.scratches);
  }

  Holes holes;

 private:
  std::span<const Field> unsettled() const { return std::span(fields_).subspan(settled_); }
  void push(const Field& field, Key key);
  void add_holes(bool is_request, bool is_made_up, bool had_time);
  void describe_windows_event(Record& record);
  void choose_message(Record& record, bool may_stand_in);
  void score(const Field& field, Meaning meaning, Level level);
  void add_error(const Field& field);
  void add_word(std::string_view key, std::string_view value);

  std::vector<Field> fields_;
  std::vector<Meaning> meanings_;  // Of the unsettled fields.
  std::size_t settled_ = 0;
  bool in_use_ = false;
  TimeUnit implied_unit_ = TimeUnit::unknown;
  std::string errors_;
  std::string words_;
  std::string later_lines_;
  std::vector<std::unique_ptr<std::string>> scratches_;
  std::size_t scratches_used_ = 0;
};

}  // namespace oddline
