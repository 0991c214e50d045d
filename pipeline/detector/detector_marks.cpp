#include <algorithm>
#include <numeric>

#include "pipeline/detector/detector.h"
#include "pipeline/model/ranking.h"

namespace oddline {
namespace {

constexpr std::size_t kMostOtherLines = 50;

// A cheap test that spares most patterns from being tokenized again.
bool may_cover(const MarkRule& rule, const Pattern& pattern) {
  const auto shared = std::ranges::count_if(pattern.text.terms,
                                            [&](std::uint64_t term) { return rule.words().contains(term); });
  return 2 * static_cast<std::size_t>(shared) >= rule.words().size();
}

}  // namespace

void Detector::add_to(Mark& mark, const Finding& finding) {
  add_finding(mark, finding, scene_.model, scene_.clock.now());
}

Mark Detector::add_mark(Mark mark) {
  Mark added = scene_.marks.add(std::move(mark));
  if (added.verdict == Verdict::normal) {
    scene_.incidents.resolve_covered([&](const Finding& finding) {
      const Mark* deciding = scene_.marks.deciding(scene_.model, finding);
      return deciding != nullptr && deciding->verdict == Verdict::normal;
    });
  } else {
    scene_.incidents.resolve_info();  // Its next record must page, and not just be counted in one of those.
  }
  novelty_.ask_marks_again();
  return added;
}

bool Detector::was_raised_only_by_a_mark(const Finding& finding) {
  if (!finding.reason.ends_with(kMarkedAsAnomaly)) return false;
  if (finding.kind != Kind::unusual) return true;
  scene_.model.fold();
  const Draft draft = scene_.model.draft_of(finding.text);
  const Decision unmarked = decide(scene_, draft, {.text = finding.text}, scene_.clock.now());
  return !unmarked.reports || unmarked.sign.harm == Harm::none;
}

bool Detector::remove_mark(std::string_view id) {
  if (!scene_.marks.remove(id)) return false;
  scene_.incidents.resolve_covered([&](const Finding& finding) {
    const Mark* deciding = scene_.marks.deciding(scene_.model, finding);
    return deciding != nullptr ? deciding->verdict == Verdict::normal && always_rule(finding.text).empty()
                               : was_raised_only_by_a_mark(finding);
  });
  novelty_.ask_marks_again();
  return true;
}

std::optional<Mark> Detector::mark_in_force(const Finding& finding) {
  const Mark* mark = scene_.marks.deciding(scene_.model, finding);
  return mark != nullptr ? std::optional(*mark) : std::nullopt;
}

std::string Detector::always_rule(std::string_view text) const {
  const std::string* rule = scene_.policy.always.match(text);
  return rule != nullptr ? *rule : "";
}

std::vector<bool> Detector::covered_by(const Mark& mark, const std::vector<const Finding*>& findings) {
  Marks alone;
  alone.add(mark);
  std::vector<bool> covered;
  covered.reserve(findings.size());
  for (const Finding* finding : findings)
    covered.push_back(alone.deciding(scene_.model, *finding) != nullptr);
  return covered;
}

Traffic Detector::traffic_of(const Mark& mark) {
  const Model& model = scene_.model;
  Marks alone;
  alone.add(mark);
  Traffic traffic;
  std::vector<const Pattern*> others;
  for (const auto& entry : model.patterns()) {
    const Pattern& pattern = entry.second;
    if (std::ranges::none_of(alone.rules(model),
                             [&](const MarkRule& rule) { return may_cover(rule, pattern); }) ||
        alone.deciding(model, {.text = pattern.text.example}) == nullptr)
      continue;
    ++traffic.patterns;
    traffic.records += pattern.count;
    if (model.head_of(pattern).routine) traffic.routine_records += pattern.count;
    if (!alone.names(pattern.text.message_id)) others.push_back(&pattern);
    const Activity day = report(pattern).trend;
    traffic.last_day = std::accumulate(day.counts.begin(), day.counts.end(), traffic.last_day);
  }
  keep_first(others, kMostOtherLines, [](const Pattern* a, const Pattern* b) {
    return std::tie(a->count, a->id) > std::tie(b->count, b->id);
  });
  for (const Pattern* other : others) traffic.others.push_back(report(*other));
  traffic.share = static_cast<double>(traffic.records) /
                  static_cast<double>(std::max<std::uint64_t>(1, model.totals.records));
  return traffic;
}

void Detector::mute_until(Time until) {
  scene_.incidents.muted_until = until;
  changed_ = true;
}

}  // namespace oddline
