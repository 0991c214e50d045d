// The part of Tailer that decides what each listed file is.

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <tuple>

#include "daemon/sources/file/names.h"
#include "daemon/sources/file/tailer.h"

namespace oddline::tail {
namespace {

using namespace std::chrono_literals;

// Scans that events ask for keep this far apart, so that they take a few percent of a core at most.
constexpr Duration kScanGap = 20ms;
constexpr std::chrono::microseconds kScanGapPerFile = 100us;

// Rotation leaves a name vacant for a moment.
constexpr Duration kBarrenPatience = 2s;

// Logs before their rotated forms, so that a copy finds its original followed; then the oldest first.
std::vector<FoundFile*> in_reading_order(std::map<FileId, FoundFile>& files) {
  std::vector<std::tuple<bool, std::int64_t, FoundFile*>> ranked;
  ranked.reserve(files.size());
  for (auto& [id, file] : files)
    ranked.emplace_back(looks_rotated(file.real_path), file.status.modified, &file);
  std::ranges::sort(ranked);
  std::vector<FoundFile*> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rotated, modified, file] : ranked) ordered.push_back(file);
  return ordered;
}

// A rotated file that turns up long after its last write was unpacked or restored by someone.
bool is_stale(const FoundFile& file) {
  return std::chrono::system_clock::now().time_since_epoch() -
             std::chrono::nanoseconds(file.status.modified) >
         10min;
}

// For a pattern that names something other than a file.
std::string advice_on(const std::filesystem::path& pattern) {
  std::error_code unreadable;
  const auto status = std::filesystem::status(pattern, unreadable);
  if (is_directory(status))
    return fmt::format("; for a folder, name its files: '{}'", (pattern / "*.log").string());
  return is_fifo(status) ? "; for a pipe, use standard input: '-', or a source of type stdin" : "";
}

}  // namespace

void Tailer::scan(Instant now) {
  Listing listing = find_files(config_, environment_);
  earliest_scan_ = now + kScanGap + kScanGapPerFile * listing.files.size();
  next_scan_ =
      now + (watcher_.fd() < 0 ? std::min<Duration>(config_.poll_interval, 1s) : config_.poll_interval);
  if (watcher_.watch_folders(listing.interests)) scan_soon();

  // Each step takes the files that it has accounted for out of the listing.
  claim_open_files(listing.files, now);
  find_moved_content(listing.files, now);
  follow_new_files(listing, now);
  report(listing, now);
  last_scan_ = now;
  next_look_ = now;
}

void Tailer::claim_open_files(Files& files, Instant now) {
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [key, entry] = *next++;
    if (!entry.file.attached()) continue;
    const auto found = files.find(entry.file.id());
    if (found == files.end()) {
      if (!entry.missing_since) entry.missing_since = now;
      ready_.insert(key);
      continue;
    }
    entry.missing_since.reset();
    if (entry.file.seen_as(found->second)) {
      if (entry.may_have_become_copy()) {
        forget(key);
        continue;
      }
      if (entry.file.is_overwritten()) {
        lose(key, now);
        continue;
      }
      ready_.insert(key);
    }
    files.erase(found);
  }
}

void Tailer::find_moved_content(Files& files, Instant now) {
  std::set<Key> wanted;
  for (const auto& [key, entry] : entries_) {
    const FollowedFile& file = entry.file;
    // An editor or rsync replaces a file by a new one with the same content.
    if (entry.missing_since && (!file.attached() || FileStatus::of(file.fd()).deleted)) wanted.insert(key);
  }
  adopt(files, wanted, Likeness::same_file);
  std::erase_if(wanted, [&](Key key) { return entries_.at(key).dormant; });
  adopt(files, wanted, Likeness::full_copy);
  adopt(files, wanted, Likeness::short_copy);

  // What is still missing may lie in its old folder under a name that no pattern leads to. Looking there is
  // dear, so it is done only just after the loss.
  std::erase_if(wanted, [&](Key key) {
    const Entry& entry = entries_.at(key);
    return entry.file.attached() || now - *entry.missing_since > 2s;
  });
  std::set<std::string> folders;
  for (const Key key : wanted) folders.insert(folder_of(entries_.at(key).file.cursor().real_path));
  if (folders.empty()) return;
  Files others;
  for (const std::string& folder : folders) {
    for (FoundFile& file : list_folder(folder)) {
      if (!files.contains(file.status.id)) others.emplace(file.status.id, std::move(file));
    }
  }
  for (const auto& [key, entry] : entries_) {
    if (entry.file.attached()) others.erase(entry.file.id());
  }
  adopt(others, wanted, Likeness::same_file);
  adopt(others, wanted, Likeness::full_copy);
  adopt_archives(others, wanted);
}

