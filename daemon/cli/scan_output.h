#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/cli/scan_feed.h"
#include "daemon/sinks/dry_run.h"
#include "daemon/sources/past/past_log.h"

// What a scan shows a person. Each text is empty or ends in a newline.
namespace oddline {

// "1 page", "2 pages".
std::string counted(std::uint64_t count, std::string_view noun);

// Standard output and error, with one line of progress on a terminal once the work has taken a moment.
// Thread-safe.
class Terminal {
 public:
  Terminal();
  ~Terminal() { clear(); }

  void show(const PastLog::Progress& log);
  void print(const std::string& text);
  void warn(const std::string& problem);
  void clear();

 private:
  const bool shows_progress_;
  std::recursive_mutex mutex_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

// Gathers resolved incidents, to show them by episode.
class ScanOutput {
 public:
  explicit ScanOutput(bool shows_all) : shows_all_(shows_all) {}

  void add(Incident incident);

  // Pages before tickets, and each in the order of time.
  std::string take_episodes(bool only_ended);
  // The incidents that are only `info`: the strongest, in the order of time.
  std::string take_information();
  // Of all that was taken, such as "2 pages and 5 tickets in 14 days".
  std::string total(Period judged, std::uint64_t lines) const;

 private:
  bool shows_all_;
  std::map<std::string, std::vector<Incident>> episodes_;
  std::vector<Incident> information_;  // A heap, with the weakest in front.
  std::uint64_t information_left_out_ = 0;
  std::uint64_t pages_ = 0;
  std::uint64_t tickets_ = 0;
};

std::string render(const std::vector<DryRun::Inbox>& inboxes);

}  // namespace oddline
