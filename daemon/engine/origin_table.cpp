#include "daemon/engine/origin_table.h"

#include <algorithm>
#include <utility>

#include "daemon/sources/batch.h"
#include "pipeline/text/cleaning.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

constexpr std::size_t kSliceBytes = 64 * 1024;
constexpr std::size_t kBulkyBytes = 8 * 1024;
constexpr std::size_t kMostReceipts = 10'000;
constexpr std::string_view kReceipt = "receipt/";

OriginKey key_of(const OriginSpec& spec) { return {spec.source->name(), spec.key}; }

OriginKey key_of(const OriginSpec& spec, std::uint64_t receipt) {
  return {spec.source->name(), std::string(kReceipt) + format_id(receipt)};
}

// Nothing is held from one message to the next, which may be another sender's.
void feed_envelopes(const Batch& batch, Reader& reader, Pipeline& pipeline, RecordConsumer& input) {
  const std::string_view bytes = batch.bytes;
  std::string cleaned;
  std::string_view last_key;
  std::size_t begin = 0;
  for (const auto& [key_end, end, arrival] : batch.envelopes) {
    const std::string_view key = bytes.substr(begin, key_end - begin);
    if (std::exchange(last_key, key) != key) pipeline.set_message_key(clean_text(key, cleaned).text);
    const std::string_view body = bytes.substr(key_end, end - key_end);
    const std::string_view text = without_trailer(body);
    // A byte order mark must not change how other messages are decoded.
    if (text.find('\n') == std::string_view::npos || text.front() == '\xFE' || text.front() == '\xFF') {
      reader.feed_message(text, arrival, input);
    } else {
      reader.feed(body, arrival, input);
      reader.finish(arrival, input);
    }
    begin = end;
  }
  pipeline.set_message_key({});
}

}  // namespace

OriginTable::OriginTable(Pipeline& pipeline, std::map<OriginKey, SavedPosition> positions,
                         std::shared_ptr<MemoryShare> lines)
    : pipeline_(pipeline), positions_(std::move(positions)), buffers_(std::move(lines)) {
  for (const auto& [key, saved] : positions_) {
    if (key.second.starts_with(kReceipt)) receipts_.emplace(saved.offset, key);
  }
}

OriginTable::Origin OriginTable::resume(OriginSpec spec, Time now) const {
  Reader reader(spec.source->settings(), spec.origin);
  Origin origin{.spec = std::move(spec), .reader = std::move(reader), .last_fed = now};
  if (const auto saved = positions_.find(key_of(origin.spec)); saved != positions_.end()) {
    origin.reader.restore(saved->second.reader);
    origin.position = {saved->second.cursor, saved->second.offset};
    origin.history = saved->second.history;
  }
  return origin;
}

RecordConsumer& OriginTable::input_for(const Origin& origin) {
  return pipeline_.input(origin.history ? Role::history : Role::live);
}

void OriginTable::open(ChannelId id, OriginSpec spec, Time now) {
  const Origin& origin = open_.emplace(id, resume(std::move(spec), now)).first->second;
  if (origin.reader.holds_record()) holding_.insert(id);
}

void OriginTable::feed(ChannelId id, const Batch& batch, Time now, const Interlude& between) {
  Origin& origin = open_.at(id);
  if (batch.history != origin.history && !batch.bytes.empty()) {
    release_record(origin, now);  // The last line of a file's history is history too.
    origin.history = batch.history;
  }
  RecordConsumer& input = input_for(origin);
  pipeline_.set_merged(batch.merged);
  if (batch.position) origin.position = *batch.position;
  if (batch.read_history) {
    origin.position = batch.read_history(pipeline_.input(Role::history));
  } else if (!batch.envelopes.empty()) {
    feed_envelopes(batch, origin.reader, pipeline_, input);
  } else if (batch.message_ends.empty()) {
    feed_slices(id, batch.bytes, now, between);
  } else {
    // A position among messages is the source's own, and cannot be wound back.
    feed_messages(origin, batch, now, batch.position ? Interlude([] {}) : between);
  }
  if (batch.flush) origin.reader.finish(now, input);
  pipeline_.set_merged(false);
  if (batch.receipt != 0) keep_receipt(key_of(origin.spec, batch.receipt));
  origin.last_fed = now;
  note_progress(id, origin);
  keep_buffers_within_share(now);
}

bool OriginTable::has_receipt(ChannelId id, std::uint64_t receipt) const {
  return receipt != 0 && positions_.contains(key_of(open_.at(id).spec, receipt));
}

void OriginTable::keep_receipt(const OriginKey& key) {
  const std::uint64_t number = receipts_.empty() ? 0 : receipts_.rbegin()->first + 1;
  receipts_.emplace(number, key);
  positions_[key].offset = number;
  unsaved_.insert(key);
  if (receipts_.size() <= kMostReceipts) return;
  const auto oldest = receipts_.extract(receipts_.begin());
  positions_.erase(oldest.mapped());
  unsaved_.insert(oldest.mapped());
}

void OriginTable::feed_lines(ChannelId id, std::string_view bytes, Time now, const Interlude& between) {
  feed_slices(id, bytes, now, between);
  Origin& origin = open_.at(id);
  origin.last_fed = now;
  note_progress(id, origin);
  keep_buffers_within_share(now);
}

// The origin's position is already that after all the bytes.
void OriginTable::feed_slices(ChannelId id, std::string_view bytes, Time now, const Interlude& between) {
  Origin& origin = open_.at(id);
  const std::uint64_t end = origin.position.offset;
  while (!bytes.empty()) {
    const std::string_view slice = bytes.substr(0, kSliceBytes);
    bytes.remove_prefix(slice.size());
    origin.reader.feed(slice, now, input_for(origin));
    if (bytes.empty()) break;
    origin.position.offset = end - std::min<std::uint64_t>(end, bytes.size());
    if (!origin.spec.key.empty()) moved_.insert(id);
    between();
  }
  origin.position.offset = end;
}

