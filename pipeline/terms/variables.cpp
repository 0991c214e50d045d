#include "pipeline/terms/variables.h"

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "pipeline/parse/keys.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/ids.h"
#include "pipeline/text/numbers.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using Sort = Variable::Sort;
using Role = Field::Role;

constexpr std::size_t kMostPlanBytes = 1 << 20;
constexpr std::size_t kMostKeys = 10'000;
constexpr std::size_t kMostVariables = 32;
constexpr std::size_t kLongestName = 48;
constexpr std::size_t kShortestBareId = 16;
constexpr std::uint64_t kInProse = 1;  // A seed: a field of the same key may have another role.

struct Unit {
  std::string_view name;
  double scale;
  bool is_time;
};
constexpr Unit kUnits[] = {
    {"ms", 1e-3, true},
    {"s", 1, true},
    {"seconds", 1, true},
    {"second", 1, true},
    {"sec", 1, true},
    {"secs", 1, true},
    {"msec", 1e-3, true},
    {"millis", 1e-3, true},
    {"milliseconds", 1e-3, true},
    {"us", 1e-6, true},
    {"µs", 1e-6, true},
    {"usec", 1e-6, true},
    {"microseconds", 1e-6, true},
    {"ns", 1e-9, true},
    {"min", 60, true},
    {"minutes", 60, true},
    {"b", 1, false},
    {"bytes", 1, false},
    {"kb", 1e3, false},
    {"mb", 1e6, false},
    {"gb", 1e9, false},
    {"kib", 0x1p10, false},
    {"mib", 0x1p20, false},
    {"gib", 0x1p30, false},
    {"%", 1, false},
};

const Unit* unit_named(std::string_view word) {
  if (word.size() > std::string_view("milliseconds").size()) return nullptr;
  const auto* found =
      std::ranges::find_if(kUnits, [&](const Unit& unit) { return ascii::equals_lower(word, unit.name); });
  return found == std::end(kUnits) ? nullptr : found;
}

constexpr bool joins_words(char c) { return c == '-' || c == '_' || c == '.' || c == '/' || c == '%'; }

// An address keeps its port, and a sentence its full stop.
std::size_t end_of_value(std::string_view text, std::size_t at) {
  const std::size_t begin = at;
  for (; (at += Cursor(text.substr(at)).take_word().size()) < text.size(); ++at) {
    const bool is_before_port = text[at] == ':' && at + 1 < text.size() && ascii::is_digit(text[at + 1]) &&
                                ascii::is_digit(text[at - 1]);
    if (!joins_words(text[at]) && !is_before_port) break;
  }
  while (at > begin + 1 && (text[at - 1] == '.' || text[at - 1] == '-')) --at;
  return at;
}

std::size_t start_of_run(std::string_view text, std::size_t at) {
  while (at > 0 && ascii::is_alnum(text[at - 1])) --at;
  return at;
}

