#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/sources/make_source.h"

namespace oddline::tail {

struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

struct FileStatus {
  FileId id;
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // Nanoseconds since the epoch.
  bool deleted = false;

  Time modified_at() const { return Time(floor<Duration>(std::chrono::nanoseconds(modified))); }

  static FileStatus from(const struct stat& status);
  static FileStatus of(int fd);
  bool operator==(const FileStatus&) const = default;
};

struct FoundFile {
  std::string path;       // As the pattern spells it.
  std::string real_path;  // With links resolved.
  FileStatus status;
  std::size_t pattern = 0;  // The first that led to it.
  bool matched = true;      // Otherwise it is only a rotated form of a name that matches.
  std::string link;         // For a rotated form of a link's target: that link.
};

// For each folder, the patterns of the names whose coming or going would change a listing.
using Interests = std::map<std::string, std::set<std::string>>;

struct Listing {
  std::map<FileId, FoundFile> files;            // Once each, however many paths lead to them.
  std::vector<FoundFile> archives;              // Of such files, oldest first.
  std::map<std::string, int> unreadable;        // Paths, with errno.
  std::map<std::string, std::string> dangling;  // Links into a folder that does not exist, with that folder.
  std::vector<std::string> barren;              // Patterns that led to no file.
  Interests interests;
};

// The regular files that the patterns match, and their rotated forms. Leaves out what is excluded, binary
// by its name, or written by the daemon itself.
Listing find_files(const TailConfig& config, const SourceEnvironment& environment);

// All its files and archives, the newest first. An archive that lies beside its unpacked form is left out.
std::vector<FoundFile> all_newest_first(const Listing& listing);

// Whether find_files() would leave the file out under these exclusions.
bool is_hidden_by(const std::vector<std::string>& exclude, const FoundFile& file);

// Every regular file of one folder, which ends in a slash, and the wanted ones of its own subfolders.
std::vector<FoundFile> list_around(const std::string& folder,
                                   const std::function<bool(const std::string& name)>& is_wanted_below);

}  // namespace oddline::tail
