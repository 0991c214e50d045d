#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace oddline {

// Logs that belong in one stream.
struct FoundLogs {
  std::set<std::string> patterns;
  // What they match now, and the folders that could not be looked into.
  std::vector<std::filesystem::path> paths;
  bool from_containers = false;
};

// The logs that a machine keeps in the usual places.
struct Survey {
  std::filesystem::path journal_folder;  // Empty without a journal.
  std::vector<std::filesystem::path> journal_paths;
  std::map<std::string, FoundLogs> streams;
  std::map<std::string, std::set<std::string>> left_out;  // For each reason, names in the folder.
};

// Looks under `root`, with the rights of this process.
Survey survey_logs(const std::filesystem::path& root);

// The logs in and below one folder, with a stream for each service: its replicas, its access and error logs,
// or its own subfolder.
Survey survey_folder(const std::filesystem::path& folder);

}  // namespace oddline