// "id" for "orderId", "order_id" and "ORDER.ID".
std::string last_word_of(std::string_view key) {
  std::size_t begin = key.size();
  while (begin > 0 && ascii::is_letter(key[begin - 1])) {
    --begin;
    if (ascii::is_upper(key[begin]) && begin > 0 && ascii::is_lower(key[begin - 1])) break;
  }
  std::string word(key.substr(begin));
  for (char& c : word) c = ascii::to_lower(c);
  return word;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// A UUID, a long number or hash, or one of those behind a prefix: what nobody would repeat by chance.
bool looks_like_id(std::string_view text) {
  if (text.size() < kShortestBareId || ascii::has_any<'/', '.', ':', '%'>(text)) return false;
  return std::ranges::count_if(text, std::cref(is_hex)) >= 14 &&
         std::ranges::count_if(text, ascii::is_digit) >= 6;
}

// "blk" of "blk_-1608". The first group of a UUID is no prefix.
std::string_view prefix_of(std::string_view id) {
  const std::size_t end = id.find_first_of("-_");
  const std::string_view prefix = id.substr(0, end);
  return end < 8 && std::ranges::all_of(prefix, ascii::is_letter) ? prefix : "";
}

// "3,617.5", and with a decimal comma "3,5", "0,617" or "3.617,5". Returns the end of the number, or null.
const char* read_number_with_commas(std::string_view text, double& value) {
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789,."));
  const std::size_t last = number.find_last_of(",.");
  if (last == std::string_view::npos) return nullptr;  // It is negative.
  const bool is_decimal = number[last] == ',' && (number.size() - last != 4 || number.starts_with("0,") ||
                                                  number.find('.') != std::string_view::npos);
  const char thousands = is_decimal ? '.' : ',';
  std::string plain;
  for (std::size_t at = 0; at < number.size(); ++at) {
    if (number[at] != thousands) {
      plain += number[at] == ',' ? '.' : number[at];
    } else if (std::min(number.find_first_of(",.", at + 1), number.size()) != at + 4 ||
               number.find(thousands) > 3) {
      return nullptr;
    }
  }
  const auto [rest, error] = read_number(plain, value);
  return error == std::errc() && rest == plain.data() + plain.size() ? number.data() + number.size()
                                                                     : nullptr;
}

// "0:00:01.25" or "01:30". Only its name tells it from a time of day.
std::optional<Quantity> clock_duration_of(const Variable& variable) {
  const std::ptrdiff_t parts = 1 + std::ranges::count(variable.text, ':');
  const std::string word = last_word_of(variable.name);
  const bool is_named = variable.role == Role::duration ||
                        is_among(word, {"took", "taken", "in", "elapsed", "duration", "lasted", "spent",
                                        "waited", "runtime", "lifetime", "latency", "lag", "delay", "age"});
  const bool may_be_named = word == "after" || word == "for" || ascii::equals_lower(variable.name, "time");
  if (parts > 3 || (!is_named && (!may_be_named || parts != 3))) return std::nullopt;
  double seconds = 0;
  std::string_view rest = variable.text;
  for (std::ptrdiff_t part = 0; part < parts; ++part) {
    const std::string_view digits = ascii::before(rest, ':');
    double value = 0;
    const auto [end, error] = read_number(digits, value);
    if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value))
      return std::nullopt;
    seconds = 60 * seconds + value;
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
  }
  return Quantity{seconds, "s", 1, true};
}

// The end of a number that starts at `at`, with its unit. It sets how many parts follow the first, which ends
// at `end`. Commas between its digits belong to it, unless it is one of a list.
std::size_t end_of_quantity(std::string_view text, std::size_t at, std::size_t end, std::uint32_t& parts) {
  const auto take_unit = [&](std::size_t& to) {
    if (to + 1 >= text.size() || text[to] != ' ') return 0U;
    const std::size_t unit_end = end_of_value(text, to + 1);
    if (unit_named(text.substr(to + 1, unit_end - to - 1)) == nullptr) return 0U;
    to = unit_end;
    return 1U;
  };
  constexpr std::uint32_t kMostCommas = 6;
  std::size_t whole = end;
  for (parts = 0; parts < kMostCommas && whole + 1 < text.size() && text[whole] == ',' &&
                  ascii::is_digit(text[whole + 1]);
       ++parts)
    whole = end_of_value(text, whole + 1);
  if (parts > 0 && (at == 0 || text[at - 1] != ',')) {
    parts += take_unit(whole);
    const std::optional<Quantity> quantity = quantity_of({.text = text.substr(at, whole - at)});
    if (quantity && (!quantity->unit.empty() || quantity->value >= 1000)) return whole;
  }
  parts = take_unit(end);
  return end;
}

// What a number with neither key nor unit counts: "depth is 7", or "copied 7 files". Otherwise it is empty.
std::string_view name_in_prose(std::string_view earlier, std::string_view word, std::string_view rest) {
  if (word == "is") return earlier;
  Cursor cursor(rest);
  const std::string_view noun = cursor.skip(' ') ? cursor.take_while(ascii::is_lower) : "";
  const bool is_plural =
      noun.size() > 3 && noun.ends_with('s') && !noun.ends_with("ss") && !noun.ends_with("us");
  return is_plural && cursor.peek() != '=' ? noun : "";
}

Quantity bare_quantity(double number, TimeUnit unit) {
  constexpr std::array kSeconds = {1.0, 1.0, 1e-3, 1e-6, 1e-9};
  const double scale = kSeconds.at(static_cast<std::size_t>(unit));
  return {number * scale, {}, scale, unit != TimeUnit::unknown};
}

}  // namespace

