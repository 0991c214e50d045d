#include "pipeline/watches/slices.h"

#include "pipeline/parse/keys.h"
#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/cursor.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace tuning;
using Column = Field::Role;

constexpr std::size_t kRouteNames = 3;  // Ids and versions do not count.
constexpr std::size_t kRouteSegments = 2 * kRouteNames;
constexpr std::size_t kSegmentBytes = 30;
constexpr std::size_t kLabelBytes = 64;
constexpr std::array<std::string_view, 4> kPeerKeys = {"pod", "pod_name", "instance", "replica"};
constexpr std::size_t kMostLabels = 12;
constexpr std::size_t kMostKeys = 512;
constexpr std::size_t kMostValuesOfKey = 128;

// A number is a measurement or an id, and text with spaces is prose. An address is a client's, unless it is a
// peer's.
bool is_label(std::string_view value) {
  const auto is_of_address = [](char c) {
    return ascii::is_digit(c) || (c >= 'a' && c <= 'f') || c == '.' || c == ':' || c == '[' || c == ']';
  };
  if (value.empty() || value.size() > kLabelBytes || value == "-" ||
      value.find(' ') != std::string_view::npos)
    return false;
  if (std::ranges::all_of(value, is_of_address)) return std::ranges::count(value, '.') == 2;  // A version.
  return ascii::is_letter(value.front()) || !quantity_of({.text = value});
}

// A key's values are counted among all records, and among all requests or the records of one pattern.
std::uint64_t id_of_key(const Label& label, const Pattern* among) {
  return hash_text(label.key, among == nullptr ? 0 : among->text.status != 0 ? 1 : among->key());
}

}  // namespace

std::string Label::name(std::string_view record) const {
  if (sort <= Sort::route) return excerpt(value, 2 * kLabelBytes);
  const std::string pair = excerpt(std::string(key) + '=' + std::string(value), 2 * kLabelBytes);
  const bool is_hidden = record.find(value) != std::string_view::npos &&
                         excerpt(record, record.size() + kLabelBytes).find(value) == std::string::npos;
  if (is_hidden || !pair.ends_with(value)) return "one " + excerpt(key, kLabelBytes);
  return sort == Sort::peer ? std::string(key) + ' ' + std::string(value) : pair;
}

std::string Label::phrase(std::string_view record) const {
  return (sort == Sort::source ? "in " : sort == Sort::field ? "with " : "on ") + name(record);
}

std::string_view Slices::route(Sighting& seen) {
  if (seen.route) return *seen.route;
  std::string_view method;
  std::string_view path;
  for (const Variable& variable : variables(seen)) {
    if (variable.role == Column::method && method.empty()) method = variable.text.substr(0, 8);
    if (variable.role == Column::path && path.empty()) path = path_of(variable.text);
  }
  if (!path.starts_with('/')) return seen.route.emplace();
  route_.resize(9 + kRouteSegments * (1 + kSegmentBytes));
  auto end = std::ranges::copy(method, route_.begin()).out;
  if (!method.empty()) *end++ = ' ';
  Cursor cursor(path);
  for (std::size_t i = 0, names = 0; i < kRouteSegments && names < kRouteNames && cursor.skip('/'); ++i) {
    const std::string_view segment = cursor.take_until_any<'/', '?'>();
    const bool is_version = segment.size() == 2 && segment.front() == 'v';
    const bool varies =
        segment.size() > kSegmentBytes ||
        (!is_version && std::ranges::any_of(segment, [](char c) { return ascii::is_digit(c); }));
    names += varies || is_version ? 0 : 1;
    *end++ = '/';
    end = std::ranges::copy(varies ? "*" : segment, end).out;
  }
  return seen.route.emplace(route_.begin(), end);
}

std::string_view wider_than(std::string_view route) {
  return std::ranges::count(route, '/') > std::ptrdiff_t{kRouteNames} ? route.substr(0, route.rfind('/'))
                                                                      : "";
}

Label Slices::peer(Sighting& seen) {
  const auto upstream = [](std::string_view text) {
    return Label{Label::Sort::peer, "upstream", text.size() > 1 ? text : ""};
  };
  if (const auto field = std::ranges::find(seen.record.fields, Column::upstream, &Field::role);
      field != seen.record.fields.end())
    return upstream(field->text);
  for (const Field& field : seen.record.fields) {
    if (std::ranges::count(kPeerKeys, field.key) != 0 && !field.text.empty())
      return {Label::Sort::peer, field.key, field.text};
  }
  for (const Variable& variable : seen.record.message.find('=') != std::string_view::npos
                                      ? variables(seen)
                                      : std::span<const Variable>()) {
    if (variable.role == Column::upstream) return upstream(variable.text);
  }
  return {Label::Sort::peer, "host", seen.record.host};
}

