#include <fmt/core.h>

#include <charconv>

#include "daemon/api/report_json.h"
#include "daemon/cli/answer_output.h"
#include "daemon/cli/csv.h"
#include "daemon/cli/daemon_client.h"
#include "daemon/cli/model_queries.h"
#include "daemon/cli/render.h"
#include "pipeline/incidents/began.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

using enum Column::Form;

constexpr std::size_t kAllTerms = 1'000'000;

http::Fields with_line(const Question& question) {
  http::Fields parameters = question.parameters;
  parameters["text"] = line_from(question.subject);
  return parameters;
}

std::size_t limit_of(const Question& question, std::size_t fallback) {
  const std::string& digits = question.parameters.at("limit");
  if (digits.empty()) return fallback;
  std::size_t limit = 0;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, limit).ptr != end || limit == 0) {
    throw std::runtime_error("limit: expected a whole number from 1");
  }
  return limit;
}

// With the ids that `mark` and `mute` take.
void print_findings(const boost::json::value& incident) {
  boost::json::array findings = incident.at("others").as_array();
  findings.insert(findings.begin(), incident);
  for (boost::json::value& finding : findings) {
    boost::json::object& members = finding.as_object();
    if (members.contains("in_force")) {
      const boost::json::value mark = finding.at("in_force");
      members["standing"] = fmt::format("{} ({})", standing_of(mark), cell(mark, "id"));
    }
  }
  print_table(
      {{"FINDING", "subject"}, {"KIND", "pattern_kind"}, {"MARK IN FORCE", "standing"}, {"TITLE", "title"}},
      findings);
}

void show_incident(const Question& question) {
  const auto answer = DaemonClient(question.daemon).call("GET", "/incidents/" + question.subject);
  if (print_if_json(question, answer)) return;
  fmt::print("{}", render(incident_from_tree(answer), wants_colour(), Context::shown));
  fmt::print("It is {}, and was last seen at {}.\n", cell(answer, "state"), cell(answer, "last_seen", time));
  if (answer.at("muted").as_bool()) fmt::print("It opened during a mute, and has not been sent.\n");
  if (answer.as_object().contains("mark")) {
    fmt::print("Marked {} by mark {}\n", cell(answer, "verdict"), cell(answer, "mark"));
  }
  print_findings(answer);
}

void show_near_misses(const Question& question) {
  const auto answer = DaemonClient(question.daemon).call("GET", "/near-misses", question.parameters);
  if (print_if_json(question, answer)) return;
  if (answer.at("near_misses").as_array().empty())
    return fmt::print(
        "No series came halfway to its bar within five minutes of that time without being a finding.\n");
  print_table({{"OF ITS BAR", "excess", decimal},
               {"SINCE", "since", time},
               {"STREAM", "stream"},
               {"KIND", "kind"},
               {"WITHHELD BECAUSE", "withheld"},
               {"WHAT", "title"}},
              answer.at("near_misses"));
}

void print_terms_csv(const boost::json::value& terms) {
  fmt::print("term,frequency,idf,learned,first_seen\n");
  for (const boost::json::value& term : terms.as_array()) {
    fmt::print("{},{},{},{},{}\n", csv_text(api::text_at(term, "term")),
               term.at("frequency").to_number<double>(), term.at("idf").to_number<double>(),
               term.at("learned").to_number<double>(), api::text_at(term, "first_seen"));
  }
}

}  // namespace

void show_incidents(const Question& question) {
  if (!question.subject.empty()) return show_incident(question);
  http::Fields parameters = question.parameters;
  parameters["count"] = "true";
  auto answer = DaemonClient(question.daemon).call("GET", "/incidents", parameters);
  if (print_if_json(question, answer)) return;
  if (answer.at("incidents").as_array().empty()) {
    return fmt::print("{}\n",
                      answer.at("stored") == 0 ? "There has been no incident." : "No incident matches.");
  }
  for (boost::json::value& incident : answer.at("incidents").as_array()) {
    const Incident whole = incident_from_tree(incident);
    incident.as_object()["began"] = format_time(began_of(whole));
    if (whole.lead().kind != Kind::unusual) incident.at("text") = whole.lead().title;
    incident.at("state") = state_of(incident);
  }
  print_table({{"ID", "id"},
               {"BEGAN", "began", time},
               {"STREAM", "stream"},
               {"KIND", "kind"},
               {"SEVERITY", "severity"},
               {"STATE", "state"},
               {"COUNT", "count", count},
               {"TEXT", "text"}},
              answer.at("incidents"));
  if (const std::string next = cell(answer, "next", count); !next.empty()) {
    fmt::print("{} match. For older ones, add --before {}\n", cell(answer, "matching", count), next);
  }
}

