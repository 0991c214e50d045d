#include "daemon/cli/init_survey.h"

#include <re2/re2.h>

#include <algorithm>

#include "daemon/engine/clock.h"
#include "daemon/sources/file/names.h"
#include "daemon/sources/past/past_log.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestFolder = 3;
constexpr std::string_view kRepeatsJournal = "they repeat the journal";
constexpr std::string_view kFromInstallers = "installers write them, and nearly every line is new";

// Returns false if this process may not look inside.
bool list(const fs::path& folder, std::vector<fs::path>& entries) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator(); entry.increment(error))
    entries.push_back(entry->path());
  std::ranges::sort(entries);
  return error != std::errc::permission_denied;
}

// Adds the files whose name matches, down to `depth` folders below, and the folders that are closed.
void collect(const fs::path& folder, const RE2& name, int depth, std::vector<fs::path>& paths) {
  std::vector<fs::path> entries;
  if (!list(folder, entries)) paths.push_back(folder);
  for (const fs::path& entry : entries) {
    std::error_code unreadable;
    if (!fs::is_directory(entry, unreadable)) {
      if (RE2::FullMatch(entry.filename().string(), name)) paths.push_back(entry);
    } else if (depth > 0) {
      collect(entry, name, depth - 1, paths);
    }
  }
}

std::string stream_name(std::string name) {
  static const RE2 extension(R"([._]log$)");
  static const RE2 awkward(R"([^\w.-]+)", RE2::Latin1);
  RE2::Replace(&name, extension, "");
  RE2::GlobalReplace(&name, awkward, "-");
  return name.empty() ? "log" : name;
}

void find_journal(const fs::path& root, Survey& survey) {
  static const RE2 active(R"(system\.journal)");
  for (const char* place : {"run/log/journal", "var/log/journal"}) {
    const std::size_t before = survey.journal_paths.size();
    collect(root / place, active, 1, survey.journal_paths);
    if (survey.journal_paths.size() > before) survey.journal_folder = root / place;
  }
}

// A runtime that has no container yet will have some later, so its folder is enough.
void find_containers(const fs::path& folder, const std::string& stream, const std::string& pattern, int depth,
                     Survey& survey) {
  static const RE2 log(R"(.*\.log)", RE2::Latin1);
  std::error_code error;
  if (!fs::exists(folder, error) && error != std::errc::permission_denied) return;
  FoundLogs& logs = survey.streams[stream];
  logs.from_containers = true;
  logs.patterns.insert(tail::literal_pattern(folder.string()) + pattern);
  logs.paths.push_back(folder);
  collect(folder, log, depth, logs.paths);
}

void add_folder(const fs::path& folder, Survey& survey) {
  static const RE2 log(R"([^.].*[._]log)", RE2::Latin1);
  std::vector<fs::path> paths;
  collect(folder, log, kDeepestFolder, paths);
  for (const fs::path& path : paths) {
    FoundLogs& logs = survey.streams[stream_name(folder.filename())];
    logs.patterns.insert(tail::literal_pattern(folder.string()) +
                         (path.parent_path() == folder ? "/*" : "/**/*") +
                         (path.string().ends_with("_log") ? "_log" : ".log"));
    logs.paths.push_back(path);
  }
}

// A name such as app-2026-03-04.log changes, and there may never be an app.log.
std::string pattern_for(const fs::path& file) {
  const fs::path plain = tail::unrotated(file);
  if (tail::unpacked_name(file).starts_with(plain.string())) return tail::literal_pattern(plain.string());
  return tail::literal_pattern((plain.parent_path() / plain.stem()).string()) + "[-_.][0-9]*" +
         tail::literal_pattern(plain.extension().string());
}

void add_file(const fs::path& file, Survey& survey) {
  FoundLogs& logs = survey.streams[stream_name(fs::path(tail::unrotated(file)).filename())];
  logs.patterns.insert(pattern_for(file));
  logs.paths.push_back(file);
}

void find_files(const fs::path& folder, Survey& survey) {
  static const RE2 found_otherwise("journal|pods|containers|oddline|private");
  static const RE2 syslog(R"(syslog|messages|secure|maillog|cron|(auth|cron|daemon|kern|mail|user)\.log)");
  static const RE2 installers(
      R"(anaconda|apt|dist-upgrade|installer|unattended-upgrades|)"
      R"((alternatives|bootstrap|dnf.*|dpkg|fontconfig|hawkey|pacman|yum|zypper)\.log)");
  std::vector<fs::path> entries;
  list(folder, entries);
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (name.starts_with('.') || RE2::FullMatch(name, found_otherwise)) continue;
    std::error_code unreadable;
    const bool from_syslog = RE2::FullMatch(name, syslog);
    if (RE2::FullMatch(name, installers)) {
      survey.left_out[std::string(kFromInstallers)].insert(name);
    } else if (fs::is_directory(entry, unreadable)) {
      add_folder(entry, survey);
    } else if (from_syslog && !survey.journal_folder.empty()) {
      survey.left_out[std::string(kRepeatsJournal)].insert(name);
    } else if (from_syslog || name.ends_with(".log") || name.ends_with("_log")) {
      add_file(entry, survey);
    }
  }
}

