#include "daemon/api/mark_preview.h"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/answers.h"
#include "daemon/api/lookup.h"
#include "daemon/api/report_json.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

// An `anomaly` on routine lines that are this much of a stream is more likely a slip than a wish.
constexpr std::uint64_t kRecordsToWarn = 100;
constexpr double kShareToWarn = 0.01;
// Each stream's past incidents take a search of the store.
constexpr std::size_t kMostStreamsWithPast = 20;

void append(json::value& list, const json::array& more) {
  list.as_array().insert(list.as_array().end(), more.begin(), more.end());
}

const std::string& shown_text(const Finding& finding) {
  return finding.kind == Kind::unusual ? finding.text : finding.title;
}

json::array covered_incidents(Stream& stream, const Mark& mark, const std::vector<StoredIncident>& past,
                              const Answers& answers) {
  std::vector<const Finding*> findings;
  for (const StoredIncident& stored : past) {
    for (const Finding& finding : stored.incident.findings) findings.push_back(&finding);
  }
  const std::vector<bool> decided = stream.covered_by(mark, findings);

  json::array covered;
  auto end = decided.begin();
  for (const StoredIncident& stored : past) {
    const Incident& incident = stored.incident;
    const auto begin = std::exchange(end, end + std::ssize(incident.findings));
    const auto first = std::find(begin, end, true);
    if (first == end) continue;
    json::object entry{{"id", incident.id},
                       {"episode", incident.episode_id()},
                       {"subject", incident.findings[first - begin].subject},
                       {"opened", format_time(incident.opened)},
                       {"state", incident.resolved ? "resolved" : "open"},
                       {"text", shown_text(incident.findings[first - begin])},
                       {"whole", std::find(begin, end, false) == end}};
    if (const Mark* earlier = answers.verdict_on(incident)) entry["verdict"] = name_of(earlier->verdict);
    covered.emplace_back(std::move(entry));
  }
  return covered;
}

json::array conflicting_marks(Stream& stream, const Mark& mark, const json::array& covered) {
  json::array conflicts;
  for (const Mark& earlier : stream.marks()) {
    if (earlier.verdict == mark.verdict || earlier.until) continue;
    std::vector<std::string> shared = overlap(stream, mark, earlier);
    // A mark on a rate from state format 1 names nothing but its incident.
    for (const json::value& incident : covered) {
      if (earlier.texts.empty() && earlier.subjects.empty() && text_at(incident, "id") == earlier.incident)
        shared.push_back(text_at(incident, "text"));
    }
    if (!shared.empty())
      conflicts.emplace_back(to_json(earlier, stream.name())).as_object()["text"] = shared.front();
  }
  return conflicts;
}

std::string warning_for(Verdict verdict, std::size_t conflicts, const Traffic& traffic) {
  const char* things = conflicts == 1 ? "line or incident that was" : "lines or incidents that were";
  if (verdict == Verdict::normal)
    return conflicts == 0 ? ""
                          : fmt::format("This would hide {} {} confirmed as an anomaly.", conflicts, things);
  std::vector<std::string> sentences;
  if (conflicts > 0)
    sentences.push_back(fmt::format("This would alert on {} {} marked as normal.", conflicts, things));
  if (traffic.routine_records >= kRecordsToWarn && traffic.share >= kShareToWarn) {
    sentences.push_back(fmt::format("This would alert on routine lines that are {:.0f}% of the stream.",
                                    100 * traffic.share));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

// What decides the request's findings before it is carried out.
void describe_standing(Stream& stream, const MarkRequest& request, Answer& out) {
  std::vector<Finding> named = request.findings;
  if (request.line) named.push_back(*request.line);
  for (const Finding& finding : named) {
    if (finding.kind == Kind::unusual) set_if_any(out, "always", stream.always_rule(finding.text));
    const std::optional<Mark> mark = stream.mark_in_force(finding);
    json::array& in_force = out["in_force"].as_array();
    if (mark && std::ranges::none_of(
                    in_force, [&](const json::value& known) { return text_at(known, "id") == mark->id; }))
      in_force.emplace_back(to_json(*mark, stream.name()));
  }
}

}  // namespace

std::vector<std::string> overlap(Stream& stream, const Mark& mark, const Mark& earlier) {
  std::vector<Finding> lines;
  std::vector<const Finding*> pointers;
  lines.reserve(earlier.texts.size());
  pointers.reserve(earlier.texts.size());
  for (const std::string& text : earlier.texts)
    pointers.push_back(&lines.emplace_back(Finding{.text = text}));
  const std::vector<bool> decided = stream.covered_by(mark, pointers);
  std::vector<std::string> shared;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (decided[i]) shared.push_back(lines[i].text);
  }
  for (const MarkedSubject& subject : earlier.subjects) {
    if (std::ranges::count(mark.subjects, subject.id, &MarkedSubject::id) != 0)
      shared.push_back(subject.title);
  }
  return shared;
}

Answer preview_of(const Engine& engine, std::span<const MarkRequest> requests) {
  Answer out;
  for (const char* list : {"in_force", "covered", "conflicts", "other_lines", "left_out"})
    out[list].emplace_array();
  const Answers answers(engine);
  Traffic all;
  for (const MarkRequest& request : requests) {
    std::vector<Mark> marks;
    use_stream(engine, request.stream, [&](Stream& stream) { marks = stream.marks(); });
    std::vector<StoredIncident> past;
    if (&request < requests.data() + std::min(requests.size(), kMostStreamsWithPast))
      past = past_incidents(engine, request.stream, marks);
    Traffic traffic;
    use_stream(engine, request.stream, [&](Stream& stream) {
      describe_standing(stream, request, out);
      const json::array covered = covered_incidents(stream, request.mark, past, answers);
      append(out["covered"], covered);
      append(out["conflicts"], conflicting_marks(stream, request.mark, covered));
      traffic = stream.traffic_of(request.mark);
    });
    all = {.patterns = all.patterns + traffic.patterns,
           .records = all.records + traffic.records,
           .routine_records = all.routine_records + traffic.routine_records,
           .last_day = all.last_day + traffic.last_day,
           .share = std::max(all.share, traffic.share)};
    for (const PatternReport& other : traffic.others)
      out["other_lines"].as_array().push_back(
          {{"stream", request.stream}, {"text", other.example}, {"count", other.count}});
    for (const Finding& finding : request.left_out)
      out["left_out"].as_array().push_back({{"subject", finding.subject}, {"text", shown_text(finding)}});
  }
  out["traffic"] = {
      {"patterns", all.patterns}, {"records", all.records}, {"last_day", all.last_day}, {"share", all.share}};
  set_if_any(out, "warning",
             warning_for(requests.front().mark.verdict, out["conflicts"].as_array().size(), all));
  return out;
}

}  // namespace oddline::api
