#include <CLI/CLI.hpp>

#include "config/config.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/daemon_commands.h"

namespace oddline {
namespace {

// Declares a command that asks the daemon.
class QuestionCommand {
 public:
  QuestionCommand(CLI::App& app, Action& action, const char* name, const char* help,
                  void (*ask)(const Question&))
      : command_(app.add_subcommand(name, help)) {
    command_->add_option("-c,--config", question_->daemon.config, "Ask the daemon with this configuration")
        ->type_name("FILE");
    command_
        ->add_option("--state-dir", question_->daemon.state_dir, "Ask the daemon with this state directory")
        ->type_name("DIR")
        ->excludes("--config");
    command_->callback([question = question_, ask, &action] {
      action = [question, ask] {
        ask(*question);
        if (std::fflush(stdout) != 0)
          throw std::system_error(errno, std::generic_category(), "cannot write the output");
        return 0;
      };
    });
  }

  QuestionCommand& argument(const char* name, const char* help, bool required = true) {
    command_->add_option(name, question_->subject, help)->type_name("")->required(required);
    return *this;
  }

  QuestionCommand& option(const char* flag, const char* parameter, const char* type, const char* help) {
    command_->add_option(flag, question_->parameters[parameter], help)->type_name(type);
    return *this;
  }

  QuestionCommand& flag(const char* flag, const char* parameter, const char* help) {
    command_->add_flag_callback(flag, [&value = question_->parameters[parameter]] { value = "true"; }, help);
    return *this;
  }

  QuestionCommand& stream(const char* help = "The stream; needed if there are several") {
    return option("-s,--stream", "stream", "NAME", help);
  }

  QuestionCommand& limit(const char* help) { return option("-n,--limit", "limit", "N", help); }

  QuestionCommand& json() {
    command_->add_flag("--json", question_->json, "Print JSON");
    return *this;
  }

  QuestionCommand& csv() {
    command_->add_flag("--csv", question_->csv, "Print CSV")->excludes("--json");
    return *this;
  }

  QuestionCommand& model() {
    command_->add_option("--model", question_->model, "Ask this trained model instead of the daemon")
        ->type_name("FILE")
        ->excludes("--config", "--state-dir", "--stream");
    return *this;
  }

  void examples(const std::string& text) { command_->footer("Examples:\n" + text); }

