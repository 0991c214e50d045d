#include "pipeline/parse/members.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cmath>

#include "pipeline/parse/header_members.h"
#include "pipeline/parse/proxy_endings.h"
#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/chunks.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

constexpr std::size_t kLongestWord = 48;
constexpr std::size_t kLongestError = 1024;

// One of a fixed few values, as far as can be told from one of them.
bool is_word(std::string_view value) {
  static constexpr ascii::ByteSet kInWord(
      [](char c) { return ascii::is_beyond(c) || (c > ' ' && !ascii::is_digit(c)); });
  return !value.empty() && value.size() <= kLongestWord &&
         std::all_of(value.begin(), value.end(), [](char c) { return kInWord(c); });
}

// Chinese and Japanese are written without spaces.
bool is_prose(std::string_view value) {
  return value.find(' ') != std::string_view::npos ||
         (value.size() > kLongestWord && ascii::is_beyond(value.front()));
}

// "GET /path HTTP/1.1"
bool is_request_line(std::string_view value) {
  constexpr std::size_t kVersion = std::string_view(" HTTP/1.1").size();
  return value.size() > kVersion && value.substr(value.size() - kVersion).starts_with(" HTTP/") &&
         is_http_method(ascii::before(value, ' '));
}

// A secret is recognised by its key, so its value must not become the message without it.
bool may_be_message(std::string_view key) {
  static const RE2 label("(?i)agent|pass|pwd|secret|token|credential|signature|sess|auth|cookie|key");
  return !RE2::PartialMatch(key, label) && !names_a_secret(key);
}

// As in {"name": "DB_PASSWORD", "value": "x"}, whose members are scored apart.
bool is_value_of_secret(const Field& field, std::span<const Field> fields) {
  return field.key == "value" && !field.text.empty() && std::ranges::any_of(fields, [](const Field& other) {
           return (other.key == "name" || other.key == "key") && names_a_secret(other.text);
         });
}

bool tells_of_ending(Meaning meaning) {
  return meaning == Meaning::response_flags || meaning == Meaning::termination_state;
}

bool reports_no_error(const Field& field) {
  for (const std::string_view nothing : {"", "-", "false", "null", "nil", "<nil>", "none"}) {
    if (ascii::equals_lower(field.text, nothing)) return true;
  }
  return number_in(field).has_value();
}

}  // namespace

// Inlined, because copying a field that has just been written stalls the processor.
[[gnu::always_inline]] inline void Members::push(const Field& field, Key key) {
  if (fields_.size() == kMost) return;
  if (fields_.size() == settled_) meanings_.clear();
  Field& added = fields_.emplace_back();
  added.key = field.key;
  added.text = field.text;
  added.number = field.number;
  added.remainder = field.remainder;
  added.role = key.role;
  if (key.unit != TimeUnit::unknown)
    (key.role == Field::Role::duration ? added.unit : implied_unit_) = key.unit;
  meanings_.push_back(key.meaning);
}

void Members::add(std::string_view key, std::string_view text, bool is_detail) {
  Key known = look_up_key(key);
  if (known.meaning == Meaning::none && known.role == Field::Role::other && is_request_line(text)) {
    const std::string_view method = ascii::before(text, ' ');
    push({.key = "method", .text = method}, {.role = Field::Role::method});
    push({.key = "path", .text = ascii::before(text.substr(method.size() + 1), ' ')},
         {.role = Field::Role::path});
    return;
  }
  if (is_detail && known.meaning == Meaning::none) known.meaning = Meaning::detail;
  push({.key = key, .text = text}, known);
}

void Members::add(std::string_view key, double number, std::string_view place, std::int16_t remainder) {
  push({.key = key, .text = place, .number = number, .remainder = remainder}, look_up_key(key));
}

void Members::keep(std::string_view key, std::string_view text, Key known) {
  if (settled_ == kMost) return;
  push({.key = key, .text = text}, known);
  ++settled_;
  in_use_ = true;
  if (tells_of_ending(known.meaning)) score(fields_.back(), known.meaning, Level::unknown);
}

bool Members::look_like_a_record() const {
  const auto is_telling = [](Meaning meaning) {
    return meaning == Meaning::message || meaning == Meaning::level || meaning == Meaning::time ||
           meaning == Meaning::date;
  };
  return !unsettled().empty() && (std::ranges::any_of(meanings_, is_telling) || find_request(unsettled()));
}