std::span<const Label> Slices::labels(Sighting& seen) {
  if (std::exchange(seen.has_labels, true)) return labels_;
  const Label from = peer(seen);
  labels_ = {
      {Label::Sort::source, "source", seen.source.name}, {Label::Sort::route, "route", route(seen)}, from};
  std::erase_if(labels_, [](const Label& label) { return label.value.empty(); });
  const auto add = [&](std::string_view key, std::string_view value) {
    if (labels_.size() < kMostLabels && is_label(value) && value != from.value &&
        std::ranges::find(labels_, key, &Label::key) == labels_.end())
      labels_.push_back({Label::Sort::field, key, value});
  };
  for (const Field& field : seen.record.fields) {
    if (field.role == Column::other) add(field.key, field.text);
  }
  const std::string_view text = ascii::before(seen.record.message.substr(0, kContextBytes), '\n');
  for (std::size_t at = 0; (at = text.find('=', at + 1)) != std::string_view::npos;) {
    std::size_t begin = at;
    while (begin > 0 && (ascii::is_alnum(text[begin - 1]) || text[begin - 1] == '_')) --begin;
    const std::string_view key = text.substr(begin, at - begin);
    std::string_view value =
        Cursor(text.substr(at + 1)).take_until_any<' ', ',', ';', ')', '&', kFieldsMark>();
    while (value.ends_with(':') || value.ends_with('"')) value.remove_suffix(1);
    if (value.starts_with('"')) value.remove_prefix(1);
    if (!key.empty() && is_label(value) && role_of(key) == Column::other) add(key, value);
  }
  return labels_;
}

bool Slices::sample(Sighting& seen) {
  if (keys_.size() > kMostKeys) keys_.clear();
  for (const Label& label : labels(seen)) {
    for (const Pattern* among : std::array<const Pattern*, 2>{nullptr, &seen.pattern}) {
      Key& key = keys_[id_of_key(label, among)];
      if (key.values.size() == kMostValuesOfKey ||
          (key.records >= kRateEvents && seen.now.stream - key.since > kSeasonSlack))
        key = {.since = seen.now.stream};
      if (key.records == 0) key.since = seen.now.stream;
      ++key.values[hash_text(label.value)];
      ++key.records;
    }
  }
  return !labels_.empty();
}

double Slices::share_of(const Label& label, const Pattern* among) const {
  const auto key = keys_.find(id_of_key(label, among));
  if (key == keys_.end()) return 0;
  const auto& [values, records, since] = key->second;
  if (records <
      kStepsToLast * (1.0 + static_cast<double>(label.sort == Label::Sort::field ? values.size() : 1)))
    return 0;
  const auto value = values.find(hash_text(label.value));
  return ((value != values.end() ? value->second : 0) + 0.5) / (records + 1);
}

void Slices::tally(Series& series, Sighting& seen) {
  Blame& blame = series.blame ? *series.blame : series.blame.emplace();
  if (blame.tally.empty() && blame.label != 0) return;  // It was named before a restart.
  const double all = ++blame.records;
  const auto count_of = [&](std::uint64_t label) -> double& {
    const auto found = std::ranges::find(blame.tally, label, &std::pair<std::uint64_t, double>::first);
    return (found != blame.tally.end() ? *found : blame.tally.emplace_back(label, 0)).second;
  };
  const Label* best = nullptr;
  double strongest = kEvidenceToBlame;
  for (const Label& label : labels(seen)) {
    const double bad = ++count_of(label.hash());
    const double share =
        share_of(label, series.measure == Measure::lines && label.sort != Label::Sort::field ? nullptr
                                                                                             : &seen.pattern);
    if (bad < kMost * all || share == 0 || share > kMost) continue;
    // How unlikely it is that so many of the bad ones would have the label by chance.
    const double others = all - bad;
    const double evidence = bad * std::log(bad / (all * share)) +
                            (others > 0 ? others * std::log(others / (all * (1 - share))) : 0);
    // What its series is of says nothing more.
    const bool is_given =
        (label.sort == Label::Sort::source && series.source != 0) ||
        (label.sort == Label::Sort::route && series.family != 0 && series.row().kind == Kind::value);
    if (evidence <= strongest || is_given) continue;
    std::tie(best, strongest) = std::pair(&label, evidence);
  }
  const bool stands = blame.label != 0 && count_of(blame.label) >= kMost * all;
  const bool is_absent = std::ranges::count(labels_, blame.label, &Label::hash) == 0;
  if (best != nullptr && best->hash() != blame.label && !(stands && is_absent)) {
    std::tie(blame.label, blame.name) = std::pair(best->hash(), best->phrase(seen.record.text));
  } else if (!stands) {
    blame.label = 0;
  }
  blame.is_of_all = count_of(blame.label) == all;
}

}  // namespace oddline