void Tailer::adopt(Files& candidates, std::set<Key>& wanted, Likeness likeness) {
  if (wanted.empty()) return;
  // Only those with the same inode, or of the same family, need be compared.
  const auto group = [&](std::uint64_t inode, const std::string& path) {
    return likeness == Likeness::same_file ? std::to_string(inode) : family_of(path);
  };
  std::map<std::string, std::vector<Key>> groups;
  for (const Key key : wanted) {
    const Cursor& cursor = entries_.at(key).file.cursor();
    groups[group(cursor.inode, cursor.real_path)].push_back(key);
  }

  std::vector<FoundFile*> ordered = in_reading_order(candidates);
  std::ranges::stable_partition(ordered,
                                [](const FoundFile* file) { return looks_rotated(file->real_path); });
  for (FoundFile* found : ordered) {
    for (const Key key : groups[group(found->status.id.inode, found->real_path)]) {
      FollowedFile& file = entries_.at(key).file;
      // While the deleted original has lines that the other file lacks, it must be read first.
      const std::uint64_t unread = file.attached() ? file.unread_bytes() : 0;
      if (!wanted.contains(key) || (unread > 0 && found->status.size < file.offset() + unread)) continue;
      Descriptor descriptor = open_if_like(*found, file.cursor(), likeness);
      if (!descriptor) continue;
      attach(key, std::move(descriptor), *found);
      if (likeness == Likeness::short_copy) file.cut_back_to_end();
      wanted.erase(key);
      candidates.erase(FileId(found->status.id));
      break;
    }
  }
}

void Tailer::adopt_archives(const Files& candidates, const std::set<Key>& wanted) {
  std::map<std::string, std::vector<FoundFile>> archives;
  for (const auto& [id, file] : candidates) {
    if (file.path.ends_with(".gz")) archives[family_of(file.path)].push_back(file);
  }
  for (const Key key : wanted) {
    const FollowedFile& file = entries_.at(key).file;
    for (const FoundFile& archive : archives[family_of(file.cursor().real_path)]) {
      Descriptor plain = unpack_if_like(archive.path, file.cursor(), file.offset(), environment_.state_dir);
      if (!plain) continue;
      const FoundFile found{archive.path, file.cursor().real_path, FileStatus::of(plain.get())};
      attach(key, std::move(plain), found);
      break;
    }
  }
}

void Tailer::follow_new_files(Listing& listing, Instant now) {
  Files& files = listing.files;
  std::size_t open_files = 0;
  std::map<std::string, std::vector<Key>> families;
  for (const auto& [key, entry] : entries_) {
    if (!entry.file.attached()) continue;
    ++open_files;
    if (!files.empty()) families[unrotated(entry.file.cursor().real_path)].push_back(key);
  }

  std::set<std::string> passed_over;
  for (FoundFile* found : in_reading_order(files)) {
    errno = EMFILE;
    Descriptor descriptor = open_files < config_.max_files ? open_found(*found) : Descriptor();
    if (!descriptor) {
      if (errno == ENOENT) scan_soon();
      if (errno != ENOENT && found->matched) listing.unreadable[found->path] = errno;
      passed_over.insert(found->path);
      continue;
    }
    std::vector<Key>& relatives = families[unrotated(found->real_path)];
    if (looks_rotated(found->real_path) && is_copy(descriptor.get(), relatives, now)) continue;
    relatives.push_back(follow(std::move(descriptor), *found, now));
    ++open_files;
  }
  for (const auto& [path, error] : listing.unreadable) passed_over.insert(path);
  first_sight_.scanned(passed_over);
}

// A copy is left alone until its original is truncated, and then takes over.
bool Tailer::is_copy(int fd, const std::vector<Key>& relatives, Instant now) {
  return std::ranges::any_of(relatives, [&](Key key) {
    const FollowedFile& original = entries_.at(key).file;
    if (original.attached() && is_prefix_of(fd, original.fd())) return true;
    // The truncation may have come just now. Then the next scan decides.
    if (original.attached() && original.is_overwritten()) lose(key, now);
    return !original.attached();
  });
}

Tailer::Key Tailer::follow(Descriptor descriptor, const FoundFile& found, Instant now) {
  const Key key = next_key_++;
  Entry& entry =
      entries_.emplace(key, Entry{FollowedFile(intake_, std::to_string(key), {}, 0)}).first->second;
  entry.empty_at_first = found.status.size == 0;
  attach(key, std::move(descriptor), found);

  const bool old = first_sight_.was_there_before(found);
  if (!found.matched && (old || (now - *started_ > 1min && is_stale(found)))) {
    entry.file.skip_to_end();
  } else if (old) {
    entry.file.treat_as_history();
  }
  return key;
}

void Tailer::report(const Listing& listing, Instant now) {
  std::string problem;
  std::map<std::string, int> unreadable = listing.unreadable;
  for (const auto& [key, entry] : entries_) {
    if (entry.file.error() != 0) unreadable[entry.file.cursor().real_path] = entry.file.error();
  }
  if (!unreadable.empty()) {
    const auto& [path, error] = *unreadable.begin();
    problem = fmt::format("cannot read {}{}: {}", path,
                          unreadable.size() > 1 ? fmt::format(" and {} more", unreadable.size() - 1) : "",
                          error == EMFILE ? "too many files (see max_files and the limit on open files)"
                                          : std::strerror(error));
  }

  if (listing.barren.empty()) {
    barren_since_.reset();
  } else if (!barren_since_) {
    barren_since_ = now == *started_ ? now - kBarrenPatience : now;
  }
  if (barren_since_ && now - *barren_since_ >= kBarrenPatience && unreadable.empty()) {
    problem = fmt::format("no plain log file matches {}", fmt::join(listing.barren, ", "));
    for (const std::string& pattern : listing.barren) problem += advice_on(pattern);
  }

  if (problem != problem_) intake_.set_problem(problem);
  problem_ = std::move(problem);
}

}  // namespace oddline::tail