std::optional<Quantity> quantity_of(const Variable& variable) {
  if (variable.text.empty())
    return std::isfinite(variable.number) ? std::optional(bare_quantity(variable.number, variable.unit))
                                          : std::nullopt;
  const char* const end = variable.text.data() + variable.text.size();
  Quantity quantity;
  auto [rest, error] = read_number(variable.text, quantity.value);
  if (error != std::errc() || !std::isfinite(quantity.value)) return std::nullopt;
  if (rest != end && *rest == ',') rest = read_number_with_commas(variable.text, quantity.value);
  if (rest == end) return bare_quantity(quantity.value, variable.unit);
  if (rest == nullptr) return std::nullopt;
  if (*rest == ':') return clock_duration_of(variable);
  if (end - rest > 2 && (*rest == 'm' || *rest == 'h') && ascii::is_digit(rest[1])) {  // Go's "1m5.2s".
    std::optional<Quantity> tail = quantity_of({.text = {rest + 1, end}});
    if (tail) tail->value += quantity.value * (*rest == 'm' ? 60 : 3600);
    return tail && tail->is_time ? tail : std::nullopt;
  }
  const std::string_view name = ascii::trim_front({rest, end});
  const Unit* unit = unit_named(name);
  if (unit == nullptr) return std::nullopt;
  return Quantity{quantity.value * unit->scale, name, unit->scale, unit->is_time};
}

Sort VariableReader::sort_of(std::string_view key, Role role) const {
  if (!id_key_.empty() && key == id_key_) return Sort::id;
  if (role == Role::duration || role == Role::size) return Sort::number;
  if (role != Role::other) return Sort::other;
  const std::string word = last_word_of(key);
  if (is_among(word,
               {"id", "uuid", "guid", "rid", "xid", "txid", "reqid", "requestid", "traceid", "trace", "txn"}))
    return id_key_.empty() ? Sort::id : Sort::other;
  const bool is_label =
      word.empty() ||
      is_among(word, {"pid",   "ppid",      "tid",      "uid",    "gid",   "euid",      "port",   "code",
                      "errno", "status",    "version",  "line",   "time",  "timestamp", "ts",     "at",
                      "seq",   "offset",    "index",    "type",   "state", "flags",     "mode",   "fd",
                      "user",  "account",   "customer", "tenant", "page",  "no",        "number", "key",
                      "shard", "partition", "node",     "thread", "worker"});
  // A range would store a secret, and a finding would show it.
  return is_label || names_a_secret(key) ? Sort::other : Sort::number;
}

[[gnu::always_inline]] inline Sort VariableReader::known_sort_of(std::string_view key, std::uint64_t hash,
                                                                 Role role) {
  const auto [known, is_new] = keys_.try_emplace(hash);
  if (is_new) known->second = sort_of(key, role);
  return known->second;
}

