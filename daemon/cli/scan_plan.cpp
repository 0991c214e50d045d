#include "daemon/cli/scan_plan.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstring>
#include <filesystem>
#include <ranges>
#include <set>

#include "daemon/engine/source_set.h"
#include "daemon/sources/file/finder.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

// "nginx-access" for "/var/log/nginx-access.log.2.gz".
std::string stem_of(const fs::path& path) {
  std::string stem = path.filename();
  static const RE2 endings(R"((\.(log|txt|jsonl?))?([.-]\d[\d-]*)?(\.(gz|xz|zst|bz2|lz4))?$)");
  RE2::Replace(&stem, endings, "");
  std::string scratch;
  return path == "-" ? "stdin"
                     : std::string(clean_text(stem.empty() ? path.filename().string() : stem, scratch).text);
}

// For each stem, the folders that have such a file.
using Stems = std::map<std::string, std::set<fs::path>>;

std::string name_of_one_stream(const ScanOptions& options, const Stems& stems) {
  if (!options.stream.empty()) return options.stream;
  // Programs get one name whatever the input, and with it the same ids.
  const bool is_for_people = !options.html.empty() || (!options.json && !options.findings);
  return is_for_people && stems.size() == 1 && !stems.contains("stdin") ? stems.begin()->first : "scan";
}

ScanPlan plan_files(const ScanOptions& options) {
  const std::vector<std::string> files =
      options.files.empty() ? std::vector<std::string>{"-"} : options.files;
  Stems stems;
  for (const fs::path path : files) stems[stem_of(path)].insert(path.parent_path());
  const std::string one_stream = name_of_one_stream(options, stems);
  ScanPlan plan;
  for (const std::string& path : options.baselines)
    plan.streams[options.separate ? stem_of(path) : one_stream].baselines.push_back({path, options.reader});
  for (const std::string& path : files) {
    std::string name = stem_of(path);
    // Files of one name in different folders are told apart by those.
    if (stems[name].size() > 1) name = fmt::format("{}-{}", stem_of(fs::absolute(path).parent_path()), name);
    plan.streams[options.separate ? name : one_stream].logs.push_back({path, options.reader});
  }
  for (auto& [name, stream] : plan.streams) stream.config = {options.settings, options.model};
  return plan;
}

std::vector<LogSpec> logs_of(const SourceConfig& source, const Config& config, std::optional<Time> since,
                             std::vector<std::string>& warnings) {
  if (source.type == SourceType::journal)
    return {{"journal", source.reader, source.journal, std::max(since.value_or(Time()), Time())}};
  if (source.type != SourceType::file) {
    warnings.push_back(
        fmt::format("source {} is left out: only files and the journal can be replayed", source.name));
    return {};
  }
  const tail::Listing listing =
      tail::find_files(source.tail, {.state_dir = config.state_dir, .own_files = own_files(config)});
  for (const auto& [path, error] : listing.unreadable)
    warnings.push_back(fmt::format("cannot read {}: {}", path, std::strerror(error)));
  const std::vector<tail::FoundFile> files = tail::all_newest_first(listing);
  if (files.empty()) warnings.push_back(fmt::format("no log matches {}", fmt::join(source.tail.paths, ", ")));
  std::vector<LogSpec> logs;
  for (const tail::FoundFile& file : files | std::views::reverse) {
    const bool is_newest = &file == &files.front();
    if (!since || is_newest || file.status.modified_at() >= *since - source.tail.history)
      logs.push_back({file.path, source.reader});
  }
  return logs;
}

ScanPlan plan_replay(const ScanOptions& options) {
  const Config config = load_config(options.config);
  ScanPlan plan{.sinks = config.sinks, .state_dir = config.state_dir};
  for (const SourceConfig& source : config.sources) {
    for (LogSpec& log : logs_of(source, config, options.since, plan.warnings))
      plan.streams[source.stream].logs.push_back(std::move(log));
  }
  if (plan.streams.empty()) {
    plan.warnings.insert(plan.warnings.begin(), options.config + " leads to no log to replay");
    throw std::runtime_error(printable(fmt::to_string(fmt::join(plan.warnings, "; "))));
  }
  for (auto& [name, stream] : plan.streams) stream.config = config.stream(name);
  return plan;
}

}  // namespace

ScanPlan plan_scan(const ScanOptions& options) {
  return options.config.empty() ? plan_files(options) : plan_replay(options);
}

}  // namespace oddline
