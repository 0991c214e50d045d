#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/time.h"

namespace rocksdb {
class DB;
class Env;
}  // namespace rocksdb

namespace oddline {

struct Write {
  std::string key;
  std::optional<std::string> value;  // Empty to erase.
  std::string_view shared_end;       // Follows the value. Only for a write that is made within its commit.
};

using Writes = std::vector<Write>;

// An ordered, durable map on RocksDB that checks its format version and notices lost commits.
// Reads may run in parallel with each other and with one commit. Every method throws on failure.
class Database {
 public:
  // Return false to stop. The views live only for the call.
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  // Creates it if `path` does not exist, and only then. `env`, if not null, stands in for the file system.
  // If the disk takes no write, it opens for reading only.
  Database(std::filesystem::path path, rocksdb::Env* env);
  ~Database();

  std::optional<std::string> get(std::string_view key) const;
  void scan(std::string_view prefix, const Visitor& visit) const;
  // In descending order, from the last key with that prefix which is at most `from`.
  void scan_back(std::string_view prefix, std::string_view from, const Visitor& visit) const;

  // A named number in KeySpace::counter; 0 until it is first set.
  std::uint64_t counter(std::string_view name) const;
  static Write set_counter(std::string_view name, std::uint64_t value);

  // Applies all of the writes or none, and syncs. After a failure, only a new Database can write again.
  void commit(const std::vector<const Writes*>& parts);

  // Throws if it is open for reading only, or lacks room.
  void check_writable() const;
  // A quick look at the free space, and at the limit on a file's size.
  static bool has_room(const std::filesystem::path& path);
  // When the last commit was made, even to a database that is damaged. Empty if that is not known.
  static std::optional<Time> last_commit(const std::filesystem::path& path);
  // Throws unless the disk takes a trial write of the size that opening needs.
  static void check_room(const std::filesystem::path& path, rocksdb::Env* env);

  // Makes a consistent copy at `destination`, which must not exist. It shares files through hard links.
  void snapshot(const std::filesystem::path& destination) const;
  // Reads everything, checking it against its checksums.
  void verify() const;

 private:
  void check_format() const;
  void check_no_commit_is_lost();

  std::filesystem::path path_;
  std::unique_ptr<rocksdb::DB> db_;
  std::string why_read_only_;
  std::uint64_t commits_ = 0;
  std::fstream witness_;
};

}  // namespace oddline
