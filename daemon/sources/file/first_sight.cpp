#include "daemon/sources/file/first_sight.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace oddline::tail {
namespace {

// The cursor is a list of NUL-terminated entries, each led by one of these.
constexpr char kPattern = 'p';
constexpr char kPending = 'u';

}  // namespace

FirstSight::FirstSight(const TailConfig& config, Intake& intake) : config_(config), intake_(intake) {
  for (const std::string& path : config.paths) {
    patterns_.push_back(fmt::format("{}\n{}", path, fmt::join(config.exclude, "\n")));
  }
}

void FirstSight::restore(const std::string& cursor) {
  std::istringstream in(cursor);
  for (std::string entry; std::getline(in, entry, '\0');) {
    if (entry.starts_with(kPattern)) seen_patterns_.insert(entry.substr(1));
    if (entry.starts_with(kPending)) pending_paths_.insert(entry.substr(1));
  }
}

bool FirstSight::was_there_before(const FoundFile& file) const {
  const auto exclusions = earlier_exclusions(file.pattern);
  return !exclusions || is_hidden_by(*exclusions, file) || is_pending(file.path);
}

void FirstSight::scanned(const std::set<std::string>& passed_over) {
  std::set<std::string> patterns(patterns_.begin(), patterns_.end());
  std::set<std::string> pending;
  for (const std::string& path : passed_over) {
    if ((patterns != seen_patterns_ && may_be_revealed(path)) || is_pending(path)) pending.insert(path);
  }
  if (patterns == seen_patterns_ && pending == pending_paths_) return;
  seen_patterns_ = std::move(patterns);
  pending_paths_ = std::move(pending);
  store();
}

std::optional<std::vector<std::string>> FirstSight::earlier_exclusions(std::size_t pattern) const {
  const std::string head = config_.paths[pattern] + '\n';
  const auto seen = seen_patterns_.lower_bound(head);
  if (seen == seen_patterns_.end() || !seen->starts_with(head)) return std::nullopt;
  std::vector<std::string> exclusions;
  std::istringstream in(seen->substr(head.size()));
  for (std::string exclusion; std::getline(in, exclusion);) exclusions.push_back(exclusion);
  return exclusions;
}

// Whether a new pattern or a lifted exclusion could be why a file, or one in a closed folder, is wanted now.
bool FirstSight::may_be_revealed(const std::string& path) const {
  for (std::size_t pattern = 0; pattern < patterns_.size(); ++pattern) {
    auto lifted = earlier_exclusions(pattern);
    if (!lifted) return true;
    for (const std::string& kept : config_.exclude) std::erase(*lifted, kept);
    if (path.ends_with('/') ? !lifted->empty() : is_hidden_by(*lifted, {.path = path, .matched = false}))
      return true;
  }
  return false;
}

bool FirstSight::is_pending(const std::string& path) const {
  for (std::size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (pending_paths_.contains(path.substr(0, slash + 1))) return true;
  }
  return pending_paths_.contains(path);
}

void FirstSight::store() {
  std::string cursor;
  for (const std::string& pattern : seen_patterns_) cursor += kPattern + pattern + '\0';
  for (const std::string& path : pending_paths_) cursor += kPending + path + '\0';
  // Awaiting it gets it stored at once. A crash before then would make the next start a first one again.
  intake_.open("", std::string(kKey))->push({.position = Position{.cursor = cursor}, .on_stored = [](bool) {
                                             }});
}

}  // namespace oddline::tail
