#include "daemon/cli/init.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <boost/json/serialize.hpp>

#include "config/config.h"
#include "daemon/cli/daemon_client.h"
#include "daemon/cli/init_access.h"
#include "daemon/cli/init_survey.h"
#include "daemon/net/descriptor.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

std::string in_yaml(std::string_view text) { return boost::json::serialize(boost::json::string_view(text)); }

std::string sources_for(const Survey& survey, const fs::path& root) {
  std::string sources = "sources:\n";
  if (!survey.journal_folder.empty()) {
    sources += "  - type: journal\n";
    if (root != "/") sources += fmt::format("    directory: {}\n", in_yaml(survey.journal_folder.string()));
  }
  std::string streams;
  for (const auto& [name, logs] : survey.streams) {
    sources += fmt::format("  - type: file\n    stream: {}\n    paths:\n", in_yaml(name));
    for (const std::string& pattern : logs.patterns) sources += fmt::format("      - {}\n", in_yaml(pattern));
    if (logs.from_containers) streams += fmt::format("  {}: {{key: container}}\n", name);
  }
  return streams.empty() ? sources : sources + "\nstreams:\n" + streams;
}

std::string config_for(const Survey& survey, const fs::path& root, const Account& account) {
  std::string state_dir = "oddline-state";  // Beside the file, for want of another's home.
  if (account.user == geteuid()) state_dir = user_state_dir();
  if (account.is_service || account.user == 0) state_dir = "/var/lib/oddline";
  return fmt::format(
      "# Written by `oddline init`. `oddline check-config` finds mistakes, and example.yaml shows every "
      "setting.\n\n"
      "state_dir: {}\n\n{}\nsinks:\n  - {}\n"
      "  # - {{type: alertmanager, urls: [\"http://127.0.0.1:9093\"]}}\n"
      "  # - {{type: slack, url: {{file: slack-url}}}}\n",
      in_yaml(state_dir), sources_for(survey, root),
      account.is_service ? "{type: file, path: /var/log/oddline/alerts.jsonl}" : "{type: stdout}");
}

// Secrets may be added to it later, so others cannot read it.
void write_config(const fs::path& path, std::string_view text, const Account& account) {
  fs::create_directories(path.parent_path());
  const std::string fresh = path.string() + ".new";
  fs::remove(fresh);
  const Descriptor file(open(fresh.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0 ||
      (account.user != geteuid() &&
       (fchown(file.get(), 0, account.group) != 0 || fchmod(file.get(), 0640) != 0)))
    throw_errno("cannot write " + path.string());
  if (fs::exists(path)) fs::rename(path, path.string() + ".old");
  fs::rename(fresh, path);
}

void report(std::FILE* out, const Survey& survey, const Account& account) {
  const auto show = [&](const std::string& stream, const std::string& what,
                        const std::vector<fs::path>& paths) {
    fmt::print(out, "  {:<14} {}\n", stream, printable(what));
    if (const auto obstacle = first_obstacle(account, paths)) {
      fmt::print(out, "    ! {} cannot read {}\n      To allow it, {}\n", account.name,
                 printable(obstacle->path.string()), obstacle->remedy);
    }
  };
  fmt::print(out, "Streams, for the user {}:\n", account.name);
  if (!survey.journal_folder.empty()) show("journal", "one for each unit", survey.journal_paths);
  for (const auto& [name, logs] : survey.streams)
    show(name, fmt::format("{}", fmt::join(logs.patterns, " ")), logs.paths);
  for (const auto& [reason, names] : survey.left_out)
    fmt::print(out, "Left out, because {}: {}\n", reason,
               printable(fmt::format("{}", fmt::join(names, " "))));
}

}  // namespace

void init(const InitOptions& options) {
  const bool prints = options.config == "-";
  const fs::path usual = geteuid() == 0 ? kDefaultConfigPath : "oddline.yaml";
  const fs::path path = fs::absolute(options.config.empty() ? usual : fs::path(options.config));
  if (!prints && fs::is_directory(path))
    throw std::runtime_error(path.string() + " is a folder; name a file");
  if (!prints && !options.force && fs::exists(path)) {
    throw std::runtime_error(fmt::format(
        "{} exists. --force replaces it and keeps a copy; --config - prints what would be written",
        path.string()));
  }
  const Account account = Account::named(options.user);
  const fs::path root = fs::canonical(options.root);
  const Survey survey =
      options.folder.empty() ? survey_logs(root) : survey_folder(fs::canonical(options.folder));
  if (!options.folder.empty() && survey.journal_folder.empty() && survey.streams.empty()) {
    throw std::runtime_error(
        fmt::format("found no log in {}: no file there is named like *.log, *_log, *.out, *.err or *.jsonl, "
                    "or begins with dated lines",
                    printable(options.folder)));
  }
  if (survey.journal_folder.empty() && survey.streams.empty()) {
    throw std::runtime_error(
        fmt::format("found no journal, no container logs and no application's log in {}. Name your logs' "
                    "folder: oddline init DIR",
                    (root / "var/log").string()));
  }
  const std::string text =
      config_for(survey, options.folder.empty() ? root : fs::path(options.folder), account);
  report(prints ? stderr : stdout, survey, account);
  if (prints) return fmt::print("{}", text);

  write_config(path, text, account);
  const bool by_systemd = account.is_service && path == kDefaultConfigPath;
  fmt::print(
      "\nWrote {0}. To see what it would have told you in the last two weeks, with nothing sent:\n"
      "  {1}oddline scan --config {0} --since 14d\n\nAdd where alerts should go under `sinks`, then:\n",
      path.string(), by_systemd ? "sudo " : "");
  fmt::print("  {}oddline test-alert --config {}\n  {}\n", by_systemd ? "sudo " : "", path.string(),
             by_systemd ? "sudo systemctl restart oddline" : "oddline run --config " + path.string());
}

}  // namespace oddline
