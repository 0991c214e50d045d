// The part of Tailer that tells the operator what it cannot read.

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "daemon/sources/file/tailer.h"

namespace oddline::tail {
namespace {

using namespace std::chrono_literals;

// Rotation leaves a name vacant for a moment.
constexpr Duration kBarrenPatience = 2s;

// For a pattern that names something other than a file.
std::string advice_on(const std::filesystem::path& pattern) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(pattern, unreadable);
  if (is_directory(status))
    return fmt::format("; for a folder, name its files: '{}'", (pattern / "*.log").string());
  return is_fifo(status) ? "; for a pipe, use standard input: '-', or a source of type stdin" : "";
}

}  // namespace

void Tailer::report(const Listing& listing, Instant now) {
  std::vector<std::string> problems;
  std::map<std::string, int> unreadable = listing.unreadable;
  for (const auto& [key, entry] : entries_) {
    if (entry.file.error() != 0) unreadable[entry.file.cursor().real_path] = entry.file.error();
  }
  // One file stands for all that fail for the same reason.
  std::map<int, std::vector<std::string>> by_error;
  for (const auto& [path, error] : unreadable) by_error[error].push_back(path);
  problems.reserve(by_error.size());
  for (const auto& [error, paths] : by_error) {
    problems.push_back(fmt::format("cannot read {}{}: {}", paths.front(),
                                   paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "",
                                   error == EMFILE
                                       ? "too many files (see max_files and the limit on open files)"
                                       : std::strerror(error)));
  }

  std::erase_if(dangling_since_, [&](const auto& link) { return !listing.dangling.contains(link.first); });
  std::vector<std::string> dangling;
  for (const auto& [link, target] : listing.dangling) {
    const Instant since =
        dangling_since_.try_emplace(link, now == *started_ ? now - kBarrenPatience : now).first->second;
    if (now - since >= kBarrenPatience) dangling.push_back(link);
  }
  if (!dangling.empty()) {
    problems.push_back(
        fmt::format("{}{} links into {}, which is not there; in a container, mount it", dangling.front(),
                    dangling.size() > 1 ? fmt::format(", like {} more,", dangling.size() - 1) : "",
                    listing.dangling.at(dangling.front())));
  }

  if (listing.barren.empty()) {
    barren_since_.reset();
  } else if (!barren_since_) {
    barren_since_ = now == *started_ ? now - kBarrenPatience : now;
  }
  if (barren_since_ && now - *barren_since_ >= kBarrenPatience) {
    problems.push_back(fmt::format("no plain log file matches {}", fmt::join(listing.barren, ", ")));
    for (const std::string& pattern : listing.barren) problems.back() += advice_on(pattern);
  }

  if (now < losses_.shown_until) {
    problems.push_back(fmt::format(
        "lines may be lost from {}{}",
        losses_.count > 1 ? fmt::format("{} files, last from ", losses_.count) : "", losses_.latest));
  }

  const bool reads_others = std::ranges::any_of(entries_, [](const auto& pair) {
    return pair.second.file.attached() && pair.second.file.error() == 0 && !pair.second.missing_since;
  });
  std::pair problem(fmt::to_string(fmt::join(problems, "; ")), reads_others && !problems.empty());
  if (problem == problem_) return;
  problem_ = std::move(problem);
  problem_.second ? intake_.set_partial_problem(problem_.first) : intake_.set_problem(problem_.first);
}

}  // namespace oddline::tail
