#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/records/reader.h"

namespace oddline::tail {

// Looks ahead in a file's history and cuts it into stretches of a few seconds, so that several files can be
// read in the order of their times. It only advises: whatever it says, every byte is read once.
class HistoryScout {
 public:
  explicit HistoryScout(const ReaderSettings& settings) : reader_(settings, {}) {}

  // Finds the stretch that begins at `offset`. It goes no further than `history_end`.
  void advance(int fd, std::uint64_t offset, std::uint64_t history_end);

  // When the stretch begins. Time::min() until a dated line has been met.
  Time time() const { return time_; }
  std::uint64_t end() const { return end_; }

 private:
  std::optional<Time> time_of(std::string_view line);

  Reader reader_;
  std::string buffer_;
  std::uint64_t buffer_start_ = 0;
  Time time_ = Time::min();
  std::uint64_t end_ = 0;
};

}  // namespace oddline::tail
