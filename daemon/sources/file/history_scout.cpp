#include "daemon/sources/file/history_scout.h"

#include <algorithm>

#include "daemon/sources/file/file_bytes.h"

namespace oddline::tail {
namespace {

using Stretch = std::chrono::duration<std::int64_t, std::ratio<5>>;  // The step in which a stream counts.

constexpr std::uint64_t kScoutedBytes = 64 << 10;

}  // namespace

void HistoryScout::advance(int fd, std::uint64_t offset, std::uint64_t history_end) {
  const bool is_buffered =
      offset >= buffer_start_ && buffer_.find('\n', offset - buffer_start_) != std::string::npos;
  if (!is_buffered) {
    buffer_ = FileBytes(fd).read(offset, std::min(kScoutedBytes, history_end - offset));
    buffer_start_ = offset;
  }
  std::size_t at = offset - buffer_start_;
  for (std::size_t line_end = 0; (line_end = buffer_.find('\n', at)) != std::string::npos;
       at = line_end + 1) {
    const std::optional<Time> time = time_of(std::string_view(buffer_).substr(at, line_end - at));
    if (!time || Time(floor<Stretch>(*time)) <= time_) continue;
    if (buffer_start_ + at > offset && time_ != Time::min()) break;
    time_ = floor<Stretch>(*time);
  }
  end_ = buffer_start_ + at > offset ? buffer_start_ + at : offset + kScoutedBytes;
}

std::optional<Time> HistoryScout::time_of(std::string_view line) {
  struct : RecordConsumer {
    void consume(const Record& record) override { time = record.time; }
    std::optional<Time> time;
  } found;
  reader_.feed_message(line, floor<Duration>(std::chrono::system_clock::now()), found);
  return found.time;
}

}  // namespace oddline::tail
