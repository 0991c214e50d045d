#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "daemon/engine/source_context.h"
#include "daemon/memory/budget.h"
#include "daemon/sources/source.h"
#include "pipeline/pipeline.h"
#include "storage/changes.h"

namespace oddline {

using ChannelId = std::uint64_t;

// What waits between a channel and its reader.
struct ChannelLoad {
  std::atomic<std::size_t> queued_bytes = 0;
  std::atomic<bool> paused = false;

  bool has_more() const { return paused || queued_bytes != 0; }
};

struct OriginSpec {
  std::shared_ptr<SourceContext> source;
  std::string origin;
  std::string key;  // Empty if it is not resumable.
  std::shared_ptr<ChannelLoad> load = std::make_shared<ChannelLoad>();
};

// The far ends of one pipeline's channels: a Reader for each, and the positions of the resumable ones.
// A saved position always covers exactly the records that the pipeline has taken, which is what makes
// every line count once. Not thread-safe.
class OriginTable {
 public:
  using Interlude = std::function<void()>;

  // The readers' large buffers are kept within `lines`.
  OriginTable(Pipeline& pipeline, std::map<OriginKey, SavedPosition> positions,
              std::shared_ptr<MemoryShare> lines = MemoryBudget().lines);

  void open(ChannelId id, OriginSpec spec, Time now);
  // `between` is called at places within a long batch where save() may be called.
  void feed(ChannelId id, const Batch& batch, Time now, const Interlude& between = [] {});
  // Whether the channel's source has recently fed a batch with this Batch::receipt.
  bool has_receipt(ChannelId id, std::uint64_t receipt) const;
  // More of the newline-separated stream of a channel that is not resumable.
  void feed_lines(ChannelId id, std::string_view bytes, Time now, const Interlude& between);
  bool is_open(ChannelId id) const { return open_.contains(id); }
  void close(ChannelId id, Time now);
  void forget(const OriginSpec& spec, Time now);

  // Releases the records that have waited long enough for a continuation.
  void release_idle(Time now);
  // The readers with the largest buffers free them, and if that is not enough have their lines cut. Feeding
  // does this too; call it now and then, for when another stream needs the memory.
  void keep_buffers_within_share(Time now);
  bool holds_records() const { return !holding_.empty(); }

  std::vector<StoredPosition> positions(const std::string& source);
  // Adds the positions that changed since the last call. Store them together with the pipeline's state.
  void save(Changes& changes);

  // Physical lines read since this was made.
  std::uint64_t lines() const { return lines_; }
  // Of the last record; empty before the first.
  std::string_view format() const { return format_; }

 private:
  struct Origin {
    OriginSpec spec;
    Reader reader;
    Position position;  // After the last byte fed.
    bool history = false;
    Time last_fed;
    std::size_t claimed = 0;
  };

  Origin resume(OriginSpec spec, Time now) const;
  RecordConsumer& input_for(const Origin& origin);
  void feed_slices(ChannelId id, std::string_view bytes, Time now, const Interlude& between);
  void feed_messages(Origin& origin, const Batch& batch, Time now, const Interlude& between);
  void keep_receipt(const OriginKey& key);
  void claim_buffers(ChannelId id, Origin& origin, std::size_t bytes);
  void release_record(Origin& origin, Time now);
  void note_progress(ChannelId id, Origin& origin);
  void take_counts(Origin& origin);
  void record_position(const Origin& origin);
  void record_moved_positions();

  Pipeline& pipeline_;
  std::unordered_map<ChannelId, Origin> open_;
  std::set<ChannelId> holding_;  // Their readers hold a record.
  std::set<ChannelId> moved_;    // They have read on since positions_ was brought up to date.
  std::map<OriginKey, SavedPosition> positions_;
  std::set<OriginKey> unsaved_;
  std::map<std::uint64_t, OriginKey>
      receipts_;               // Each is stored as a position, with its number as the offset.
  std::set<ChannelId> bulky_;  // Their readers have large buffers.
  MemoryShare::Claim buffers_;
  std::uint64_t lines_ = 0;
  std::string_view format_;
};

}  // namespace oddline