bool Members::settle(Record& record, TimestampParser& times) {
  const bool is_windows_event = !unsettled().empty() && std::ranges::count(meanings_, Meaning::provider) != 0;
  HeaderMembers header(record, times, is_windows_event);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < unsettled().size(); ++i) {
    Field& field = fields_[settled_ + i];
    if (field.role == Field::Role::duration && field.unit == TimeUnit::unknown) field.unit = implied_unit_;
    if (meanings_[i] == Meaning::message && record.message.empty() && std::isnan(field.number)) {
      record.message = field.text;
      holes.add(Hole::Kind::message, field.text);
    } else if (meanings_[i] == Meaning::none || !header.take(field, meanings_[i])) {
      fields_[settled_ + kept] = field;
      meanings_[kept++] = meanings_[i];
    } else if (header.took_time()) {
      holes.add(std::isnan(field.number) ? Hole::Kind::time : Hole::Kind::epoch, field.text);
    }
  }
  const bool had_time = record.time.has_value();
  header.finish();
  fields_.resize(settled_ + kept);
  meanings_.resize(kept);

  const std::optional<Request> request = find_request(unsettled());
  if (record.message.empty()) choose_message(record, !request && !is_windows_event);
  if (record.message.empty() && is_windows_event) describe_windows_event(record);
  const bool is_made_up = request && record.message.empty();
  if (is_made_up) record.message = request->message(scratch());
  for (std::size_t i = 0; i < meanings_.size(); ++i) {
    const Field& field = fields_[settled_ + i];
    if (request && field.role == Field::Role::path) continue;
    if (is_made_up && meanings_[i] != Meaning::error && !tells_of_ending(meanings_[i])) {
      if (meanings_[i] == Meaning::none && !is_http_method(ascii::before(field.text, ' ')))
        score(field, Meaning::detail, Level::unknown);
      continue;
    }
    score(field, meanings_[i], record.level);
  }
  if (holes.are_wanted()) add_holes(request.has_value(), is_made_up, had_time);
  settled_ = fields_.size();
  in_use_ = true;
  return !is_made_up;
}

// The values that settle() and score() make nothing of, as long as they stay of their kind.
void Members::add_holes(bool is_request, bool is_made_up, bool had_time) {
  using Kind = Hole::Kind;
  for (std::size_t i = 0; i < meanings_.size(); ++i) {
    const Field& field = unsettled()[i];
    const Meaning meaning = meanings_[i];
    const Meaning by_key = look_up_key(field.key).meaning;
    if (field.role == Field::Role::method || by_key == Meaning::level_letter || by_key == Meaning::zone ||
        (by_key == Meaning::spare_time && !had_time))
      continue;
    Kind kind = Kind::none;
    if (meaning == Meaning::ignored || meaning == Meaning::sender ||
        (is_request && field.role == Field::Role::path)) {
      kind = Kind::text;
    } else if (meaning == Meaning::detail || meaning == Meaning::none) {
      kind = meaning == Meaning::detail || is_made_up ? Kind::token : Kind::identifier;
    }
    if (kind != Kind::none) holes.add(std::isnan(field.number) ? kind : Kind::json_number, field.text);
  }
}

std::span<Field> Members::restore(const Settled& settled) {
  fields_.assign(settled.fields.begin(), settled.fields.end());
  settled_ = fields_.size();
  if (!settled.errors.empty()) errors_.append(settled.errors);
  if (!settled.words.empty()) words_.append(settled.words);
  in_use_ = true;
  return fields_;
}

// With no message under a known key, a nested one stands in, or else the first member that reads like one.
void Members::choose_message(Record& record, bool may_stand_in) {
  auto chosen = std::ranges::find(meanings_, Meaning::inner_message) - meanings_.begin();
  for (std::ptrdiff_t i = 0; may_stand_in && chosen == std::ssize(meanings_) && i < chosen; ++i) {
    const Field& field = unsettled()[i];
    if (meanings_[i] == Meaning::none && is_prose(field.text) && may_be_message(field.key)) chosen = i;
  }
  if (chosen == std::ssize(meanings_)) return;
  if (!unsettled()[chosen].text.empty()) record.message = unsettled()[chosen].text;
  if (meanings_[chosen] == Meaning::inner_message) holes.add(Hole::Kind::message, record.message);
  fields_.erase(fields_.end() - std::ssize(meanings_) + chosen);
  meanings_.erase(meanings_.begin() + chosen);
}

