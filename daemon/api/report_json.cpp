#include "daemon/api/report_json.h"

#include <fmt/format.h>

#include <algorithm>
#include "pipeline/incidents/incident_json.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

json::object explained_term_json(const ExplainedTerm& term) {
  json::object out = to_json(term);
  out["contribution"] = term.contribution;
  out["value"] = term.value;
  out["novelty"] = term.novelty;
  out["prior"] = term.prior;
  if (term.end > term.begin) out["span"] = json::array{term.begin, term.end};
  return out;
}

double number_at(const json::value& object, std::string_view key) {
  return object.at(key).to_number<double>();
}

ExplainedTerm explained_term_from_json(const json::value& in) {
  ExplainedTerm term{{.term = text_at(in, "term"),
                      .frequency = number_at(in, "frequency"),
                      .idf = number_at(in, "idf"),
                      .learned = number_at(in, "learned")}};
  term.value = number_at(in, "value");
  term.novelty = number_at(in, "novelty");
  term.prior = number_at(in, "prior");
  term.contribution = number_at(in, "contribution");
  if (const json::value* span = in.as_object().if_contains("span")) {
    term.begin = span->at(0).to_number<std::size_t>();
    term.end = span->at(1).to_number<std::size_t>();
  }
  return term;
}

json::object meaning_json(const MeaningEvidence& meaning) {
  json::array terms;
  for (const TermContribution& term : meaning.terms)
    terms.push_back({{"term", term.term}, {"contribution", term.contribution}});
  return {{"sense", meaning.sense},
          {"score", meaning.score},
          {"bias", meaning.bias},
          {"terms", terms},
          {"rest", meaning.rest}};
}

MeaningEvidence meaning_from_json(const json::value& in) {
  MeaningEvidence meaning{
      text_at(in, "sense"), number_at(in, "score"), number_at(in, "bias"), {}, number_at(in, "rest")};
  for (const json::value& term : in.at("terms").as_array())
    meaning.terms.push_back({text_at(term, "term"), number_at(term, "contribution")});
  return meaning;
}

// How long its lines may go on, if there is a limit.
std::string reach_of(const Mark& mark) {
  const bool is_limited = std::ranges::any_of(mark.sizes, &MarkedSize::steps);
  if (!is_limited) return "";
  if (mark.sizes.size() > 1) return ", unless there are many more of them";
  return fmt::format(", unless they go on for more than {}{}",
                     format_duration(mark.sizes.front().steps * MarkedSize::kStep),
                     mark.sizes.front().running != Time{} ? " another time" : "");
}