 private:
  std::shared_ptr<Question> question_ = std::make_shared<Question>();
  CLI::App* command_;
};

void add_run(CLI::App& app, Action& action) {
  auto options = std::make_shared<RunOptions>();
  CLI::App* run = app.add_subcommand("run", "Run the daemon, from a configuration file or from flags alone");
  CLI::Option* config =
      run->add_option("-c,--config", options->config, "The configuration file")->type_name("FILE");
  const auto add = [&](const char* flag, auto& target, const char* type, const char* help) {
    return run->add_option(flag, target, help)->type_name(type)->excludes(config);
  };
  add("FILE", options->files, "", "Files or quoted globs to follow; - for standard input");
  add("--tcp", options->tcp, "ADDRESS", "Take plain lines over TCP, such as 127.0.0.1:5140");
  add("--udp", options->udp, "ADDRESS", "Take plain lines over UDP");
  add("--syslog", options->syslog, "ADDRESS", "Take syslog over TCP and UDP");
  run->add_flag("--journal", options->journal, "Follow the systemd journal")->excludes(config);
  add("--stream", options->stream, "NAME", "One stream for all of these; by default each has its own");
  add("--alerts", options->alerts_file, "FILE", "Append alerts to this file instead of printing them");
  add("--alertmanager", options->alertmanagers, "URL", "Also send alerts there")->allow_extra_args(false);
  add("--http", options->http, "ADDRESS", "For metrics and the API; by default 127.0.0.1:9514");
  add("--state-dir", options->state_dir, "DIR", "By default ~/.local/state/oddline");
  run->footer(
      "Examples:\n  oddline run '/var/log/app/*.log'\n  oddline run --config /etc/oddline/oddline.yaml");
  run->callback([options, &action] {
    action = [options] {
      run_daemon(*options);
      return 0;
    };
  });
}

void add_check_config(CLI::App& app, Action& action) {
  auto path = std::make_shared<std::string>(kDefaultConfigPath);
  CLI::App* check = app.add_subcommand("check-config", "Check a configuration file without running it");
  check->add_option("FILE,-c,--config", *path, "The configuration file")
      ->type_name("FILE")
      ->capture_default_str();
  check->callback([path, &action] {
    action = [path] {
      check_config(*path);
      return 0;
    };
  });
}

void add_episodes(CLI::App& app, Action& action) {
  QuestionCommand(app, action, "episodes", "List what has gone wrong, event by event, or show one",
                  show_episodes)
      .argument("ID", "The episode to show, or one of its incidents; the first digits do", /*required=*/false)
      .stream("Only those with an incident in this stream")
      .option("--state", "state", "STATE", "Only open or resolved")
      .option("--severity", "severity", "SEVERITY", "Only the pages (critical) or the tickets (warning)")
      .option("--since", "since", "TIME", "Only since then: an age such as 2h, or 2026-03-04 09:00")
      .option("--until", "until", "TIME", "Only until then")
      .option("-q,--search", "q", "TEXT", "Only with all of these words, in any of its incidents")
      .limit("At most this many, the newest (default 20)")
      .option("--before", "before", "N", "Carry on where the last list ended")
      .json();
  QuestionCommand(app, action, "deploy", "Mark a release on the charts and in the episode that follows",
                  mark_deploy)
      .argument("NAME", "What was released, such as a version", /*required=*/false)
      .stream("Only for this stream and those split from it")
      .option("--at", "at", "TIME", "When, if not now: an age such as 5m, or 2026-03-04 09:00")
      .flag("--list", "list", "List the deploys instead")
      .option("--remove", "remove", "ID", "Remove the deploy with this id from the list instead")
      .json()
      .examples("  oddline deploy 'checkout 2.4.1'\n  oddline deploy v7 --stream app --at 5m");
}

void add_inspection(CLI::App& app, Action& action) {
  const char* line_help = "A log line; - reads it from standard input";
  QuestionCommand(app, action, "incidents", "List the stored incidents, or show one", show_incidents)
      .argument("ID", "The incident to show; its first digits do", /*required=*/false)
      .stream("Only this stream and those split from it")
      .option("--kind", "kind", "KIND", "Only this kind, such as unusual or surge")
      .option("--state", "state", "STATE", "Only open or resolved")
      .option("--since", "since", "TIME", "Only since then: an age such as 2h, or 2026-03-04 09:00")
      .option("--until", "until", "TIME", "Only until then")
      .option("-q,--search", "q", "TEXT", "Only with all of these words, in any order")
      .limit("At most this many, the newest (default 100)")
      .option("--before", "before", "N", "Carry on where the last list ended")
      .json();
  QuestionCommand(app, action, "explain", "Show how a line would be scored, without learning it", explain)
      .argument("LINE", line_help, false)
      .option("--at", "at", "TIME", "Instead of a line: what came nearest to a finding then, such as 2h")
      .stream()
      .json();
  QuestionCommand(app, action, "patterns", "List what a stream usually says", show_patterns)
      .stream("Only this stream and those split from it")
      .option("--new-since", "new_since", "TIME", "Only those first seen since then, such as 30m")
      .option("-q,--search", "q", "TEXT", "Only with all of these words, in any order")
      .limit("At most this many, the commonest (default 200)")
      .json();
  QuestionCommand(app, action, "terms", "List the frequencies and weights of a stream or a model", show_terms)
      .stream()
      .model()
      .limit("At most this many (default 100; with --csv, all)")
      .json()
      .csv();
  QuestionCommand(app, action, "similar", "Find the known patterns and past incidents nearest to a line",
                  show_similar)
      .argument("LINE", "A log line, - for standard input, or an incident's id")
      .stream()
      .model()
      .limit("At most this many of each (default 5)")
      .json();
}

void add_feedback(CLI::App& app, Action& action) {
  QuestionCommand(app, action, "mark",
                  "Answer an episode, an incident or a line with normal or anomaly; list or undo marks", mark)
      .argument("WHAT",
                "An episode's or an incident's id, a quoted log line, - for standard input, list, or undo")
      .option("VERDICT", "verdict", "", "normal or anomaly; after undo, the mark's id")
      .flag("--line", "line", "Take WHAT as a log line, even if it is a single word")
      .flag("--incident", "is_incident", "Take WHAT as one incident, even if its episode has the same id")
      .flag("--pattern", "is_pattern", "Take WHAT as the id of a pattern")
      .option("--finding", "findings", "IDS", "Only these of the incident's findings, with commas between")
      .flag("--dry-run", "dry_run", "Only show what it would cover")
      .stream("The stream of a line, or of the marks to list")
      .json()
      .examples(
          "  oddline mark 5c1f0e9a normal --dry-run\n"
          "  oddline mark 5c1f0e9a normal --finding 9d2e\n"
          "  oddline mark 'replica lag is 40 s' anomaly --stream db\n"
          "  oddline mark list\n"
          "  oddline mark undo 7be1a0c45d9f3e22");
  QuestionCommand(app, action, "mute",
                  "Quiet an episode, a finding, a kind of line or whole streams for a while", mute)
      .argument("DURATION", "Such as 30m or 2h; off ends the mute")
      .option("--episode", "episode", "ID", "Only this episode's findings")
      .option("--incident", "incident", "ID", "Only this incident's findings")
      .option("--finding", "findings", "IDS", "Only these of them, with commas between")
      .option("--pattern", "pattern", "ID", "Only the lines of this pattern")
      .option("--line", "text", "LINE", "Only lines like this one; - reads it from standard input")
      .flag("--dry-run", "dry_run", "With one of those, only show what it would cover")
      .stream("The stream of a line or pattern; by itself, that whole stream and those split from it")
      .json()
      .examples(
          "  oddline mute 2h --episode 5c1f0e9a\n"
          "  oddline mute 2h --incident 5c1f0e9a --finding 9d2e\n"
          "  oddline mute 30m --stream app\n"
          "  oddline mute off --stream app");
}

}  // namespace

void add_daemon_commands(CLI::App& app, Action& action) {
  add_run(app, action);
  QuestionCommand(app, action, "status", "Show the daemon's streams, sources and sinks", show_status).json();
  const QuestionCommand ui(app, action, "ui", "Print a link that signs a browser in to the page",
                           print_sign_in_link);
  add_episodes(app, action);
  add_inspection(app, action);
  add_feedback(app, action);
  add_check_config(app, action);
  const QuestionCommand reloading(app, action, "reload",
                                  "Make the daemon read its configuration again, and wait for it", reload);
  QuestionCommand(app, action, "backup", "Copy the state, also while the daemon runs", back_up)
      .argument("DIR", "The backup to create");
  QuestionCommand(app, action, "restore", "Go back to a backup, also while the daemon runs", restore)
      .argument("DIR", "A backup");
}

}  // namespace oddline
