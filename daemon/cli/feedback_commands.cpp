#include <fmt/core.h>

#include "daemon/cli/answer_output.h"
#include "daemon/cli/daemon_client.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

using enum Column::Form;

std::string streams_of(const boost::json::value& mark) {
  const boost::json::value* streams = mark.as_object().if_contains("streams");
  const std::size_t count = streams != nullptr ? streams->as_array().size() : 1;
  return cell(mark, "stream") + (count > 1 ? fmt::format(" and {} more", count - 1) : "");
}

// An episode has the id of its first incident.
bool names_episode(const DaemonClient& daemon, const std::string& id) {
  if (!looks_like_id(id)) return false;
  const auto incident = daemon.call("GET", "/incidents/" + id);
  return incident.at("episode") == incident.at("id") && incident.at("severity") != "info";
}

// A conflict comes with the very line that is contradicted.
void print_marks(boost::json::value marks) {
  for (boost::json::value& mark : marks.as_array()) {
    boost::json::object& members = mark.as_object();
    const boost::json::array texts = mark.at("texts").as_array();
    const boost::json::array subjects = mark.at("subjects").as_array();
    if (!texts.empty()) members.emplace("text", texts.front());
    if (!subjects.empty()) members.emplace("text", subjects.front().at("title"));
    members["verdict"] = standing_of(mark);
    members["stream"] = streams_of(mark);
  }
  print_table({{"MARK", "id"},
               {"MADE", "made", time},
               {"STREAM", "stream"},
               {"VERDICT", "verdict"},
               {"EPISODE", "episode"},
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

void print_reach(const boost::json::value& answer) {
  const boost::json::value& mark = answer.at("mark");
  for (const boost::json::value& text : mark.at("texts").as_array())
    fmt::print("  {}\n", abridged(printable(text.as_string())));
  for (const boost::json::value& subject : mark.at("subjects").as_array())
    fmt::print("  {}\n", cell(subject, "title"));
  fmt::print("{}\n", cell(mark, "effect"));
  if (mark.as_object().contains("until")) {
    fmt::print("The mute ends at {}.\n", cell(mark, "until", time));
  } else if (mark.at("verdict") == "normal" && answer.as_object().contains("always")) {
    fmt::print(
        "But the always rule {} still makes such a line alert. Change the configuration, or mute it.\n",
        cell(answer, "always"));
  }
  const boost::json::value& traffic = answer.at("traffic");
  if (!mark.at("texts").as_array().empty()) {
    fmt::print("It matches {} of the stream's records so far ({:.3g}%), {} in the last day.\n",
               cell(traffic, "records", count), 100 * traffic.at("share").to_number<double>(),
               cell(traffic, "last_day", count));
  }
}

void print_outcome(boost::json::value answer) {
  const boost::json::value& mark = answer.at("mark");
  const bool dry_run = answer.at("dry_run").as_bool();
  fmt::print("{} stream {}:\n", dry_run ? "Nothing is changed. This is what it would do in" : "In",
             streams_of(mark));
  print_reach(answer);
  if (!dry_run) fmt::print("To take it back: oddline mark undo {}\n", cell(mark, "id"));
  if (!answer.at("other_lines").as_array().empty()) {
    fmt::print("\nOther lines that it covers:\n");
    print_table({{"COUNT", "count", count}, {"TEXT", "text"}}, answer.at("other_lines"));
  }
  if (!answer.at("left_out").as_array().empty()) {
    fmt::print("\nLeft out, because they have only just joined. To include one, name it with --finding:\n");
    print_table({{"FINDING", "subject"}, {"TEXT", "text"}}, answer.at("left_out"));
  }
  if (!answer.at("in_force").as_array().empty()) {
    fmt::print("\nEarlier marks that cover it:\n");
    print_marks(answer.at("in_force"));
  }

  boost::json::array& covered = answer.at("covered").as_array();
  if (covered.empty()) {
    fmt::print("It covers no stored incident.\n");
  } else {
    for (boost::json::value& incident : covered) {
      const bool whole = incident.at("whole").as_bool();
      incident.as_object()["share"] = whole ? "all" : "some";
    }
    fmt::print("\nStored incidents that it covers:\n");
    print_table({{"ID", "id"},
                 {"OPENED", "opened", time},
                 {"FINDINGS", "share"},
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
  const bool is_part = !parameters.extract("is_incident").mapped().empty() ||
                       !parameters["findings"].empty() || parameters["verdict"] != "normal";
  if (!parameters.extract("is_pattern").mapped().empty()) {
    parameters["pattern"] = subject;
  } else if (is_line) {
    parameters["text"] = line_from(subject);
  } else if (subject == "list") {
    return list_marks(question);
  } else if (subject == "undo") {
    return undo_mark(question);
  } else {
    parameters[!is_part && names_episode(DaemonClient(question.daemon), subject) ? "episode" : "incident"] =
        subject;
  }
  const auto answer = DaemonClient(question.daemon).call("POST", "/marks", parameters);
  if (!print_if_json(question, answer)) print_outcome(answer);
}

void mute(const Question& question) {
  const bool off = question.subject == "off";
  http::Fields parameters = question.parameters;
  parameters["duration"] = off ? "0s" : question.subject;
  parameters["text"] = line_from(parameters["text"]);
  const auto answer = DaemonClient(question.daemon).call("POST", "/mute", parameters);
  if (print_if_json(question, answer)) return;
  if (answer.as_object().contains("mark")) {
    if (answer.at("mark").as_object().contains("id") || answer.at("dry_run").as_bool())
      return print_outcome(answer);
    if (answer.at("ended").as_array().empty()) return fmt::print("That has no mute of its own.\n");
    fmt::print("These mutes have ended:\n");
    return print_marks(answer.at("ended"));
  }
  const std::string streams =
      parameters["stream"].empty() ? "Every stream" : "Stream " + parameters["stream"];
  if (off) return fmt::print("{} sends its new incidents again.\n", streams);
  fmt::print("{} is muted until {}. New incidents are stored, but not sent.\n", streams,
             cell(answer, "until", time));
}

}  // namespace oddline