void OriginTable::feed_messages(Origin& origin, const Batch& batch, Time now, const Interlude& between) {
  RecordConsumer& input = input_for(origin);
  std::size_t begin = 0;
  for (std::span ends(batch.message_ends); !ends.empty();) {
    const auto slice = ends.first(
        std::ranges::lower_bound(ends.begin(), ends.end() - 1, begin + kSliceBytes) - ends.begin() + 1);
    origin.reader.feed_entries(batch.bytes, begin, slice, now, input);
    begin = slice.back();
    ends = ends.subspan(slice.size());
    if (!ends.empty()) between();
  }
}

void OriginTable::claim_buffers(ChannelId id, Origin& origin, std::size_t bytes) {
  if (bytes < kBulkyBytes) bytes = 0;
  if (bytes == origin.claimed) return;
  buffers_.set(buffers_.bytes() - std::exchange(origin.claimed, bytes) + bytes);
  bulky_.erase(id);
  if (bytes > 0) bulky_.insert(id);
}

void OriginTable::keep_buffers_within_share(Time now) {
  if (bulky_.empty() || !buffers_.is_over()) return;
  // Well below the allowance, so that this is not needed again at once.
  const std::size_t goal = buffers_.allowance() / 4 * 3;
  for (const bool cutting : {false, true}) {
    std::vector<ChannelId> largest(bulky_.begin(), bulky_.end());
    // A line whose end may only be waiting its turn comes last.
    std::ranges::sort(largest, std::greater(), [this](ChannelId id) {
      const Origin& origin = open_.at(id);
      return std::pair(!origin.spec.load->has_more(), origin.claimed);
    });
    for (const ChannelId id : largest) {
      if (buffers_.bytes() <= goal) return;
      Origin& origin = open_.at(id);
      if (cutting) origin.reader.cut(now, input_for(origin));
      origin.reader.free_buffers();
      note_progress(id, origin);
    }
  }
}

void OriginTable::close(ChannelId id, Time now) {
  Origin& origin = open_.at(id);
  if (origin.spec.key.empty()) origin.reader.finish(now, input_for(origin));
  take_counts(origin);
  if (moved_.erase(id) != 0) record_position(origin);
  claim_buffers(id, origin, 0);
  holding_.erase(id);
  open_.erase(id);
}

void OriginTable::forget(const OriginSpec& spec, Time now) {
  if (!positions_.contains(key_of(spec))) return;
  Origin origin = resume(spec, now);
  origin.reader.finish(now, input_for(origin));
  take_counts(origin);
  positions_.erase(key_of(spec));
  unsaved_.insert(key_of(spec));
}

// A reader tells idleness by the time that it is given, and a restored one starts to wait at the first call.
void OriginTable::release_record(Origin& origin, Time now) {
  const Time start = std::max(now, origin.last_fed);
  origin.reader.release_if_idle(start, input_for(origin));
  origin.reader.release_if_idle(start + origin.spec.source->settings().multiline_timeout, input_for(origin));
}

void OriginTable::release_idle(Time now) {
  for (const ChannelId id : std::vector(holding_.begin(), holding_.end())) {
    Origin& origin = open_.at(id);
    // Its continuation may be what is waiting.
    if (origin.spec.load->has_more()) origin.last_fed = now;
    // The clock may have been set back.
    if (std::chrono::abs(now - origin.last_fed) < origin.spec.source->settings().multiline_timeout) continue;
    release_record(origin, now);
    note_progress(id, origin);
  }
}

void OriginTable::note_progress(ChannelId id, Origin& origin) {
  take_counts(origin);
  claim_buffers(id, origin, origin.reader.buffer_bytes());
  if (!origin.spec.key.empty()) moved_.insert(id);
  if (origin.reader.holds_record()) {
    holding_.insert(id);
  } else {
    holding_.erase(id);
  }
}

void OriginTable::take_counts(Origin& origin) {
  const ReaderCounts counts = origin.reader.take_counts();
  origin.spec.source->add(counts, origin.spec.origin);
  lines_ += counts.lines;
  if (!counts.format.empty()) format_ = counts.format;
}

void OriginTable::record_position(const Origin& origin) {
  const std::uint64_t read = origin.position.offset;
  SavedPosition position{.cursor = origin.position.cursor,
                         .offset = read - std::min<std::uint64_t>(read, origin.reader.unterminated_bytes()),
                         .history = origin.history,
                         .reader = origin.reader.save()};
  const auto [entry, added] = positions_.try_emplace(key_of(origin.spec));
  if (!added && entry->second == position) return;
  entry->second = std::move(position);
  unsaved_.insert(entry->first);
}

void OriginTable::record_moved_positions() {
  for (const ChannelId id : std::exchange(moved_, {})) record_position(open_.at(id));
}

std::vector<StoredPosition> OriginTable::positions(const std::string& source) {
  record_moved_positions();
  std::vector<StoredPosition> found;
  for (const auto& [key, saved] : positions_) {
    if (key.first == source) found.push_back({key.second, {saved.cursor, saved.offset}});
  }
  return found;
}

void OriginTable::save(Changes& changes) {
  record_moved_positions();
  for (const OriginKey& key : std::exchange(unsaved_, {})) {
    if (const auto saved = positions_.find(key); saved != positions_.end()) {
      changes.put_position(key, saved->second);
    } else {
      changes.erase_position(key);
    }
  }
}

}  // namespace oddline