std::string effect_of(const Mark& mark) {
  const bool is_normal = mark.verdict == Verdict::normal;
  if (!mark.episode.empty() && mark.texts.size() + mark.subjects.size() > 1) {
    return mark.until  ? "The findings of this episode are muted. Anything else still alerts."
           : is_normal ? "The findings of this episode stop alerting. Anything else, or much more of the "
                         "same, still does."
                       : "The findings of this episode alert as critical.";
  }
  std::vector<std::string> sentences;
  if (const std::size_t count = mark.texts.size(); count > 0) {
    sentences.push_back(fmt::format(
        "{} {}{}.", count == 1 ? "Lines like this" : fmt::format("Lines of these {} kinds", count),
        mark.until  ? "are muted"
        : is_normal ? "stop alerting"
                    : "always alert",
        reach_of(mark)));
  }
  for (const MarkedSubject& subject : mark.subjects) {
    const char* noun = mark.findings.empty() ? "This value" : "This finding";
    const bool is_alone = mark.texts.empty() && mark.subjects.size() == 1;
    sentences.push_back(fmt::format("{} {}{}{}.", is_alone ? noun : "“" + subject.title + "”",
                                    mark.until  ? "is muted"
                                    : is_normal ? "stops alerting"
                                                : "alerts as critical",
                                    subject.reach.empty() ? "" : " ", subject.reach));
  }
  return sentences.empty() ? "The answer is only recorded; alerts stay as they are."
                           : fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

std::string_view name_of(Verdict verdict) { return verdict == Verdict::normal ? "normal" : "anomaly"; }

void set_if_any(json::object& out, std::string_view key, const std::string& text) {
  if (!text.empty()) out[key] = text;
}

void set_if_any(json::object& out, std::string_view key, std::optional<Time> time) {
  if (time) out[key] = format_time(*time);
}

std::string text_at(const json::value& object, std::string_view key) {
  const json::value* text = object.as_object().if_contains(key);
  return text != nullptr ? std::string(text->as_string()) : "";
}

json::object to_json(const Incident& incident) { return to_json_tree(incident); }

json::object to_json(const Deploy& deploy) {
  json::object out{{"id", deploy.id()}, {"time", format_time(deploy.time)}};
  set_if_any(out, "name", deploy.name);
  set_if_any(out, "stream", deploy.stream);
  return out;
}

json::object to_json(const Activity& activity) {
  return {{"start", format_time(activity.start)},
          {"step_seconds", std::chrono::floor<std::chrono::seconds>(activity.step).count()},
          {"counts", json::array(activity.counts.begin(), activity.counts.end())}};
}

json::object to_json(const TermReport& term) {
  json::object out{
      {"term", term.term}, {"frequency", term.frequency}, {"idf", term.idf}, {"learned", term.learned}};
  set_if_any(out, "first_seen", term.first_seen);
  return out;
}

json::object to_json(const Explanation& explanation) {
  json::object out{{"text", explanation.text},    {"pattern", explanation.pattern},
                   {"score", explanation.score},  {"threshold", explanation.threshold},
                   {"bias", explanation.bias},    {"anomalous", explanation.anomalous},
                   {"reason", explanation.reason}};
  out["stream"] = explanation.stream;
  out["watched"] = json::array(explanation.watched.begin(), explanation.watched.end());
  set_if_any(out, "severity", explanation.severity);
  set_if_any(out, "verdict", explanation.verdict);
  if (!explanation.meaning.sense.empty()) out["meaning"] = meaning_json(explanation.meaning);
  set_if_any(out, "level", explanation.level);
  set_if_any(out, "label", explanation.label);
  set_if_any(out, "nearest_routine", explanation.nearest_routine);
  json::array& terms = out["terms"].emplace_array();
  for (const ExplainedTerm& term : explanation.terms) terms.emplace_back(explained_term_json(term));
  return out;
}

Explanation explanation_from_json(const json::value& object) {
  Explanation explanation{.text = text_at(object, "text"),
                          .pattern = text_at(object, "pattern"),
                          .level = text_at(object, "level"),
                          .label = text_at(object, "label"),
                          .score = number_at(object, "score"),
                          .threshold = number_at(object, "threshold"),
                          .bias = number_at(object, "bias"),
                          .severity = text_at(object, "severity"),
                          .anomalous = object.at("anomalous").as_bool(),
                          .reason = text_at(object, "reason"),
                          .nearest_routine = text_at(object, "nearest_routine"),
                          .stream = text_at(object, "stream")};
  explanation.verdict = text_at(object, "verdict");
  if (const json::value* meaning = object.as_object().if_contains("meaning"))
    explanation.meaning = meaning_from_json(*meaning);
  for (const json::value& sentence : object.at("watched").as_array())
    explanation.watched.emplace_back(sentence.as_string());
  for (const json::value& term : object.at("terms").as_array()) {
    explanation.terms.push_back(explained_term_from_json(term));
  }
  return explanation;
}

json::object to_json(const PatternReport& pattern) {
  json::object out{{"id", pattern.id},
                   {"pattern", pattern.pattern},
                   {"example", pattern.example},
                   {"count", pattern.count},
                   {"routine", pattern.routine},
                   {"first_seen", format_time(pattern.first_seen)},
                   {"last_seen", format_time(pattern.last_seen)},
                   {"trend", to_json(pattern.trend)}};
  set_if_any(out, "level", pattern.level);
  return out;
}

json::object to_json(const Mark& mark, const std::string& stream) {
  json::object out;
  set_if_any(out, "id", mark.id);
  out["stream"] = stream;
  out["verdict"] = name_of(mark.verdict);
  set_if_any(out, "incident", mark.incident);
  set_if_any(out, "episode", mark.episode);
  out["findings"] = json::array(mark.findings.begin(), mark.findings.end());
  out["texts"] = json::array(mark.texts.begin(), mark.texts.end());
  json::array& subjects = out["subjects"].emplace_array();
  for (const MarkedSubject& subject : mark.subjects)
    subjects.push_back({{"id", subject.id}, {"title", subject.title}});
  out["effect"] = effect_of(mark);
  out["made"] = format_time(mark.made);
  set_if_any(out, "until", mark.until);
  return out;
}

}  // namespace oddline::api
