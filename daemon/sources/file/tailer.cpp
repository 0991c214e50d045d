#include "daemon/sources/file/tailer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <vector>

#include "daemon/sources/file/names.h"
#include "daemon/sources/file/rotated_history.h"
#include "pipeline/records/container_path.h"

namespace oddline::tail {
namespace {

using namespace std::chrono_literals;
using Outcome = FollowedFile::Outcome;

constexpr Duration kLookInterval = 250ms;
constexpr Duration kGrace = 5s;  // For a writer to reopen its log, or for a copy to turn up.
constexpr Duration kLossShownFor = 1h;
constexpr Duration kMaxHoldDeleted = 10min;
constexpr std::size_t kMaxStalledDeleted = 64;
constexpr Duration kMaxDormancy = 7 * 24h;
constexpr std::size_t kMaxDormant = 10'000;
constexpr std::size_t kReadsPerTurn = 8;
constexpr std::size_t kStretchesPerTurn = 64;
constexpr std::size_t kReadsAtFinish = 256;
constexpr const char* kLostWhileDown = "it went away while oddline was down";

bool is_vacated(const std::string& folder) {
  std::error_code error;
  return std::filesystem::is_empty(folder, error) || error == std::errc::no_such_file_or_directory;
}

}  // namespace

Tailer::Tailer(TailConfig config, SourceEnvironment environment, Intake& intake, Callback wake,
               Executor background, ReaderSettings reader)
    : config_(std::move(config)),
      environment_(std::move(environment)),
      intake_(intake),
      wake_(std::move(wake)),
      background_(std::move(background)),
      reader_(std::move(reader)),
      first_sight_(config_, intake),
      archive_marks_(intake) {}

bool Tailer::Entry::may_have_become_copy() const {
  return empty_at_first && !missing_since && (may_be_known || file.looks_rotated()) &&
         file.unread_bytes() > 0;
}

Instant Tailer::run(Instant now) {
  if (!started_) restore(now);
  const Watcher::Changes changes = watcher_.take_changes();
  for (const auto& [key, closed] : changes.written) {
    entries_.at(key).file.set_writer_closed(closed);
    ready_.insert(key);
  }
  if (changes.names) scan_soon();
  if (now >= next_scan_) scan(now);
  if (!held_) merge_turn(now);
  if (!held_ && merging_.empty()) read_turn(now);
  if (now >= next_look_) look_after_files(now);
  const Instant next_recovery = recover(now);
  const bool is_idle = held_ || (merging_.empty() ? ready_.empty() : merge_is_paused_);
  return is_idle ? std::min({next_scan_, next_look_, next_recovery}) : now;
}

void Tailer::finish(Instant now) {
  std::size_t reads = 0;
  for (auto& [key, entry] : entries_) {
    FollowedFile& file = entry.file;
    if (!file.attached() || entry.unpacking || !FileStatus::of(file.fd()).deleted) continue;
    while (reads++ < kReadsAtFinish && file.read_regardless_of_room(now) == Outcome::more) {
    }
    if (file.unread_bytes() > 0) intake_.count("bytes_given_up", file.unread_bytes());
    file.close();
  }
}

void Tailer::restore(Instant now) {
  started_ = now;
  for (const auto& [name, position] : intake_.stored_positions()) {
    if (name == FirstSight::kKey) {
      first_sight_.restore(position.cursor);
      continue;
    }
    if (name == RotatedHistory::kKey) continue;
    if (name == ArchiveMarks::kKey) {
      archive_marks_.restore(position.cursor);
      continue;
    }
    Key key = 0;
    std::from_chars(name.data(), name.data() + name.size(), key);
    next_key_ = std::max(next_key_, key + 1);
    if (auto cursor = Cursor::decode(position.cursor)) {
      Entry& entry = entries_.try_emplace(key, intake_, key, *cursor, position.offset).first->second;
      entry.missing_since = now;
      entry.unsure = true;
      entry.container = container_of_path(cursor->real_path);
    } else {
      intake_.count("position_unreadable");
    }
  }
}

// Round robin, so that one busy file starves no other.
void Tailer::read_turn(Instant now) {
  for (std::size_t i = 0; i < kReadsPerTurn && !ready_.empty(); ++i) {
    const auto next = ready_.upper_bound(last_turn_);
    last_turn_ = ready_.extract(next != ready_.end() ? next : ready_.begin()).value();
    read(last_turn_, now);
    next_look_ = std::min(next_look_, now + kLookInterval);
  }
}

// A file that leaves the merge, for whatever reason, is read on like any other.
void Tailer::merge_turn(Instant now) {
  merge_is_paused_ = false;
  for (std::size_t i = 0; i < kStretchesPerTurn && !merging_.empty() && !merge_is_paused_; ++i) {
    auto& [key, scout] =
        *std::ranges::min_element(merging_, {}, [](const auto& one) { return one.second.time(); });
    FollowedFile& file = entries_.at(key).file;
    const Outcome outcome = file.read(now, wake_, scout.end());
    merge_is_paused_ = outcome == Outcome::paused;
    if (merge_is_paused_) continue;
    if (outcome == Outcome::more && file.has_history_left()) {
      scout.advance(file.fd(), file.offset(), file.cursor().history_end);
    } else {
      ready_.insert(key);
      merging_.erase(Key(key));
    }
  }
}

void Tailer::read(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  if (trims_.contains(key) || (entry.empty_at_first && entry.file.unread_bytes() == 0)) return;
  if (entry.may_have_become_copy()) return scan_soon();
  if (const auto older = entries_.find(entry.older.value_or(0));
      older != entries_.end() && older->second.file.has_history_left() && older->second.file.error() == 0)
    return;
  entry.empty_at_first = false;
  const int earlier_error = entry.file.error();
  const Outcome outcome = entry.file.read(now, [this, key] {
    if (entries_.at(key).file.attached()) ready_.insert(key);
    wake_();
  });
  if (entry.file.error() != earlier_error) scan_soon();  // It reports the change.
  if (outcome == Outcome::more) ready_.insert(key);
  if (entry.newer && !entry.file.has_history_left()) {
    const auto newer = entries_.find(*std::exchange(entry.newer, std::nullopt));
    if (newer != entries_.end() && newer->second.file.attached()) ready_.insert(newer->first);
  }
  if (outcome == Outcome::gone) lose(key, now);
}

// All that depends on the passing of time.
void Tailer::look_after_files(Instant now) {
  bool busy = false;
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [key, entry] = *next++;
    if (entry.unpacking) continue;
    if (entry.missing_since && retire_if_due(key, now)) continue;
    const bool polled = entry.file.attached() && !entry.announced;
    if (polled && entry.file.has_changed()) ready_.insert(key);
    const bool holds_line = entry.file.release_partial_line(now, config_.partial_line_timeout);
    busy = busy || polled || holds_line || (entry.missing_since && !entry.dormant);
  }
  give_up_excess(now);
  next_look_ = now + (busy ? kLookInterval : config_.poll_interval);
}

