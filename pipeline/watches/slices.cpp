#include "pipeline/watches/slices.h"

#include <algorithm>
#include <array>
#include <boost/container/static_vector.hpp>
#include <cmath>

#include "pipeline/incidents/context.h"
#include "pipeline/parse/cursor.h"
#include "pipeline/parse/request.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using Column = Field::Role;

constexpr std::size_t kRouteSegments = 3;
constexpr std::size_t kRouteBytes = 60;
constexpr std::size_t kLabelBytes = 64;
constexpr std::array<std::string_view, 4> kPeerKeys = {"pod", "pod_name", "instance", "replica"};
constexpr std::size_t kMostLabels = 12;
constexpr std::size_t kMostSightings = 256;
constexpr std::uint32_t kStepsToKeepBuffers = 64;

// A number is a measurement or an id, and text with spaces is prose.
bool is_label(std::string_view value) {
  return !value.empty() && value.size() <= kLabelBytes && value != "-" &&
         value.find(' ') == std::string_view::npos &&
         (ascii::is_letter(value.front()) || !quantity_of({.text = value}));
}

bool spells_out(std::string_view masked, const Label& label) {
  for (std::size_t at = 0; (at = masked.find('=', at)) != std::string_view::npos; ++at) {
    if (masked.substr(0, at).ends_with(label.key) && masked.substr(at + 1).starts_with(label.value))
      return true;
  }
  return false;
}

}  // namespace

void route_of(std::span<const Variable> variables, std::string& route) {
  route.clear();
  const auto path = std::ranges::find(variables, Column::path, &Variable::role);
  const std::string_view target = path != variables.end() ? path_of(path->text) : "";
  if (!target.starts_with('/')) return;
  if (const auto method = std::ranges::find(variables, Column::method, &Variable::role);
      method != variables.end())
    route.append(method->text.substr(0, 8)) += ' ';
  Cursor cursor(target);
  for (std::size_t i = 0; i < kRouteSegments && cursor.skip('/'); ++i) {
    bool has_digit = false;
    const std::string_view segment = cursor.take_while([&](char c) {
      has_digit |= ascii::is_digit(c);
      return c != '/' && c != '?';
    });
    const bool is_version = segment.size() == 2 && segment.front() == 'v';
    if (segment.size() > kRouteBytes / 2 || (has_digit && !is_version)) {
      (route += '/') += '*';
    } else {
      route.append(segment.begin() - 1, segment.size() + 1);
    }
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
    for (const std::string_view key : kPeerKeys) {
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
    std::string_view value =
        Cursor(text.substr(at + 1)).take_until_any<' ', ',', ';', ')', '&', kFieldsMark>();
    while (value.ends_with(':') || value.ends_with('"')) value.remove_suffix(1);
    if (value.starts_with('"')) value.remove_prefix(1);
    if (!key.empty()) add(key, value, role_of(key));
  }
  return labels_;
}

void Slices::collect(bool wanted) {
  is_collecting_ = wanted;
  if (!wanted) noted_ = 0;
  idle_steps_ = wanted ? 0 : idle_steps_ + 1;
  if (idle_steps_ == kStepsToKeepBuffers) clear();
}

void Slices::note(const Record& record, const Pattern& pattern, std::span<const Variable> variables,
                  Time now) {
  const std::size_t place = noted_++ % kMostSightings;
  Sighting& sighting = place < sightings_.size() ? sightings_[place] : sightings_.emplace_back();
  std::tie(sighting.time, sighting.pattern, sighting.status) =
      std::tuple(now, pattern.key(), pattern.text.status);
  sighting.measured = sighting.outside = 0;
  sighting.labels.clear();
  std::string& spellings = sighting.spellings;
  spellings.clear();
  for (const Label& label : reader_.read(record, variables)) {
    // What its pattern spells out says no more than the pattern.
    if (label.sort == Label::Sort::field && spells_out(pattern.text.masked, label)) continue;
    const std::uint64_t key_hash = hash_text(label.key);
    sighting.labels.push_back({hash_text(label.value, key_hash), key_hash, spellings.size(), label.key.size(),
                               label.value.size(), label.sort});
    spellings.append(label.key).append(label.value);
  }
  sighting.text.assign(record.text.substr(0, sighting.labels.empty() ? 0 : 2 * kContextBytes));
}

void Slices::note_value(std::uint64_t series, bool is_outside) {
  if (!is_collecting_ || noted_ == 0) return;
  Sighting& last = sightings_[(noted_ - 1) % kMostSightings];
  last.measured |= bit_of(series);
  if (is_outside) last.outside |= bit_of(series);
}

std::string Slices::explain(Time since, const Sorter& is_bad) const {
  constexpr double kMost = 0.8;
  boost::container::static_vector<const Sighting*, kMostSightings> bads;
  boost::container::static_vector<const Sighting*, kMostSightings> all;
  for (std::size_t i = noted_ - std::min(noted_, kMostSightings); i < noted_; ++i) {
    const Sighting& sighting = sightings_[i % kMostSightings];
    const std::optional<bool> verdict = sighting.time >= since ? is_bad(sighting) : std::nullopt;
    if (verdict) all.push_back(&sighting);
    if (verdict.value_or(false)) bads.push_back(&sighting);
  }
  const auto bad = static_cast<double>(bads.size());
  if (bads.size() == all.size()) return "";

  struct Tally {
    Kept kept;
    double bad = 0;
    double all = 0;
    double with_key = 0;
    const Sighting* example = nullptr;
  };
  // Only the labels that most of the bad ones can still have are followed.
  std::vector<Tally> tallies;
  double left = bad;
  for (const Sighting* sighting : bads) {
    for (const Kept& kept : sighting->labels) {
      const auto tally =
          std::ranges::find(tallies, kept.hash, [](const Tally& each) { return each.kept.hash; });
      if (tally != tallies.end()) {
        ++tally->bad;
      } else if (left >= kMost * bad) {
        tallies.push_back({kept, 1});
      }
    }
    if (--left < kMost * bad)
      std::erase_if(tallies, [&](const Tally& tally) { return tally.bad + left < kMost * bad; });
    if (left < kMost * bad && tallies.empty()) return "";
  }
  for (Tally& tally : tallies) {
    for (const Sighting* sighting : all) {
      for (const Kept& kept : sighting->labels) {
        tally.with_key += kept.key_hash == tally.kept.key_hash ? 1 : 0;
        if (kept.hash == tally.kept.hash) tally = {kept, tally.bad, tally.all + 1, tally.with_key, sighting};
      }
    }
  }
  std::ranges::sort(tallies, {}, [](const Tally& tally) {
    const Label label = tally.example->label(tally.kept);
    return std::pair(label.key, label.value);
  });
  // The evidence is how unlikely it is that so many of the bad ones would have the label by chance.
  double strongest = 5;
  std::string words;
  for (const Tally& tally : tallies) {
    const double share = tally.all / tally.with_key;
    const double others = bad - tally.bad;
    if (tally.bad <= share * bad || share > kMost) continue;
    const double evidence = tally.bad * std::log(tally.bad / (bad * share)) +
                            (others > 0 ? others * std::log(others / (bad * (1 - share))) : 0);
    if (evidence <= strongest) continue;
    strongest = evidence;
    words = (others > 0 ? "most of them " : "all of them ") +
            std::string(tally.kept.sort == Label::Sort::field ? "with " : "on ") +
            tally.example->label(tally.kept).name(tally.example->text);
  }
  return words;
}

}  // namespace oddline
