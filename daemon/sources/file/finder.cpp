#include "daemon/sources/file/finder.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <span>

#include "daemon/sources/file/names.h"

namespace oddline::tail {
namespace {

namespace fs = std::filesystem;

struct Entry {
  std::string name;
  unsigned char type;  // DT_REG, DT_LNK and so on.
};

struct Folder {
  std::string real_path;
  int error = 0;
  std::vector<Entry> entries;
  std::map<std::string, std::vector<const Entry*>> by_name;
};

// Returns errno, or 0.
int read_folder(const std::string& folder, std::vector<Entry>& entries) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  if (!stream) return errno;
  while (const dirent* entry = readdir(stream.get())) {
    Entry next{entry->d_name, entry->d_type};
    struct stat status{};
    if (next.type == DT_UNKNOWN && lstat((folder + next.name).c_str(), &status) == 0) {
      next.type = IFTODT(status.st_mode);
    }
    if (next.name != "." && next.name != "..") entries.push_back(std::move(next));
  }
  return 0;
}

// A link leads to its target's name even while there is no such file, as in the middle of a rotation.
std::string resolve(const std::string& path) {
  constexpr int kMostLinks = 8;
  std::error_code error;
  fs::path real = fs::weakly_canonical(path, error);
  std::error_code absent;
  for (int links = 0; links < kMostLinks && !error && fs::is_symlink(real, absent); ++links)
    real = fs::weakly_canonical(real.parent_path() / fs::read_symlink(real, absent), error);
  return error ? path : real.string();
}

std::string resolve_folder(const std::string& folder) { return (fs::path(resolve(folder)) / "").string(); }

bool has_wildcard(const std::string& part) { return part.find_first_of("*?[\\") != std::string::npos; }

bool is_excluded(const std::vector<std::string>& exclude, const std::string& path) {
  const std::string name = name_of(path);
  return is_binary_name(name) || std::ranges::any_of(exclude, [&](const std::string& pattern) {
           return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
                  fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
         });
}

class Walk {
 public:
  Walk(const TailConfig& config, const SourceEnvironment& environment) : config_(config) {
    if (!environment.state_dir.empty()) state_folder_ = resolve_folder(environment.state_dir);
    for (const std::string& path : environment.own_files) own_paths_.insert(resolve(path));
  }

  Listing run() && {
    for (pattern_ = 0; pattern_ < config_.paths.size(); ++pattern_) {
      const fs::path pattern = fs::absolute(config_.paths[pattern_]).relative_path();
      std::vector<std::string> parts(pattern.begin(), pattern.end());
      if (parts.empty() || parts.back() == "**") parts.emplace_back("*");
      fruitful_ = false;
      descend("/", parts);
      if (!fruitful_) listing_.barren.push_back(config_.paths[pattern_]);
    }
    for (const int own_output : {STDOUT_FILENO, STDERR_FILENO})
      listing_.files.erase(FileStatus::of(own_output).id);
    std::ranges::sort(listing_.archives, {}, [](const FoundFile& file) { return file.status.modified; });
    return std::move(listing_);
  }

 private:
  using Parts = std::span<const std::string>;

  void descend(const std::string& folder, Parts parts) {
    const std::string& part = parts.front();
    listing_.interests[folder].insert(part);
    if (parts.size() == 1) return collect(folder, part);
    if (!has_wildcard(part)) return descend(folder + part + '/', parts.subspan(1));

    const bool any_depth = part == "**";
    if (any_depth) descend(folder, parts.subspan(1));
    for (const Entry& entry : list(folder).entries) {
      // "**" does not follow links, which could form a loop.
      const bool leads_on = entry.type == DT_DIR || (entry.type == DT_LNK && !any_depth);
      if (leads_on && name_matches(part, entry.name))
        descend(folder + entry.name + '/', parts.subspan(any_depth ? 0 : 1));
    }
  }

  void collect(const std::string& path, const std::string& pattern) {
    const Folder& folder = list(path);
    if (has_wildcard(pattern)) {
      for (const Entry& entry : folder.entries) {
        const bool matched = name_matches(pattern, entry.name);
        if (matched || name_matches(pattern, unrotated(entry.name))) take(path, entry, matched);
      }
      return;
    }
    for (const Entry* entry : named(path, pattern)) take(path, *entry, entry->name == pattern);
    // A folder may be entered without being listable.
    if (folder.error == EACCES && add(path + pattern, resolve(path + pattern), true))
      listing_.unreadable.erase(path);
  }

  void take(const std::string& folder, const Entry& entry, bool matched, const std::string& link = "") {
    if (entry.type == DT_REG) add(folder + entry.name, list(folder).real_path + entry.name, matched, link);
    if (entry.type == DT_LNK && matched) follow_link(folder + entry.name);
  }

  // A link's target is rotated where it lies.
  void follow_link(const std::string& path) {
    const std::string target = resolve(path);
    const std::string folder = folder_of(target);
    const std::string name = name_of(target);
    listing_.interests[folder].insert(literal_pattern(name));
    if (is_excluded(config_.exclude, path) || is_binary_name(name)) return;
    add(path, target, true);
    if (list(folder).error == ENOENT) listing_.dangling[path] = folder;
    for (const Entry* entry : named(folder, name)) {
      if (entry->name != name) take(folder, *entry, false, path);
    }
    listing_.unreadable.erase(folder);  // Only its rotated files are hidden.
  }