// Closes the rotated files that have been read to their end and that their writer has left. A dated name may
// be the one that is being written, so a file that a pattern matches must also have a successor.
void Tailer::rest_finished_files(Instant now) {
  std::vector<Key> finished;
  std::map<std::string_view, std::int64_t> newest;
  for (const auto& [key, entry] : entries_) {
    const FollowedFile& file = entry.file;
    const bool is_quiet = now - std::max(file.last_read(), entry.attached_at) >= kGrace;
    if (!file.attached() || !file.looks_rotated() || entry.missing_since || !is_quiet) continue;
    finished.push_back(key);
    newest[file.unrotated_path()] = 0;
  }
  if (finished.empty()) return;
  for (const auto& [key, entry] : entries_) {
    const auto log = newest.find(entry.file.unrotated_path());
    if (log == newest.end()) continue;
    log->second = std::max(log->second, entry.file.looks_rotated() ? entry.file.modified() : INT64_MAX);
  }
  for (const Key key : finished) {
    Entry& entry = entries_.at(key);
    FollowedFile& file = entry.file;
    if (entry.matched && file.modified() >= newest.at(file.unrotated_path())) continue;
    if (trims_.contains(key) || file.has_changed() || file.unread_bytes() > 0 || file.holds_line()) continue;
    stop_reading(key);
    file.close();
    entry.resting = true;
  }
}

