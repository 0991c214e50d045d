#include "pipeline/watches/slices.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "pipeline/incidents/context.h"
#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using Column = Field::Role;

constexpr std::size_t kRouteSegments = 3;
constexpr std::size_t kRouteBytes = 60;
constexpr std::size_t kLabelBytes = 64;
constexpr std::size_t kMostLabels = 12;
constexpr std::size_t kMostSightings = 256;

// A number is a measurement or an id, and text with spaces is prose.
bool is_label(std::string_view value) {
  return !value.empty() && value.size() <= kLabelBytes && value != "-" &&
         value.find(' ') == std::string_view::npos && !quantity_of({.text = value});
}

}  // namespace

void route_of(std::span<const Variable> variables, std::string& route) {
  route.clear();
  const auto path = std::ranges::find(variables, Column::path, &Variable::role);
  if (path == variables.end() || !path_of(path->text).starts_with('/')) return;
  if (const auto method = std::ranges::find(variables, Column::method, &Variable::role);
      method != variables.end())
    route.append(method->text.substr(0, 8)) += ' ';
  std::string_view rest = ascii::before(path_of(path->text), '?');
  for (std::size_t i = 0; i < kRouteSegments && !rest.empty(); ++i) {
    const std::string_view segment = ascii::before(rest.substr(1), '/');
    rest.remove_prefix(segment.size() + 1);
    const bool is_version = segment.size() == 2 && segment.front() == 'v';
    const bool varies =
        segment.size() > kRouteBytes / 2 || (!is_version && std::ranges::any_of(segment, ascii::is_digit));
    route.append(1, '/').append(varies ? "*" : segment);
  }
}

std::string Label::name(std::string_view record) const {
  if (sort == Sort::route) return excerpt(value, 2 * kLabelBytes);
  const std::string pair = excerpt(std::string(key) + '=' + std::string(value), 2 * kLabelBytes);
  const bool is_hidden = record.find(value) != std::string_view::npos &&
                         excerpt(record, record.size() + kLabelBytes).find(value) == std::string::npos;
  if (is_hidden || !pair.ends_with(value)) return "one " + excerpt(key, kLabelBytes);
  return sort == Sort::peer ? std::string(key) + ' ' + std::string(value) : pair;
}

Label peer_of(const Record& record, std::span<const Variable> variables) {
  const auto upstream = std::ranges::find(variables, Column::upstream, &Variable::role);
  if (upstream != variables.end())
    return {Label::Sort::peer, "upstream", upstream->text.size() > 1 ? upstream->text : ""};
  for (const Field& field : record.fields) {
    for (const std::string_view key : {"pod", "pod_name", "instance", "replica"}) {
      if (field.key == key && !field.text.empty()) return {Label::Sort::peer, key, field.text};
    }
  }
  return {Label::Sort::peer, "host", record.host};
}

std::span<const Label> LabelReader::read(const Record& record, std::span<const Variable> variables) {
  labels_.clear();
  route_of(variables, route_);
  if (!route_.empty()) labels_.push_back({Label::Sort::route, "route", route_});
  const Label peer = peer_of(record, variables);
  if (!peer.value.empty()) labels_.push_back(peer);
  const auto add = [&](std::string_view key, std::string_view value, Column role) {
    if (role == Column::other && labels_.size() < kMostLabels && is_label(value) && value != peer.value &&
        std::ranges::find(labels_, key, &Label::key) == labels_.end())
      labels_.push_back({Label::Sort::field, key, value});
  };
  for (const Field& field : record.fields) add(field.key, field.text, field.role);
  const std::string_view text = ascii::before(record.message.substr(0, kContextBytes), '\n');
  for (std::size_t at = 0; (at = text.find('=', at + 1)) != std::string_view::npos;) {
    std::size_t begin = at;
    while (begin > 0 && (ascii::is_alnum(text[begin - 1]) || text[begin - 1] == '_')) --begin;
    const std::string_view key = text.substr(begin, at - begin);
    std::string_view value = text.substr(at + 1, text.find_first_of(" ,;)&\x1f", at) - at - 1);
    while (value.ends_with(':') || value.ends_with('"')) value.remove_suffix(1);
    if (value.starts_with('"')) value.remove_prefix(1);
    if (!key.empty()) add(key, value, role_of(key));
  }
  return labels_;
}

void Slices::collect(bool wanted) {
  is_collecting_ = wanted;
  if (!wanted && !sightings_.empty()) sightings_ = {};
}

void Slices::note(const Record& record, const Pattern& pattern, std::span<const Variable> variables,
                  Time now) {
  if (sightings_.size() == kMostSightings) sightings_.pop_front();
  Sighting& sighting = sightings_.emplace_back(Sighting{now, pattern.key(), pattern.text.status});
  for (const Label& label : reader_.read(record, variables)) {
    // What its pattern spells out says no more than the pattern.
    if (label.sort != Label::Sort::field ||
        pattern.text.masked.find(std::string(label.key) + '=' + std::string(label.value)) ==
            std::string::npos)
      sighting.labels.emplace_back(label.sort, label.key, label.value);
  }
  if (!sighting.labels.empty()) sighting.text = record.text.substr(0, 2 * kContextBytes);
}

void Slices::note_value(std::uint64_t series, bool is_outside) {
  if (!is_collecting_ || sightings_.empty()) return;
  sightings_.back().measured |= bit_of(series);
  if (is_outside) sightings_.back().outside |= bit_of(series);
}

std::string Slices::explain(Time since, const Sorter& is_bad) const {
  struct Tally {
    double bad = 0;
    double all = 0;
    const Sighting* example = nullptr;
    Label::Sort sort{};
  };
  std::map<std::pair<std::string_view, std::string_view>, Tally> labels;
  std::map<std::string_view, double> with_key;
  double bad = 0;
  for (const Sighting& sighting : sightings_) {
    const std::optional<bool> verdict = sighting.time >= since ? is_bad(sighting) : std::nullopt;
    if (!verdict) continue;
    bad += *verdict ? 1 : 0;
    for (const auto& [sort, key, value] : sighting.labels) {
      Tally& tally = labels[{key, value}];
      tally = {tally.bad + (*verdict ? 1 : 0), tally.all + 1, &sighting, sort};
      ++with_key[key];
    }
  }
  // The evidence is how unlikely it is that so many of the bad ones would have the label by chance.
  constexpr double kMost = 0.8;
  double strongest = 5;
  std::string words;
  for (const auto& [label, tally] : labels) {
    const double share = tally.all / with_key[label.first];
    const double others = bad - tally.bad;
    if (tally.bad < kMost * bad || tally.bad <= share * bad || share > kMost) continue;
    const double evidence = tally.bad * std::log(tally.bad / (bad * share)) +
                            (others > 0 ? others * std::log(others / (bad * (1 - share))) : 0);
    if (evidence <= strongest) continue;
    strongest = evidence;
    words = (others > 0 ? "most of them " : "all of them ") +
            std::string(tally.sort == Label::Sort::field ? "with " : "on ") +
            Label{tally.sort, label.first, label.second}.name(tally.example->text);
  }
  return words;
}

}  // namespace oddline
