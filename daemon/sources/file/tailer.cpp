#include "daemon/sources/file/tailer.h"

#include <algorithm>
#include <charconv>
#include <vector>

#include "daemon/sources/file/names.h"

namespace oddline::tail {
namespace {

using namespace std::chrono_literals;
using Outcome = FollowedFile::Outcome;

constexpr Duration kLookInterval = 250ms;
constexpr Duration kGrace = 5s;  // For a writer to reopen its log, or for a copy to turn up.
constexpr Duration kMaxHoldDeleted = 10min;
constexpr std::size_t kMaxStalledDeleted = 64;
constexpr Duration kMaxDormancy = 7 * 24h;
constexpr std::size_t kMaxDormant = 10'000;
constexpr std::size_t kReadsPerTurn = 8;
constexpr std::size_t kReadsAtFinish = 256;

}  // namespace

Tailer::Tailer(TailConfig config, SourceEnvironment environment, Intake& intake, Callback wake)
    : config_(std::move(config)),
      environment_(std::move(environment)),
      intake_(intake),
      wake_(std::move(wake)),
      first_sight_(config_, intake) {}

bool Tailer::Entry::may_have_become_copy() const {
  return empty_at_first && !missing_since && looks_rotated(file.cursor().real_path) &&
         file.unread_bytes() > 0;
}

Instant Tailer::run(Instant now) {
  if (!started_) restore(now);
  Watcher::Changes changes = watcher_.take_changes();
  ready_.merge(changes.written);
  if (changes.names) scan_soon();
  if (now >= next_scan_) scan(now);
  read_turn(now);
  if (now >= next_look_) look_after_files(now);
  return ready_.empty() ? std::min(next_scan_, next_look_) : now;
}

void Tailer::finish(Instant now) {
  std::size_t reads = 0;
  for (auto& [key, entry] : entries_) {
    FollowedFile& file = entry.file;
    if (!file.attached() || !FileStatus::of(file.fd()).deleted) continue;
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
    Key key = 0;
    std::from_chars(name.data(), name.data() + name.size(), key);
    next_key_ = std::max(next_key_, key + 1);
    if (auto cursor = Cursor::decode(position.cursor)) {
      entries_.emplace(key, Entry{FollowedFile(intake_, name, std::move(*cursor), position.offset), now});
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

void Tailer::read(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  if (entry.empty_at_first && entry.file.unread_bytes() == 0) return;
  if (entry.may_have_become_copy()) return scan_soon();
  entry.empty_at_first = false;
  const Outcome outcome = entry.file.read(now, [this, key] {
    if (entries_.at(key).file.attached()) ready_.insert(key);
    wake_();
  });
  if (outcome == Outcome::more) ready_.insert(key);
  if (outcome == Outcome::gone) lose(key, now);
}

// All that depends on the passing of time.
void Tailer::look_after_files(Instant now) {
  bool busy = false;
  for (auto next = entries_.begin(); next != entries_.end();) {
    auto& [key, entry] = *next++;
    if (entry.missing_since && retire_if_due(key, now)) continue;
    const bool polled = entry.file.attached() && !entry.announced;
    if (polled && entry.file.has_changed()) ready_.insert(key);
    const bool holds_line = entry.file.release_partial_line(now, config_.partial_line_timeout);
    busy = busy || polled || holds_line || (entry.missing_since && !entry.dormant);
  }
  give_up_excess();
  next_look_ = now + (busy ? kLookInterval : config_.poll_interval);
}

// Returns whether the entry is gone.
bool Tailer::retire_if_due(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  FollowedFile& file = entry.file;
  const auto missing = now - *entry.missing_since;
  if (missing < (entry.dormant ? kMaxDormancy : kGrace)) return false;
  // One listing may have missed a file that was being renamed.
  if (last_scan_ <= *entry.missing_since) {
    scan_soon();
    return false;
  }

  const bool deleted = file.attached() && FileStatus::of(file.fd()).deleted;
  if (file.attached() && (file.unread_bytes() > 0 || now - file.last_read() < kGrace)) {
    if (!deleted || missing < kMaxHoldDeleted) return false;
    give_up(key);
    return true;
  }
  if (deleted || entry.overwritten || entry.dormant || file.cursor().fingerprint.empty()) {
    forget(key);
    return true;
  }
  // A link may be pointed back, or a file system mounted again.
  watcher_.unwatch_file(key);
  ready_.erase(key);
  file.close();
  entry.dormant = true;
  return false;
}

// An open deleted file keeps its disk space. The oldest go first.
void Tailer::give_up_excess() {
  std::vector<Key> stalled;
  std::vector<Key> dormant;
  for (const auto& [key, entry] : entries_) {
    if (entry.dormant) dormant.push_back(key);
    const bool waits = entry.missing_since && entry.file.attached() && entry.file.paused();
    if (waits && FileStatus::of(entry.file.fd()).deleted) stalled.push_back(key);
  }
  for (std::size_t i = 0; i + kMaxStalledDeleted < stalled.size(); ++i) give_up(stalled[i]);
  for (std::size_t i = 0; i + kMaxDormant < dormant.size(); ++i) forget(dormant[i]);
}

void Tailer::give_up(Key key) {
  intake_.count("bytes_given_up", entries_.at(key).file.unread_bytes());
  forget(key);
}

void Tailer::attach(Key key, Descriptor descriptor, const FoundFile& found) {
  Entry& entry = entries_.at(key);
  watcher_.unwatch_file(key);
  entry.announced = watcher_.watch_file(key, descriptor.get());
  entry.file.attach(std::move(descriptor), found);
  entry.missing_since.reset();
  entry.overwritten = false;
  entry.dormant = false;
  ready_.insert(key);
}

// The file was truncated or overwritten. The content may live on in a copy.
void Tailer::lose(Key key, Instant now) {
  Entry& entry = entries_.at(key);
  intake_.count("file_truncated");
  watcher_.unwatch_file(key);
  ready_.erase(key);
  entry.file.detach();
  entry.missing_since = now;
  entry.overwritten = true;
  scan_soon();
}

void Tailer::forget(Key key) {
  watcher_.unwatch_file(key);
  ready_.erase(key);
  const bool stored = !entries_.at(key).file.cursor().fingerprint.empty();
  if (!entries_.at(key).dormant) entries_.at(key).file.close();
  entries_.erase(key);
  if (stored) intake_.forget(std::to_string(key));
}

void Tailer::scan_soon() { next_scan_ = std::min(next_scan_, earliest_scan_); }

}  // namespace oddline::tail
