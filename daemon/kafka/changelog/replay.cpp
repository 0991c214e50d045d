#include "daemon/kafka/changelog/replay.h"

#include <utility>

namespace oddline::kafka {

void Replay::take(std::int64_t offset, std::string_view key, std::optional<std::string_view> value) {
  if (!value) {
    keys.erase(std::string(key));
    return;
  }
  const std::optional<Part> part = read_part(key, *value);
  if (!part) return;
  keys.emplace(key);
  if (part->count == 0 || part->offset != offset) return;

  const std::optional<Part> last = std::exchange(last_, std::nullopt);
  if (part->index == 0) {
    gathered_.clear();
  } else if (!last || last->writer != part->writer || last->serial + 1 != part->serial ||
             last->offset + 1 != offset) {
    return;
  }
  gathered_ += part->bytes;
  if (part->index + 1 < part->count) {
    last_ = part;
  } else {
    finish(*part);
  }
}

void Replay::finish(const Part& last) {
  const bool is_base = last.previous == kNoOffset;
  broken_ = !is_base && (broken_ || last.previous != head_.offset);
  if (is_base || broken_) entries.clear();
  if (!broken_) apply_checkpoint(gathered_, entries);
  head_ = {last.offset - static_cast<std::int64_t>(last.index), last.writer, std::string(last.subject)};
}

}  // namespace oddline::kafka
