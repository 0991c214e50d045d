#include <fmt/core.h>

#include "daemon/cli/answer_output.h"
#include "daemon/cli/daemon_client.h"
#include "daemon/cli/render.h"
#include "pipeline/incidents/incident_json.h"

namespace oddline {
namespace {

using enum Column::Form;

std::string deploy_text(const boost::json::value& deploy) {
  const std::string name = cell(deploy, "name");
  const std::string stream = cell(deploy, "stream");
  return fmt::format("{}at {}, for {}", name.empty() ? "" : name + " ", cell(deploy, "time", time),
                     stream.empty() ? "all streams" : stream);
}

void show_episode(const Question& question) {
  const auto episode = DaemonClient(question.daemon).call("GET", "/episodes/" + question.subject);
  if (print_if_json(question, episode)) return;
  fmt::print("{}\n", cell(episode, "headline"));
  if (const std::string why = cell(episode, "why"); !why.empty()) fmt::print("Why this cause: {}\n", why);
  fmt::print("Episode {} is {} and {}. It began at {}, and was last seen at {}.\n", cell(episode, "id"),
             cell(episode, "severity"), state_of(episode), cell(episode, "began", time),
             cell(episode, "last_seen", time));
  if (const std::string verdict = cell(episode, "verdict"); !verdict.empty()) fmt::print("{}\n", verdict);
  if (episode.at("muted").as_bool()) fmt::print("It opened during a mute, and has not been sent.\n");
  for (const boost::json::value& deploy : episode.at("deploys").as_array())
    fmt::print("Deploy {}\n", deploy_text(deploy));
  for (const boost::json::value& member : episode.at("incidents").as_array()) {
    Incident incident = incident_from_tree(member);
    incident.episode = {};  // Its headline stands above.
    fmt::print("\n{}", render(incident));
  }
}

}  // namespace

void show_episodes(const Question& question) {
  if (!question.subject.empty()) return show_episode(question);
  auto answer = DaemonClient(question.daemon).call("GET", "/episodes", question.parameters);
  if (print_if_json(question, answer)) return;
  for (boost::json::value& episode : answer.at("episodes").as_array())
    episode.at("state") = state_of(episode);
  if (answer.at("episodes").as_array().empty()) {
    fmt::print("No episode matches.\n");
  } else {
    print_table({{"ID", "id"},
                 {"BEGAN", "began", time},
                 {"SEVERITY", "severity"},
                 {"STATE", "state"},
                 {"HEADLINE", "headline"}},
                answer.at("episodes"));
  }
  if (const std::string next = cell(answer, "next", count); !next.empty())
    fmt::print("For older ones, add --before {}\n", next);
}

void mark_deploy(const Question& question) {
  const DaemonClient daemon(question.daemon);
  http::Fields parameters = question.parameters;
  if (const std::string id = parameters.extract("remove").mapped(); !id.empty()) {
    const auto answer = daemon.call("DELETE", "/deploys/" + id);
    if (!print_if_json(question, answer))
      fmt::print("Removed the deploy {}\n", deploy_text(answer.at("deploy")));
    return;
  }
  if (parameters["list"].empty()) {
    parameters["name"] = question.subject == "-" ? "-" : line_from(question.subject);
    const auto answer = daemon.call("POST", "/deploys", parameters);
    if (!print_if_json(question, answer))
      fmt::print("Marked the deploy {}\n", deploy_text(answer.at("deploy")));
    return;
  }
  if (!question.subject.empty() || !parameters["at"].empty() || !parameters["stream"].empty())
    throw std::runtime_error("--list takes no NAME, --stream or --at");
  const auto answer = daemon.call("GET", "/deploys");
  if (print_if_json(question, answer)) return;
  if (answer.at("deploys").as_array().empty()) return fmt::print("No deploy has been marked.\n");
  print_table({{"ID", "id"}, {"TIME", "time", time}, {"STREAM", "stream"}, {"NAME", "name"}},
              answer.at("deploys"));
}

}  // namespace oddline