std::vector<VariableReader::Place> VariableReader::plan(const Shape& shape) {
  const std::string_view text = ascii::before(ascii::before(shape.message(), '\n'), kFieldsMark);
  boost::container::static_vector<std::size_t, 8 * kMostVariables> runs;
  shape.find_run([&](std::size_t place) {
    runs.push_back(place);
    return runs.size() == runs.capacity();
  });
  std::vector<Place> places;
  std::string_view word;     // The last value without a digit,
  std::string_view earlier;  // and the one before.
  for (std::size_t at = 0, end = 0; at < text.size() && places.size() < kMostVariables;
       at = std::max(end, at + 1)) {
    if (!ascii::is_alnum(text[at]) && text[at] != '/') continue;
    end = end_of_value(text, at);
    std::string_view value = text.substr(at, end - at);
    const std::string_view link = word.empty() ? "" : std::string_view(word.end(), value.begin());
    const bool may_be_keyed = link.size() <= 4 && ascii::has_any<'=', ':'>(link);
    const bool is_negative =
        may_be_keyed && ascii::is_digit(text[at]) && is_among(link, {"=-", ": -", " = -"});
    const bool is_keyed =
        is_negative || (may_be_keyed && is_among(link, {"=", "=\"", "='", ": ", ":", " = ", "\":", "\": "}));
    const auto run = std::ranges::lower_bound(runs, at);
    const bool has_digit = run != runs.end() && *run < end;
    if (!has_digit && !is_keyed) {
      earlier = std::exchange(word, value);
      continue;
    }
    Place place{.name = std::string(word.substr(0, kLongestName))};
    Variable& variable = place.variable;
    if (is_keyed) variable.role = role_of(word);
    if (variable.role == Role::duration) variable.unit = look_up_key(word).unit;
    if (is_keyed && has_digit) variable.sort = known_sort_of(word, hash_text(word, kInProse), variable.role);
    if (!has_digit) {
      place.constant = value;
      word = value;
    } else {
      place.run = static_cast<std::uint32_t>(run - runs.begin());
      place.lead = static_cast<std::uint32_t>(start_of_run(text, *run) - at) + (is_negative ? 1 : 0);
      end = end_of_quantity(text, at, end, place.further_parts);
      value = text.substr(at, end - at);
      const std::optional<Quantity> quantity =
          quantity_of({.name = link.size() <= 3 ? word : "", .text = value, .role = variable.role});
      // The last letter of a password is no unit.
      if (quantity && !quantity->unit.empty() && at > 0 && text[at - 1] != '-' &&
          (!is_keyed || place.further_parts != 0 || !names_a_secret(word)))
        variable.sort = Sort::number;
      if (const std::string_view name = link == " " ? name_in_prose(earlier, word, text.substr(end)) : "";
          variable.sort == Sort::other && !name.empty() &&
          sort_of(word == "is" ? earlier : word, Role::other) == Sort::number) {
        variable.sort = Sort::number;
        place.name = name.substr(0, kLongestName);
      }
      if (!quantity && variable.sort == Sort::number) variable.sort = Sort::other;
      if (variable.sort != Sort::id && id_key_.empty() && looks_like_id(value)) {
        if (!prefix_of(value).empty()) place.name = prefix_of(value);
        if (!prefix_of(value).empty() || (link.size() <= 2 && word.size() > 1)) variable.sort = Sort::id;
      }
    }
    if (variable.sort == Sort::other && variable.role == Role::other) continue;
    const auto namesakes =
        variable.sort == Sort::id ? 0 : std::ranges::count(places, place.name, &Place::name);
    variable.name_hash = hash_text(place.name, namesakes);
    places.push_back(std::move(place));
  }
  return places;
}

void VariableReader::read_prose(const std::vector<Place>& places, const Shape& shape, bool only_ids) {
  const std::string_view text = shape.message();
  for (const Place& place : places) {
    if (only_ids && place.variable.sort != Sort::id) continue;
    Variable& variable = variables_.emplace_back(place.variable);
    variable.name = place.name;
    variable.text = place.constant;
    if (!place.constant.empty()) continue;
    const std::size_t first_digit = shape.place_of_run(place.run);
    const std::size_t run = start_of_run(text, first_digit);
    const std::size_t begin = run - std::min<std::size_t>(run, place.lead);
    std::size_t end = end_of_value(text, first_digit);
    for (std::uint32_t part = 0; part < place.further_parts && end + 1 < text.size(); ++part)
      end = end_of_value(text, end + 1);
    variable.text = text.substr(begin, end - begin);
  }
}

std::span<const Variable> VariableReader::read(const Record& record, const Shape& shape,
                                               std::uint64_t shape_hash, bool only_ids) {
  variables_.clear();
  if (plan_bytes_ > kMostPlanBytes || keys_.size() > kMostKeys) clear();
  for (const Field& field : record.fields.first(std::min(record.fields.size(), kMostVariables))) {
    if (only_ids && field.role != Role::other && id_key_.empty()) continue;
    const std::uint64_t hash = field.key_hash != 0 ? field.key_hash : hash_text(field.key);
    const Sort sort = known_sort_of(field.key, hash, field.role);
    if (sort == Sort::other && field.role == Role::other) continue;
    // In place, because copying a struct that has just been written stalls the processor.
    Variable& variable = variables_.emplace_back();
    variable.name = field.key;
    variable.text = field.text;
    variable.number = field.number;
    variable.name_hash = hash;
    variable.role = field.role;
    variable.unit = field.unit;
    variable.remainder = field.remainder;
    variable.sort = sort;
  }
  const auto [known, is_new] = plans_.try_emplace(shape_hash);
  if (is_new) {
    known->second = plan(shape);
    plan_bytes_ += 64 + known->second.capacity() * sizeof(Place);
  }
  read_prose(known->second, shape, only_ids);
  return variables_;
}

void VariableReader::set_id_key(const std::string& key) {
  id_key_ = key;
  clear();
}

void VariableReader::clear() {
  plans_ = decltype(plans_)();
  keys_ = decltype(keys_)();
  plan_bytes_ = 0;
}

}  // namespace oddline