  bool add(const std::string& path, const std::string& real_path, bool matched,
           const std::string& link = "") {
    FoundFile file{path, real_path, {}, pattern_, matched, link};
    if (is_own(real_path)) return false;
    if (is_archive(path)) add_archive(file);
    if (is_hidden_by(config_.exclude, file)) return false;
    struct stat raw{};
    if (stat(path.c_str(), &raw) != 0) note_failure(path, errno);
    if (!S_ISREG(raw.st_mode)) return false;
    file.status = FileStatus::from(raw);
    const auto [place, is_new] = listing_.files.try_emplace(file.status.id, file);
    if (!is_new && matched && !place->second.matched) place->second = file;
    fruitful_ = fruitful_ || matched;
    return true;
  }

  void add_archive(FoundFile archive) {
    archive.matched = false;
    FoundFile unpacked = archive;
    unpacked.path = unpacked_name(archive.path);
    struct stat raw{};
    if (is_hidden_by(config_.exclude, unpacked) || stat(archive.path.c_str(), &raw) != 0) return;
    archive.status = FileStatus::from(raw);
    if (S_ISREG(raw.st_mode) && archive_ids_.insert(archive.status.id).second)
      listing_.archives.push_back(std::move(archive));
  }

  bool is_own(const std::string& real_path) const {
    if (!state_folder_.empty() && real_path.starts_with(state_folder_)) return true;
    return !own_paths_.empty() &&
           (own_paths_.contains(real_path) || own_paths_.contains(unrotated(real_path)));
  }

  Folder& list(const std::string& path) {
    const auto [place, is_new] = folders_.try_emplace(path);
    Folder& folder = place->second;
    if (is_new) {
      folder.real_path = resolve_folder(path);
      folder.error = read_folder(path, folder.entries);
      note_failure(path, folder.error);
    }
    return folder;
  }

  // The entry of that name and its rotated forms. The index keeps a thousand listed paths cheap.
  const std::vector<const Entry*>& named(const std::string& path, const std::string& name) {
    Folder& folder = list(path);
    if (folder.by_name.empty()) {
      for (const Entry& entry : folder.entries) {
        for (const std::string& key : std::set{entry.name, unrotated(entry.name)})
          folder.by_name[key].push_back(&entry);
      }
    }
    return folder.by_name[name];
  }

  void note_failure(const std::string& path, int error) {
    if (error != 0 && error != ENOENT && error != ENOTDIR) listing_.unreadable[path] = error;
  }

  const TailConfig& config_;
  std::string state_folder_;
  std::set<std::string> own_paths_;
  std::map<std::string, Folder> folders_;
  std::set<FileId> archive_ids_;
  std::size_t pattern_ = 0;
  bool fruitful_ = false;
  Listing listing_;
};

}  // namespace

FileStatus FileStatus::from(const struct stat& status) {
  return {.id = {status.st_dev, status.st_ino},
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec,
          .deleted = status.st_nlink == 0};
}

FileStatus FileStatus::of(int fd) {
  struct stat status{};
  fstat(fd, &status);
  return from(status);
}

Listing find_files(const TailConfig& config, const SourceEnvironment& environment) {
  return Walk(config, environment).run();
}

std::vector<FoundFile> all_newest_first(const Listing& listing) {
  std::vector<FoundFile> all;
  std::set<std::string> plain;
  for (const auto& [id, file] : listing.files) plain.insert(all.emplace_back(file).real_path);
  for (const FoundFile& archive : listing.archives) {
    if (!plain.contains(unpacked_name(archive.real_path))) all.push_back(archive);
  }
  std::ranges::sort(all, std::greater(),
                    [](const FoundFile& file) { return std::tie(file.status.modified, file.path); });
  return all;
}

bool is_hidden_by(const std::vector<std::string>& exclude, const FoundFile& file) {
  return is_excluded(exclude, file.path) || (!file.matched && is_excluded(exclude, unrotated(file.path))) ||
         (!file.link.empty() && is_excluded(exclude, file.link));
}

std::vector<FoundFile> list_around(const std::string& folder,
                                   const std::function<bool(const std::string& name)>& is_wanted_below) {
  std::vector<FoundFile> files;
  const auto add = [&](const std::string& path) {
    struct stat raw{};
    if (stat(path.c_str(), &raw) != 0) return;
    files.push_back({.path = path, .real_path = path, .status = FileStatus::from(raw), .matched = false});
  };
  std::vector<Entry> entries;
  read_folder(folder, entries);
  for (const Entry& entry : entries) {
    if (entry.type == DT_REG) add(folder + entry.name);
    if (entry.type != DT_DIR) continue;
    std::vector<Entry> below;
    read_folder(folder + entry.name, below);
    for (const auto& [name, type] : below) {
      if (type == DT_REG && is_wanted_below(name)) add(fs::path(folder) / entry.name / name);
    }
  }
  return files;
}

}  // namespace oddline::tail
