#include <CLI/CLI.hpp>

#include "daemon/api/parameters.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/parse_command.h"
#include "daemon/cli/scan.h"
#include "pipeline/text/cleaning.h"

namespace oddline {
namespace {

template <class Value>
void add_choice(CLI::App& command, const std::string& flag, Value& target,
                const std::map<std::string, Value>& choices, const std::string& description) {
  const auto choose = [&target, choices](const std::string& name) { target = choices.at(name); };
  command.add_option_function<std::string>(flag, choose, description)->check(CLI::IsMember(choices));
}

std::string stream_name_problem(const std::string& name) {
  return name.empty() || name.find('/') != std::string::npos ? "expected a name without \"/\"" : "";
}

void add_reader_options(CLI::App& command, ReaderSettings& reader) {
  command
      .add_option("--encoding", reader.encoding,
                  "Such as latin1 or shift_jis; the default is UTF-8, or UTF-16 with a byte order mark")
      ->type_name("NAME")
      ->check(encoding_problem);
  command
      .add_option("--timezone", reader.timezone, "For times that name no zone; the default is this machine's")
      ->type_name("ZONE")
      ->check(timezone_problem);
  add_choice(command, "--date-order", reader.date_order,
             {{"day-first", DateOrder::day_first},
              {"month-first", DateOrder::month_first},
              {"year-first", DateOrder::year_first}},
             "For dates such as 01/02/2026; by default it is worked out from the log");
  command.add_option("--format", reader.format, "A private format, as an RE2 expression with named groups")
      ->type_name("REGEX")
      ->check(format_problem);
}

}  // namespace

void add_parse_command(CLI::App& app, Action& action) {
  auto options = std::make_shared<ParseOptions>();
  CLI::App& command = *app.add_subcommand("parse", "Show what is read from each record of a log");
  command.add_option("FILE", options->files, "Logs, which may be compressed. \"-\" or none: standard input");
  command.add_flag("--json", options->json, "Print each record as one line of JSON");
  add_reader_options(command, options->reader);
  command.callback([options, &action] { action = [options] { return parse_files(*options); }; });
}

void add_scan_command(CLI::App& app, Action& action) {
  auto options = std::make_shared<ScanOptions>();
  CLI::App& command =
      *app.add_subcommand("scan", "Find the anomalies in log files or a pipe, leaving no state behind");
  command.add_option("FILE", options->files,
                     "Logs, which are merged by time if they are dated; gzip, zstd, xz and bzip2 are read "
                     "too. \"-\" or none: standard input");
  command.add_option("--baseline", options->baselines, "A healthy log to learn from first; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  CLI::Option* config = command
                            .add_option("-c,--config", options->config,
                                        "Replay this configuration's files, archives and journal, and show "
                                        "what each of its sinks would have got. Nothing is sent")
                            ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--since", [options](const std::string& text) { options->since = api::parse_moment(text); },
          "Judge only the lines from then on, such as 14d or 2026-03-04, and learn the earlier ones")
      ->type_name("WHEN")
      ->check([](const std::string& text) {
        return api::parse_moment(text) ? "" : std::string("expected ") + api::kMomentForms;
      });
  command.add_flag("--all", options->shows_all,
                   "Print every incident that is only info, not just the strongest");
  command.add_flag("--json", options->json, "Print each incident as one line of JSON");
  command.add_flag("--findings", options->findings,
                   "Print each finding as one line of JSON, in place of incidents");
  command.add_flag(
      "--separate", options->separate,
      "Make each file a stream of its own, named after it, and replay them together in time order");
  // For scripts/fit-scorer.
  command.add_flag("--features", options->features)->group("");
  command.add_option("--weights", options->weights)->group("");
  command.add_option("--html", options->html, "Also write a report that opens in a browser")
      ->type_name("FILE");
  command.add_option("--model", options->model, "Also judge by this model from `oddline train`")
      ->type_name("FILE");
  command.add_flag("--fail-on-anomaly", options->fail_on_anomaly,
                   "Exit with status 1 if there is an incident");
  StreamSettings& settings = options->settings;
  add_choice(command, "--sensitivity", settings.sensitivity,
             {{"low", Sensitivity::low}, {"normal", Sensitivity::normal}, {"high", Sensitivity::high}},
             "How readily to alert; the default is normal");
  command.add_option("--ignore", settings.ignore, "Never alert on records that match; may be repeated")
      ->type_name("REGEX")
      ->allow_extra_args(false)
      ->check(rule_problem);
  command.add_option("--always", settings.always, "Always alert on records that match; may be repeated")
      ->type_name("REGEX")
      ->allow_extra_args(false)
      ->check(rule_problem);
  add_choice(command, "--key", settings.key,
             {{"program", StreamKey::program},
              {"host", StreamKey::host},
              {"unit", StreamKey::unit},
              {"container", StreamKey::container}},
             "Keep a separate model for each value of this field");
  command
      .add_option("--session-key", settings.session_key,
                  "The field whose value ties lines together; by default it is found")
      ->type_name("NAME");
  command.add_option("--stream", options->stream, "The stream's name in the output")
      ->type_name("NAME")
      ->check(stream_name_problem);
  add_reader_options(command, options->reader);
  for (const char* configured :
       {"FILE", "--baseline", "--separate", "--model", "--sensitivity", "--ignore", "--always", "--key",
        "--session-key", "--stream", "--encoding", "--timezone", "--date-order", "--format"})
    config->excludes(configured);
  command.callback([options, &action] {
    std::string scratch;
    options->stream = std::string(clean_text(options->stream, scratch).text);  // It goes into JSON.
    options->settings.format = options->reader.format;
    action = [options] { return scan(*options); };
  });
}

}  // namespace oddline