// An event that was exported without its description is known only by its number and its keywords.
void Members::describe_windows_event(Record& record) {
  std::string& message = scratch();
  std::string_view outcome;
  for (std::size_t i = 0; i < meanings_.size(); ++i) {
    const Field& field = unsettled()[i];
    if (const auto id = number_in(field); id && meanings_[i] == Meaning::event_id)
      message = fmt::format("{}={}", kWindowsEvent, *id);
    if (meanings_[i] == Meaning::keywords && field.text.starts_with("0x801")) outcome = " audit failure";
    if (meanings_[i] == Meaning::keywords && field.text.starts_with("0x802")) outcome = " audit success";
  }
  record.message = message.append(outcome);
}

void Members::settle_as_minor() {
  for (std::size_t i = 0; i < unsettled().size(); ++i)
    score(unsettled()[i], meanings_[i] == Meaning::code ? Meaning::code : Meaning::none, Level::unknown);
  settled_ = fields_.size();
  in_use_ = true;
}

void Members::score(const Field& field, Meaning meaning, Level level) {
  switch (meaning) {
    case Meaning::message:
    case Meaning::error:
      if (!reports_no_error(field)) add_error(field);
      return;
    case Meaning::response_flags: {
      std::string& words = scratch();
      append_response_flags(field.text, words);
      if (!words.empty()) add_error({.key = field.key, .text = words});
      return;
    }
    case Meaning::termination_state:
      if (const std::string_view words = failed_termination(field.text); !words.empty())
        add_error({.key = field.key, .text = words});
      return;
    case Meaning::code:
      if (const auto code = number_in(field)) {
        std::string_view name = field.key.substr(field.key.rfind('.') + 1);
        if (field.role == Field::Role::status && name != "response_code" && !name.starts_with("status") &&
            !name.ends_with("status"))
          name = "status";
        if (*code >= 0 && *code < 1000) add_word(name, std::to_string(static_cast<int>(*code)));
        return;
      }
      [[fallthrough]];
    case Meaning::none:
    case Meaning::inner_message:
    case Meaning::event_id:
    case Meaning::keywords:
      if (is_value_of_secret(field, fields_)) return;
      if (is_word(field.text)) return add_word(field.key, field.text);
      [[fallthrough]];
    case Meaning::detail:
      // Free text varies without end, so it counts only where it tells of failure or explains one.
      if (const std::string_view line = ascii::before(field.text, '\n');
          is_prose(line) &&
          ((level >= Level::error && meaning != Meaning::detail) || !failure_part(line).empty()) &&
          !names_a_secret(field.key))
        add_error({.key = field.key, .text = line});
      return;
    default:
      return;
  }
}

void Members::add_error(const Field& field) {
  const std::string_view line = ascii::before(field.text, '\n');
  errors_.append(1, ' ').append(field.key).append(": ").append(cut_text(line, kLongestError));
  later_lines_ += field.text.substr(line.size());  // A Python traceback ends with its cause.
}

void Members::add_word(std::string_view key, std::string_view value) {
  words_.append(1, ' ').append(key).append(1, '=').append(value);
}

std::string& Members::scratch() {
  if (scratches_used_ == scratches_.size()) scratches_.push_back(std::make_unique<std::string>());
  std::string& text = *scratches_[scratches_used_++];
  text.clear();
  in_use_ = true;
  return text;
}

// Errors and words join the message's first line, ahead of any stack trace in it.
void Members::complete(Record& record) {
  record.fields = fields_;
  if (errors_.empty() && words_.empty() && later_lines_.empty()) return;
  const std::string_view first_line = ascii::before(record.message, '\n');
  std::string& message = scratch().append(first_line).append(errors_);
  if (!first_line.empty() && !(errors_.empty() && words_.empty())) message += kFieldsMark;
  record.message =
      message.append(words_).append(record.message.substr(first_line.size())).append(later_lines_);
}

void Members::clear() {
  fields_.clear();
  settled_ = 0;
  in_use_ = false;
  implied_unit_ = TimeUnit::unknown;
  errors_.clear();
  words_.clear();
  later_lines_.clear();
  scratches_used_ = 0;
}

}  // namespace oddline
