#include "daemon/api/answers.h"

#include <algorithm>
#include <ranges>

#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"
#include "pipeline/incidents/began.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

bool name_all_of(const Incident& incident, const std::vector<const Mark*>& marks) {
  return std::ranges::all_of(incident.findings, [&](const Finding& finding) {
    return !is_trouble(finding, incident) || std::ranges::any_of(marks, [&](const Mark* mark) {
      return mark->findings.empty() || std::ranges::count(mark->findings, finding.subject) != 0;
    });
  });
}

void append(auto& list, const auto& more) { list.insert(list.end(), more.begin(), more.end()); }

}  // namespace

void WholeMark::add(const Mark& part, const std::string& stream) {
  streams.push_back(stream);
  if (streams.size() == 1) {
    mark = part;
    return;
  }
  append(mark.texts, part.texts);
  append(mark.sizes, part.sizes);
  append(mark.subjects, part.subjects);
  append(mark.findings, part.findings);
}

json::object WholeMark::to_json() const {
  json::object out = api::to_json(mark, streams.front());
  if (!mark.episode.empty()) out["streams"] = json::array(streams.begin(), streams.end());
  return out;
}

Answers::Answers(const Engine& engine, const std::string& stream) {
  use_streams(engine, stream, [&](Stream& each) {
    for (const Mark& mark : each.marks()) by_id_[mark.id].add(mark, each.name());
  });
  for (const auto& [id, whole] : by_id_) by_origin_.emplace(whole.mark.incident + whole.mark.episode, &whole);
}

std::vector<const WholeMark*> Answers::newest_first() const {
  std::vector<const WholeMark*> marks;
  marks.reserve(by_id_.size());
  for (const auto& [id, whole] : by_id_) marks.push_back(&whole);
  std::ranges::stable_sort(marks, std::greater{}, [](const WholeMark* whole) { return whole->mark.made; });
  return marks;
}

std::vector<const Mark*> Answers::made_on(const Incident& incident) const {
  std::vector<const Mark*> marks;
  for (const std::string& origin : std::set{incident.id, incident.episode_id()}) {
    for (auto [next, end] = by_origin_.equal_range(origin); next != end; ++next) {
      const auto& [mark, streams] = *next->second;
      const bool is_on_episode =
          mark.episode == incident.episode_id() && std::ranges::count(streams, incident.stream) != 0;
      if (is_on_episode || mark.incident == incident.id) marks.push_back(&mark);
    }
  }
  return marks;
}

const Mark* Answers::verdict_on(const Incident& incident) const {
  std::vector<const Mark*> marks = made_on(incident);
  std::erase_if(marks, [](const Mark* mark) { return mark->until.has_value(); });
  if (!name_all_of(incident, marks))
    std::erase_if(marks, [](const Mark* mark) { return mark->verdict == Verdict::normal; });
  return marks.empty() ? nullptr : std::ranges::max(marks, {}, &Mark::made);
}

void Answers::describe(std::span<const Incident* const> incidents, json::object& out) const {
  std::map<std::string_view, std::vector<const Mark*>> by_kind;
  for (const Incident* incident : incidents) {
    for (const Mark* mark : made_on(*incident))
      by_kind[mark->until ? "muted" : name_of(mark->verdict)].push_back(mark);
  }
  json::array& answers = out["answers"].emplace_array();
  for (const auto& [kind, marks] : by_kind) {
    const auto is_named = [&marks = marks](const Incident* incident) {
      return name_all_of(*incident, marks);
    };
    json::object answer{{"answer", kind}, {"whole", std::ranges::all_of(incidents, is_named)}};
    set_if_any(answer, "until", std::ranges::min(marks, {}, &Mark::until)->until);
    answers.emplace_back(std::move(answer));
  }
}

json::object Answers::incident_json(const StoredIncident& stored) const {
  json::object out = to_json(stored.incident);
  out["muted"] = stored.muted;
  describe(std::array{&stored.incident}, out);
  if (const Mark* mark = verdict_on(stored.incident)) {
    out["verdict"] = name_of(mark->verdict);
    out["mark"] = mark->id;
  }
  return out;
}

}  // namespace oddline::api
