#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/sources/file/finder.h"

namespace oddline::tail {

// Tells a file that was there before the source looked from one that appeared later. For that it stores,
// as a position of its own, which patterns have been looked at and which paths could not be read then.
class FirstSight {
 public:
  static constexpr std::string_view kKey = "first-sight";

  FirstSight(const TailConfig& config, Intake& intake);

  void restore(const std::string& cursor);

  // For a file without a stored position.
  bool was_there_before(const FoundFile& file) const;

  // After a scan has pushed the positions of its new files. `passed_over` are the files, and the folders with
  // their trailing slash, that it could not take up.
  void scanned(const std::set<std::string>& passed_over);

 private:
  // The exclusions under which the pattern was last looked at. Empty if it never was.
  std::optional<std::vector<std::string>> earlier_exclusions(std::size_t pattern) const;
  bool may_be_revealed(const std::string& path) const;
  bool is_pending(const std::string& path) const;
  void store();

  const TailConfig config_;
  Intake& intake_;
  std::vector<std::string> patterns_;  // Each with the exclusions, since lifting one also reveals old files.
  std::set<std::string> seen_patterns_;
  std::set<std::string> pending_paths_;
};

}  // namespace oddline::tail
