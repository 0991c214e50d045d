#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "daemon/sources/past/past_log.h"

namespace oddline {

// Reads logs as one, in the order of their records' times. A log is opened when the others reach its
// `begins`, so only those that overlap are open at once.
class Merge {
 public:
  Merge(std::vector<LogSpec> logs, ReadingOptions options);
  ~Merge();

  // Passes on some more records. False once there are no more.
  bool read(RecordConsumer& consumer);

  std::function<void()> on_break = [] {};  // A log begins while no other is open.
  std::function<void(const PastLog::Progress&)> on_progress = [](const auto&) {};
  std::function<void(const PastLog::Progress&)> on_end = [](const auto&) {};

 private:
  class Lookahead;

  bool read_only_log(RecordConsumer& consumer);
  void open_due_logs();

  std::vector<LogSpec> logs_;  // By `begins`.
  ReadingOptions options_;
  std::size_t opened_ = 0;
  std::unique_ptr<PastLog> only_;                 // One log needs no looking ahead, and so no copies.
  std::vector<std::unique_ptr<Lookahead>> open_;  // A heap, with the earliest in front.
};

}  // namespace oddline
