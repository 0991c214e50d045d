#include <fmt/core.h>

#include "daemon/cli/answer_output.h"
#include "daemon/cli/daemon_client.h"

namespace oddline {
namespace {

using enum Column::Form;

void print_marks(boost::json::value marks) {
  for (boost::json::value& mark : marks.as_array()) {
    if (mark.at("texts").as_array().empty()) continue;
    boost::json::value text = mark.at("texts").at(0);
    mark.as_object()["text"] = std::move(text);
  }
  print_table({{"MARK", "id"},
               {"MADE", "made", time},
               {"STREAM", "stream"},
               {"VERDICT", "verdict"},
               {"INCIDENT", "incident"},
               {"TEXT", "text"}},
              marks);
}

void list_marks(const Question& question) {
  const auto answer =
      DaemonClient(question.daemon).call("GET", "/marks", {{"stream", question.parameters.at("stream")}});
  if (print_if_json(question, answer)) return;
  if (answer.at("marks").as_array().empty()) return fmt::print("There are no marks.\n");
  print_marks(answer.at("marks"));
}

void undo_mark(const Question& question) {
  const std::string& id = question.parameters.at("verdict");
  if (id.empty()) throw std::runtime_error("name the mark to undo; `oddline mark list` shows them");
  if (!question.parameters.at("dry_run").empty()) throw std::runtime_error("undo has no --dry-run");
  const auto answer = DaemonClient(question.daemon).call("DELETE", "/marks/" + id);
  if (!print_if_json(question, answer)) fmt::print("Undid mark {}\n", cell(answer.at("mark"), "id"));
}

void print_outcome(boost::json::value answer) {
  const boost::json::value& mark = answer.at("mark");
  const bool normal = mark.at("verdict") == "normal";
  const bool dry_run = answer.at("dry_run").as_bool();
  if (mark.at("texts").as_array().empty()) {
    return fmt::print("This incident is about a rate, not a line, so {} and changes no score.\n",
                      dry_run ? "the answer would only be recorded"
                              : "mark " + cell(mark, "id") + " only records the answer");
  }
  if (dry_run) {
    fmt::print("Nothing is changed. Lines of this kind would {} in stream {}.\n",
               normal ? "stay quiet" : "always alert", cell(mark, "stream"));
  } else {
    fmt::print("Lines of this kind now {} in stream {}. To take it back: oddline mark undo {}\n",
               normal ? "stay quiet" : "always alert", cell(mark, "stream"), cell(mark, "id"));
  }

  boost::json::array& covered = answer.at("covered").as_array();
  if (covered.empty()) {
    fmt::print("No stored incident holds such a line.\n");
  } else {
    for (boost::json::value& incident : covered) {
      const bool whole = incident.at("whole").as_bool();
      incident.as_object()["share"] = whole ? "all" : "some";
    }
    fmt::print("\nStored incidents that hold such a line:\n");
    print_table({{"ID", "id"},
                 {"OPENED", "opened", time},
                 {"LINES", "share"},
                 {"MARKED", "verdict"},
                 {"TEXT", "text"}},
                answer.at("covered"));
  }
  if (answer.as_object().contains("warning")) {
    fmt::print("\nWarning: {}\n", cell(answer, "warning"));
    print_marks(answer.at("conflicts"));
  }
}

}  // namespace

void mark(const Question& question) {
  const std::string& subject = question.subject;
  http::Fields parameters = question.parameters;
  // A single word is no line unless the user says so: it is more likely a mistyped id.
  const bool is_line = !parameters.extract("line").mapped().empty() || subject == "-" ||
                       subject.find_first_of(" \t{") != std::string::npos;
  if (is_line) {
    parameters["text"] = line_from(subject);
  } else if (subject == "list") {
    return list_marks(question);
  } else if (subject == "undo") {
    return undo_mark(question);
  } else {
    parameters["incident"] = subject;
  }
  const auto answer = DaemonClient(question.daemon).call("POST", "/marks", parameters);
  if (!print_if_json(question, answer)) print_outcome(answer);
}

void mute(const Question& question) {
  const bool off = question.subject == "off";
  http::Fields parameters = question.parameters;
  parameters["duration"] = off ? "0s" : question.subject;
  const auto answer = DaemonClient(question.daemon).call("POST", "/mute", parameters);
  if (print_if_json(question, answer)) return;
  const std::string streams =
      parameters["stream"].empty() ? "Every stream" : "Stream " + parameters["stream"];
  if (off) return fmt::print("{} sends its new incidents again.\n", streams);
  fmt::print("{} is muted until {}. New incidents are stored, but not sent.\n", streams,
             cell(answer, "until", time));
}

}  // namespace oddline
