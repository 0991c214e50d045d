// The part of Tailer that decides what each listed file is.

#include <algorithm>
#include <cerrno>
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
constexpr std::size_t kMostMerged = 32;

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

}  // namespace

void Tailer::scan(Instant now) {
  Listing listing = find_files(config_, environment_);
  earliest_scan_ = now + kScanGap + kScanGapPerFile * listing.files.size();
  next_scan_ =
      now + (watcher_.fd() < 0 ? std::min<Duration>(config_.poll_interval, 1s) : config_.poll_interval);
  if (watcher_.watch_folders(listing.interests)) scan_soon();

  // Each step takes the files that it has accounted for out of the listing.
  claim_known_files(listing.files, now);
  find_moved_content(listing, now);
  follow_new_files(listing, now);
  order_histories();
  archive_marks_.advance(listing.archives, unseen_archives_);
  rest_finished_files(now);
  report(listing, now);
  last_scan_ = now;
  next_look_ = now;
}

void Tailer::claim_known_files(Files& files, Instant now) {
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [key, entry] = *next++;
    if (entry.unpacking || (!entry.file.attached() && !entry.resting)) continue;
    const auto found = files.find(entry.file.id());
    const bool changed = found == files.end() || entry.file.seen_as(found->second);
    if (entry.resting && changed) {
      entry.resting = false;
      entry.missing_since = now;
      if (entry.file.cursor().fingerprint.empty()) forget(key);
      continue;
    }
    if (found == files.end()) {
      if (!entry.missing_since) entry.missing_since = now;
      ready_.insert(key);
      continue;
    }
    entry.missing_since.reset();
    entry.matched = found->second.matched;
    if (changed) {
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

void Tailer::find_moved_content(Listing& listing, Instant now) {
  std::set<Key> wanted;
  for (const auto& [key, entry] : entries_) {
    const FollowedFile& file = entry.file;
    // An editor or rsync replaces a file by a new one with the same content.
    if (entry.missing_since && (!file.attached() || FileStatus::of(file.fd()).deleted)) wanted.insert(key);
  }
  adopt(listing.files, wanted, Likeness::same_file, listing, now);
  std::erase_if(wanted, [&](Key key) { return entries_.at(key).dormant; });
  adopt(listing.files, wanted, Likeness::full_copy, listing, now);
  adopt(listing.files, wanted, Likeness::short_copy, listing, now);

  // Looking further is dear, so it is done only just after the loss, and not for a file that was seen to end.
  std::erase_if(wanted, [&](Key key) {
    const Entry& entry = entries_.at(key);
    return entry.file.attached() || now - *entry.missing_since > 2s ||
           (entry.file.cursor().finished && !entry.unsure);
  });
  search_old_folders(listing, wanted, now);
}

// What is still missing may lie in or below its old folder, under a name that no pattern leads to, or in an
// archive.
void Tailer::search_old_folders(Listing& listing, std::set<Key>& wanted, Instant now) {
  std::map<std::string, std::map<std::string, std::vector<Key>>> folders;  // Then by family.
  for (const Key key : wanted) {
    const std::string& path = entries_.at(key).file.cursor().real_path;
    folders[folder_of(path)][family_of(name_of(path))].push_back(key);
  }
  std::set<FileId> known;
  for (const auto& [key, entry] : entries_) {
    if (!folders.empty() && (entry.file.attached() || entry.resting)) known.insert(entry.file.id());
  }

  Files others;
  std::map<FileId, ArchiveSearch> searches;
  for (const auto& [folder, families] : folders) {
    const auto is_relative = [&all = families](const std::string& name) {
      return all.contains(family_of(name));
    };
    for (FoundFile& file : list_around(folder, is_relative)) {
      const FileId id = file.status.id;
      if (listing.files.contains(id) || known.contains(id)) continue;
      if (!is_archive(file.path)) {
        others.emplace(id, std::move(file));
      } else if (const auto family = families.find(family_of(name_of(file.path))); family != families.end()) {
        searches[id] = {std::move(file), family->second};
      }
    }
  }
  adopt(others, wanted, Likeness::same_file, listing, now);
  adopt(others, wanted, Likeness::full_copy, listing, now);

  for (const FoundFile& archive : unseen_archives(listing)) {
    searches[archive.status.id].archive = archive;
    searches[archive.status.id].unseen = true;
  }
  std::multimap<std::int64_t, ArchiveSearch*> by_age;
  for (auto& [id, search] : searches) by_age.emplace(search.archive.status.modified, &search);
  for (const auto& [modified, search] : by_age) {
    std::erase_if(search->keys, [&](Key key) { return !wanted.contains(key); });
    search_archive(search->archive, search->keys, search->unseen);
  }
}

void Tailer::adopt(Files& candidates, std::set<Key>& wanted, Likeness likeness, Listing& listing,
                   Instant now) {
  if (wanted.empty()) return;
  // Only those with the same inode, or of the same family, need be compared. A listed file in another folder
  // is a log of its own.
  const bool are_listed = &candidates == &listing.files;
  const auto group = [&](std::uint64_t inode, const std::string& path) {
    return likeness == Likeness::same_file ? std::to_string(inode)
                                           : family_of(are_listed ? path : name_of(path));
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
      Entry& entry = entries_.at(key);
      FollowedFile& file = entry.file;
      // While the deleted original has lines that the other file lacks, it must be read first.
      const std::uint64_t unread = file.attached() ? file.unread_bytes() : 0;
      if (!wanted.contains(key) || (unread > 0 && found->status.size < file.offset() + unread)) continue;
      auto [descriptor, error] = open_if_like(*found, file.cursor(), likeness);
      const bool is_blocked = likeness == Likeness::same_file && error != 0 && error != ENOENT;
      if (!descriptor && !is_blocked) continue;

      if (is_blocked) {
        // Most likely it is the file, which must then be neither taken for new nor given up.
        listing.unreadable[found->path] = error;
        entry.missing_since = now;
      } else if (file.cursor().finished && found->status.size == file.offset() && are_listed &&
                 looks_rotated(found->real_path)) {
        file.rest_at(*found);
        entry.missing_since.reset();
        entry.resting = true;
        entry.unsure = entry.dormant = false;
      } else {
        attach(key, std::move(descriptor), *found, now);
        if (likeness == Likeness::short_copy) file.cut_back_to_end();
      }
      wanted.erase(key);
      candidates.erase(FileId(found->status.id));
      break;
    }
  }
}

// At the start: the archives that were made while the daemon was down, and so may hold a whole file that it
// has never seen. A log that still has its known content under its plain name has not been rotated.
std::vector<FoundFile> Tailer::unseen_archives(const Listing& listing) const {
  if (last_scan_ != Instant()) return {};
  std::set<std::string> plain;
  for (const auto& [key, entry] : entries_) {
    if (entry.file.attached() || entry.resting) plain.insert(entry.file.cursor().real_path);
  }
  std::vector<FoundFile> unseen;
  for (const FoundFile& archive : listing.archives) {
    FoundFile unpacked = archive;
    unpacked.path = unpacked_name(archive.path);
    std::error_code unknown;
    const bool is_being_made = unpacked_name(archive.real_path) != unrotated(archive.real_path) &&
                               std::filesystem::exists(unpacked_name(archive.real_path), unknown);
    if (archive_marks_.is_unseen(archive) && !first_sight_.was_there_before(unpacked) && !is_being_made &&
        !plain.contains(unrotated(archive.real_path))) {
      unseen.push_back(archive);
    }
  }
  return unseen;
}

void Tailer::follow_new_files(Listing& listing, Instant now) {
  Files& files = listing.files;
  std::size_t open_files = 0;
  std::map<std::string, std::vector<Key>> families;
  std::map<std::string, Key> vacated;  // The paths of content that is nowhere to be found.
  for (const auto& [key, entry] : entries_) {
    const FollowedFile& file = entry.file;
    open_files += file.attached() ? 1 : 0;
    if (files.empty() || entry.unpacking) continue;
    if (file.attached() || entry.resting) families[file.unrotated_path()].push_back(key);
    if (entry.missing_since && !entry.dormant && (!file.attached() || FileStatus::of(file.fd()).deleted))
      vacated[file.cursor().real_path] = key;
  }
  std::set<std::string> archived;
  for (const FoundFile& archive : listing.archives) {
    if (!files.empty() && archive_marks_.covers(archive)) archived.insert(unpacked_name(archive.real_path));
  }

  std::set<std::string> passed_over;
  std::set<FileId> unpacked_copies;
  for (FoundFile* found : in_reading_order(files)) {
    const bool rotated = looks_rotated(found->real_path);
    if (rotated && archived.contains(found->real_path) && !passed_over_.contains(found->path)) {
      unpacked_copies.insert(found->status.id);
      continue;
    }
    auto [descriptor, error] =
        open_files < config_.max_files ? open_found(*found) : OpenedFile{.error = EMFILE};
    if (!descriptor) {
      if (error == ENOENT) scan_soon();
      if (error != ENOENT && found->matched) listing.unreadable[found->path] = error;
      passed_over.insert(found->path);
      continue;
    }
    std::vector<Key>& relatives = families[unrotated(found->real_path)];
    if (rotated && is_copy(descriptor.get(), relatives, now)) continue;
    const auto predecessor = vacated.find(found->real_path);
    relatives.push_back(
        follow(std::move(descriptor), *found,
               predecessor != vacated.end() ? std::optional(predecessor->second) : std::nullopt, now));
    ++open_files;
  }
  for (const auto& [path, error] : listing.unreadable) passed_over.insert(path);
  first_sight_.scanned(passed_over);
  passed_over_ = std::move(passed_over);
  unpacked_copies_ = std::move(unpacked_copies);
}

// A log whose name changes every day has its history in many files, which are learned one after another.
// The histories of several logs are merged by time instead, so that the stream learns their joint rate.
void Tailer::order_histories() {
  std::vector<std::tuple<std::string_view, bool, std::int64_t, Key>> unread;
  for (auto& [key, entry] : entries_) {
    entry.older = entry.newer = std::nullopt;
    const FollowedFile& file = entry.file;
    if (file.has_history_left())
      unread.emplace_back(file.unrotated_path(), !file.looks_rotated(), file.modified(), key);
  }
  std::ranges::sort(unread);
  if (merging_.empty() && !unread.empty() && unread.size() <= kMostMerged &&
      std::get<0>(unread.front()) != std::get<0>(unread.back())) {
    for (const auto& [log, is_current, modified, key] : unread) start_merging(key);
    if (merging_.size() == 1) merging_.clear();
  }
  for (std::size_t i = 1; i < unread.size(); ++i) {
    if (std::get<0>(unread[i - 1]) != std::get<0>(unread[i])) continue;
    const Key older = std::get<3>(unread[i - 1]);
    const Key newer = std::get<3>(unread[i]);
    entries_.at(older).newer = newer;
    entries_.at(newer).older = older;
  }
}

void Tailer::start_merging(Key key) {
  const FollowedFile& file = entries_.at(key).file;
  if (file.paused() || file.error() != 0) return;
  HistoryScout scout(reader_);
  scout.advance(file.fd(), file.offset(), file.cursor().history_end);
  if (scout.time() != Time::min()) merging_.emplace(key, std::move(scout));
}

// A copy is left alone until its original is truncated, and then takes over.
bool Tailer::is_copy(int fd, const std::vector<Key>& relatives, Instant now) {
  const std::uint64_t size = FileStatus::of(fd).size;
  return std::ranges::any_of(relatives, [&](Key key) {
    const FollowedFile& original = entries_.at(key).file;
    if (entries_.at(key).resting) {
      FileBytes bytes(fd);
      return size > 0 && size == original.offset() && original.cursor().fingerprint.is_in(bytes);
    }
    if (original.attached() && is_prefix_of(fd, original.fd())) return true;
    // The truncation may have come just now. Then the next scan decides.
    if (original.attached() && original.is_overwritten()) lose(key, now);
    return !original.attached();
  });
}

Tailer::Key Tailer::follow(Descriptor descriptor, const FoundFile& found, std::optional<Key> predecessor,
                           Instant now) {
  const Key key = add_entry();
  Entry& entry = entries_.at(key);
  entry.empty_at_first = found.status.size == 0;
  entry.may_be_known = predecessor.has_value();
  attach(key, std::move(descriptor), found, now);

  const bool old = first_sight_.was_there_before(found);
  const bool waited = passed_over_.contains(found.path);
  const bool was_unpacked = !waited && entry.file.looks_rotated() &&
                            (unpacked_copies_.contains(found.status.id) || archive_marks_.covers(found));
  const bool was_restored = !waited && !found.matched && now - *started_ > 1min && is_stale(found);
  if (was_unpacked || was_restored || (old && !found.matched)) {
    entry.file.skip_to_end();
  } else if (old) {
    entry.file.treat_as_history();
  } else if (predecessor && !entry.empty_at_first) {
    suspect_trim(key, *predecessor, now);
  }
  return key;
}

}  // namespace oddline::tail