// Returns whether the entry is gone.
bool Tailer::retire_if_due(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  FollowedFile& file = entry.file;
  const auto missing = now - *entry.missing_since;
  if (entry.open_searches > 0 || missing < (entry.dormant ? kMaxDormancy : kGrace)) return false;
  // One listing may have missed a file that was being renamed.
  if (last_scan_ <= *entry.missing_since) {
    scan_soon();
    return false;
  }

  const bool deleted = file.attached() && FileStatus::of(file.fd()).deleted;
  if (file.attached() && (file.unread_bytes() > 0 || now - file.last_read() < kGrace)) {
    if (!deleted || missing < kMaxHoldDeleted) return false;
    give_up(key, now);
    return true;
  }
  // Rotation leaves something in the folder. A file system that is no longer mounted deletes nothing.
  if ((deleted || (!entry.container.empty() && !file.attached())) &&
      is_vacated(folder_of(file.cursor().real_path))) {
    if (entry.unsure && !file.cursor().finished) note_loss(file.cursor().real_path, kLostWhileDown, now);
    retire_removed(key);
    return true;
  }
  if (entry.overwritten && file.last_seen_unread() > 0) {
    intake_.count("bytes_given_up", file.last_seen_unread());
    note_loss(file.cursor().real_path, "it was truncated before it had been read", now);
  } else if (std::exchange(entry.unsure, false) && !file.cursor().finished) {
    note_loss(file.cursor().real_path, kLostWhileDown, now);
  }
  const bool was_pruned = file.cursor().finished && file.looks_rotated();
  if (deleted || was_pruned || entry.overwritten || entry.dormant || file.cursor().fingerprint.empty()) {
    forget(key);
    return true;
  }
  // A link may be pointed back, or a file system mounted again.
  stop_reading(key);
  file.close();
  entry.dormant = true;
  return false;
}

// For a log that was taken away with all its kin, as when a pod leaves the node.
void Tailer::retire_removed(Key key) {
  const std::string container = entries_.at(key).container;
  forget(key);
  bool has_others = false;
  for (const auto& [other, entry] : entries_) {
    if (!entry.dormant && entry.container == container) return;
    has_others = has_others || !entry.dormant;
  }
  if (!has_others || !container.empty()) intake_.depart(has_others ? container : "");
}

// An open deleted file keeps its disk space. The oldest go first.
void Tailer::give_up_excess(Instant now) {
  std::vector<Key> stalled;
  std::vector<Key> dormant;
  for (const auto& [key, entry] : entries_) {
    if (entry.dormant) dormant.push_back(key);
    const bool waits =
        entry.missing_since && !entry.unpacking && entry.file.attached() && entry.file.paused();
    if (waits && FileStatus::of(entry.file.fd()).deleted) stalled.push_back(key);
  }
  for (std::size_t i = 0; i + kMaxStalledDeleted < stalled.size(); ++i) give_up(stalled[i], now);
  for (std::size_t i = 0; i + kMaxDormant < dormant.size(); ++i) forget(dormant[i]);
}

void Tailer::give_up(Key key, Instant now) {
  const FollowedFile& file = entries_.at(key).file;
  if (const std::uint64_t unread = file.unread_bytes(); unread > 0) {
    intake_.count("bytes_given_up", unread);
    note_loss(file.cursor().real_path, "it was deleted long before it could be read", now);
  }
  forget(key);
}

void Tailer::note_loss(const std::string& path, const std::string& cause, Instant now) {
  intake_.count("file_lost");
  losses_ = {.count = now < losses_.shown_until ? losses_.count + 1 : 1,
             .latest = fmt::format("{}: {}", path, cause),
             .shown_until = now + kLossShownFor};
  scan_soon();
}

Tailer::Key Tailer::add_entry() {
  entries_.try_emplace(next_key_, intake_, next_key_, Cursor{}, 0);
  return next_key_++;
}

void Tailer::attach(Key key, Descriptor descriptor, const FoundFile& found, Instant now) {
  Entry& entry = entries_.at(key);
  stop_reading(key);
  entry.announced = watcher_.watch_file(key, descriptor.get());
  entry.file.attach(std::move(descriptor), found);
  entry.attached_at = now;
  entry.matched = found.matched;
  entry.container = container_of_path(found.path);
  entry.missing_since.reset();
  entry.searched.clear();
  entry.overwritten = false;
  entry.dormant = false;
  entry.unsure = false;
  ready_.insert(key);
}

void Tailer::stop_reading(Key key) {
  watcher_.unwatch_file(key);
  ready_.erase(key);
  merging_.erase(key);
  unpacking_.erase(key);
  entries_.at(key).unpacking.reset();
}

// The file was truncated or overwritten. The content may live on in a copy.
void Tailer::lose(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  intake_.count("file_truncated");
  stop_reading(key);
  entry.file.detach();
  entry.missing_since = now;
  entry.overwritten = true;
  scan_soon();
}

void Tailer::forget(Key key) {
  stop_reading(key);
  FollowedFile& file = entries_.at(key).file;
  const bool stored = !file.cursor().fingerprint.empty();
  file.close();
  entries_.erase(key);
  if (stored) intake_.forget(std::to_string(key));
}

void Tailer::scan_soon() { next_scan_ = std::min(next_scan_, earliest_scan_); }

}  // namespace oddline::tail