void explain(const Question& question) {
  if (question.subject.empty() == question.parameters.at("at").empty())
    throw std::runtime_error("give either a LINE or --at TIME");
  if (question.subject.empty()) return show_near_misses(question);
  http::Fields parameters = with_line(question);
  parameters.erase("at");
  const auto answer = DaemonClient(question.daemon).call("POST", "/explain", parameters);
  if (!print_if_json(question, answer)) fmt::print("{}", render(api::explanation_from_json(answer)));
}

void show_patterns(const Question& question) {
  auto answer = DaemonClient(question.daemon).call("GET", "/patterns", question.parameters);
  if (print_if_json(question, answer)) return;
  for (const boost::json::value& note : answer.at("notes").as_array())
    fmt::print(stderr, "{}\n", printable(note.as_string()));
  if (answer.at("patterns").as_array().empty()) return fmt::print("No pattern matches.\n");
  for (boost::json::value& pattern : answer.at("patterns").as_array()) {
    if (const boost::json::value* mark = pattern.as_object().if_contains("in_force"))
      pattern.as_object().emplace("standing", standing_of(*mark));
  }
  print_table({{"COUNT", "count", count},
               {"FIRST SEEN", "first_seen", time},
               {"LAST SEEN", "last_seen", time},
               {"ID", "id"},
               {"STREAM", "stream"},
               {"MARKED", "standing"},
               {"PATTERN", "pattern"}},
              answer.at("patterns"));
}

void show_terms(const Question& question) {
  const std::size_t limit = limit_of(question, question.csv ? kAllTerms : 100);
  if (!question.model.empty()) {
    print_model_terms(question.model, limit, question.json, question.csv);
    return;
  }
  http::Fields parameters = question.parameters;
  parameters["limit"] = std::to_string(limit);
  const auto answer = DaemonClient(question.daemon).call("GET", "/terms", parameters);
  if (print_if_json(question, answer)) return;
  if (question.csv) return print_terms_csv(answer.at("terms"));
  if (answer.at("terms").as_array().empty()) return fmt::print("The stream has no terms yet.\n");
  print_table({{"FREQUENCY", "frequency", count},
               {"IDF", "idf", decimal},
               {"LEARNED", "learned", decimal},
               {"FIRST SEEN", "first_seen", time},
               {"TERM", "term"}},
              answer.at("terms"));
}

void show_similar(const Question& question) {
  if (!question.model.empty()) {
    print_model_similar(question.model, line_from(question.subject), limit_of(question, 5), question.json);
    return;
  }
  const DaemonClient daemon(question.daemon);
  const auto answer = looks_like_id(question.subject)
                          ? daemon.call("GET", "/incidents/" + question.subject + "/similar",
                                        {{"limit", question.parameters.at("limit")}})
                          : daemon.call("POST", "/similar", with_line(question));
  if (print_if_json(question, answer)) return;
  if (answer.at("patterns").as_array().empty()) {
    fmt::print("No known pattern resembles it.\n");
  } else {
    print_table({{"COSINE", "similarity", decimal}, {"COUNT", "count", count}, {"KNOWN PATTERN", "pattern"}},
                answer.at("patterns"));
  }
  if (answer.at("incidents").as_array().empty()) return fmt::print("No past incident resembles it.\n");
  fmt::print("\n");
  print_table({{"COSINE", "similarity", decimal},
               {"INCIDENT", "id"},
               {"OPENED", "opened", time},
               {"MARKED", "verdict"},
               {"TEXT", "text"}},
              answer.at("incidents"));
}

}  // namespace oddline