// Debian's rsyslog writes all but auth.log into syslog as well.
void drop_copies_of_syslog(Survey& survey) {
  if (!survey.streams.contains("syslog")) return;
  for (const std::string name : {"cron", "daemon", "kern", "mail", "messages", "user"}) {
    const auto found = survey.streams.find(name);
    if (found == survey.streams.end() || found->second.paths.size() != 1) continue;
    survey.left_out["they repeat syslog"].insert(found->second.paths.front().filename());
    survey.streams.erase(found);
  }
}

bool is_log(const fs::path& file) {
  static const RE2 name(R"(.*[._]log|.*\.(out|err|jsonl|ndjson))", RE2::Latin1);
  static const RE2 data(R"(.*\.(csv|tsv|sql|md|html|xml|ya?ml|conf))", RE2::Latin1);
  const std::string plain = tail::name_of(tail::unrotated(file));
  std::error_code unreadable;
  if (!fs::is_regular_file(file, unreadable) || tail::is_binary_name(plain) || RE2::FullMatch(plain, data))
    return false;
  const auto is_dated = [](Time first) { return first != Time::min() && first != Time::max(); };
  return RE2::FullMatch(plain, name) || is_dated(first_time_of({.path = file}, wall_time()));
}

// What a name has beside its service's: an extension, which of its outputs it is, and a replica's number or
// the suffix that Kubernetes gives a pod.
std::string service_of(const std::string& name) {
  static const RE2 extras(
      R"((?:[-_.]?\d{1,3}|-[0-9b-df-z]{8,10}-[0-9b-df-z]{5}|[-_.](?:access|errors?|stdout|stderr|out|err|log|txt|jsonl?|ndjson))+$)",
      RE2::Latin1);
  std::string service = name;
  RE2::Replace(&service, extras, "");
  return stream_name(service.empty() ? name : service);
}

// Lets the pattern of a numbered replica take those that are added later too, unless it would take another
// service's files.
std::string for_all_replicas(const std::string& pattern, const std::string& service,
                             const std::map<fs::path, std::string>& services) {
  static const RE2 number(R"((\pL[-_]?)\d{1,3}([-_./][^\d]*)?$)");
  std::string wider = pattern;
  RE2::Replace(&wider, number, R"(\1[0-9]*\2)");
  const bool is_too_wide = std::ranges::any_of(services, [&](const auto& other) {
    return other.second != service && tail::name_matches(wider, tail::unrotated(other.first));
  });
  return is_too_wide ? pattern : wider;
}

}  // namespace

Survey survey_folder(const fs::path& folder) {
  static const RE2 visible(R"([^.].*)", RE2::Latin1);
  std::vector<fs::path> files;
  collect(folder, visible, kDeepestFolder, files);
  Survey survey;
  std::map<fs::path, std::string> services;
  for (const fs::path& file : files) {
    const fs::path below = file.lexically_relative(folder);
    if (std::ranges::any_of(below, [](const fs::path& part) { return part.string().starts_with('.'); }))
      continue;
    if (file.extension() == ".journal") {
      survey.journal_folder = file.parent_path();
      survey.journal_paths.push_back(file);
    } else if (is_log(file)) {
      services[file] = service_of(tail::unrotated(*below.begin()));
    } else {
      survey.left_out["they do not look like logs"].insert(below.has_parent_path() ? *below.begin() / "..."
                                                                                   : below);
    }
  }
  for (const auto& [file, service] : services) {
    FoundLogs& logs = survey.streams[service];
    const std::string start = tail::literal_pattern((folder / "").string());
    const std::string pattern = for_all_replicas(pattern_for(file), service, services);
    // A number in the folder's own name is no replica's.
    logs.patterns.insert(pattern.starts_with(start) ? pattern : pattern_for(file));
    logs.paths.push_back(file);
  }
  return survey;
}

Survey survey_logs(const fs::path& root) {
  Survey survey;
  find_journal(root, survey);
  find_files(root / "var/log", survey);
  drop_copies_of_syslog(survey);
  find_containers(root / "var/log/pods", "pods", "/*/*/*.log", 2, survey);
  find_containers(root / "var/lib/docker/containers", "containers", "/*/*-json.log", 1, survey);
  return survey;
}

}  // namespace oddline
