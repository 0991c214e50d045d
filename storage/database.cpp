#include "storage/database.h"

#include <fmt/core.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "storage/changes.h"
#include "storage/format.h"
#include "storage/state_directory.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMebibyte = 1 << 20;
constexpr std::size_t kWriteBufferBytes = 8 * kMebibyte;
constexpr std::size_t kLeastRoom = kMebibyte;
constexpr std::string_view kWitness = "COMMITS";
constexpr std::size_t kWriteOverhead = 16;  // In a batch, at most.

void check(const rocksdb::Status& status) {
  if (status.ok()) return;
  if (status.IsIOError() && !status.IsPathNotFound()) throw std::runtime_error(status.ToString());
  throw DamagedState(status.ToString());
}

// RocksDB recovers by itself from some failures only. Opening afresh covers all of them.
class NoAutomaticRecovery : public rocksdb::EventListener {
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason, rocksdb::Status, bool* recover) override {
    *recover = false;
  }
};

// Failures reach the daemon's own log through statuses; a second log would only fill the disk.
class NoLog : public rocksdb::Logger {
  using Logger::Logv;
  void Logv(const char*, va_list) override {}
};

// The write buffer holds every version of a key, which makes the search for a new one's place slow. So it
// remembers where it last put each key that is often rewritten, and the last of the others in each key space.
class InsertionHints : public rocksdb::SliceTransform {
  const char* Name() const override { return "oddline.InsertionHints"; }
  bool InDomain(const rocksdb::Slice& key) const override { return !key.empty(); }
  rocksdb::Slice Transform(const rocksdb::Slice& key) const override {
    return is_often_rewritten(key.ToStringView()) ? key : rocksdb::Slice(key.data(), 1);
  }
};

rocksdb::Options options_for(rocksdb::Env* env) {
  rocksdb::Options options;
  if (env != nullptr) options.env = env;
  options.info_log = std::make_shared<NoLog>();
  options.listeners.push_back(std::make_shared<NoAutomaticRecovery>());
  options.write_buffer_size = kWriteBufferBytes;
  options.max_bytes_for_level_base = 4 * kWriteBufferBytes;
  options.target_file_size_base = 2 * kWriteBufferBytes;
  options.max_manifest_file_size = 4 * kMebibyte;
  // Most of what is flushed is overwritten or delivered before its first compaction.
  options.compression_per_level = {rocksdb::kNoCompression, rocksdb::kLZ4Compression};
  options.level0_file_num_compaction_trigger = 8;
  options.memtable_insert_with_hint_prefix_extractor = std::make_shared<InsertionHints>();
  options.allow_concurrent_memtable_write = false;
  options.allow_fallocate = false;
  options.max_open_files = 128;
  options.max_file_opening_threads = 1;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  rocksdb::BlockBasedTableOptions tables;
  tables.block_size = 16 << 10;
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  return options;
}

std::unique_ptr<rocksdb::DB> open(const fs::path& path, const rocksdb::Options& options) {
  rocksdb::DB* db = nullptr;
  check(rocksdb::DB::Open(options, path, &db));
  return std::unique_ptr<rocksdb::DB>(db);
}

// It gets its name only when whole, so a database that lacks a file is damaged and never taken for new.
void create(const fs::path& path, rocksdb::Options options) {
  const fs::path draft = fs::path(path) += ".new";
  fs::remove_all(draft);
  make_private_directory(draft);
  options.create_if_missing = true;
  {
    const auto db = open(draft, options);
    const Write format = Database::set_counter("format", kStorageFormat);
    check(db->Put({}, format.key, *format.value));
    check(db->Flush({}));
  }
  fs::rename(draft, path);
  sync_path(path.parent_path());
}

std::unique_ptr<rocksdb::Iterator> iterate(rocksdb::DB& db) {
  rocksdb::ReadOptions options;
  options.fill_cache = false;
  return std::unique_ptr<rocksdb::Iterator>(db.NewIterator(options));
}

bool offer(const rocksdb::Iterator& entry, std::string_view prefix, const Database::Visitor& visit) {
  check(entry.status());
  return entry.Valid() && entry.key().starts_with(prefix) &&
         visit(entry.key().ToStringView(), entry.value().ToStringView());
}

}  // namespace

Database::Database(fs::path path, rocksdb::Env* env) : path_(std::move(path)) {
  const rocksdb::Options options = options_for(env);
  if (!fs::exists(path_)) create(path_, options);
  rocksdb::DB* db = nullptr;
  rocksdb::Status status = rocksdb::DB::Open(options, path_, &db);
  if (status.IsIOError() && rocksdb::DB::OpenForReadOnly(options, path_, &db).ok())
    why_read_only_ = std::exchange(status, rocksdb::Status::OK()).ToString();
  db_.reset(db);
  check(status);
  check_format();
  check_no_commit_is_lost();
}

Database::~Database() = default;

void Database::check_format() const {
  const std::uint64_t format = counter("format");
  if (format == 0) throw DamagedState("it has no format version");
  if (format > kStorageFormat) {
    throw std::runtime_error(
        fmt::format("the state in {} has format {}, from a newer oddline; this one reads up to format {}. "
                    "Upgrade oddline, or "
                    "go back to an older backup with `oddline restore`",
                    path_.string(), format, kStorageFormat));
  }
}

// RocksDB takes damage anywhere in its log for a torn last write, and drops the rest without a word. The
// witness file is written after each synced commit, so a crash can leave it behind the log but never ahead.
void Database::check_no_commit_is_lost() {
  const fs::path witness = path_ / kWitness;
  commits_ = counter("commits");
  std::uint64_t witnessed = 0;
  std::ifstream(witness) >> witnessed;
  if (witnessed > commits_) {
    throw DamagedState(
        fmt::format("the last {} of its {} commits are lost; to carry on without them, delete {}",
                    witnessed - commits_, witnessed, witness.string()));
  }
  witness_.open(witness, fs::exists(witness) ? std::ios::in | std::ios::out : std::ios::out);
}

std::optional<std::string> Database::get(std::string_view key) const {
  std::string value;
  const rocksdb::Status status = db_->Get({}, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status);
  return value;
}

void Database::scan(std::string_view prefix, const Visitor& visit) const {
  const auto entry = iterate(*db_);
  entry->Seek(prefix);
  while (offer(*entry, prefix, visit)) entry->Next();
}

void Database::scan_back(std::string_view prefix, std::string_view from, const Visitor& visit) const {
  const auto entry = iterate(*db_);
  entry->SeekForPrev(from);
  while (offer(*entry, prefix, visit)) entry->Prev();
}

std::uint64_t Database::counter(std::string_view name) const {
  const auto value = get(Encoder(KeySpace::counter).rest(name).take());
  return value ? Decoder(*value).number() : 0;
}

Write Database::set_counter(std::string_view name, std::uint64_t value) {
  return {Encoder(KeySpace::counter).rest(name).take(), Encoder().number(value).take()};
}

void Database::commit(const std::vector<const Writes*>& parts) {
  if (!why_read_only_.empty()) throw std::runtime_error(why_read_only_);
  std::size_t bytes = 0;
  for (const Writes* part : parts) {
    for (const Write& write : *part)
      bytes += write.key.size() + (write.value ? write.value->size() : 0) + write.shared_end.size() +
               kWriteOverhead;
  }
  rocksdb::WriteBatch batch(bytes + 4 * kWriteOverhead);
  const auto add = [&batch](const Write& write) {
    if (!write.value) return check(batch.Delete(write.key));
    const rocksdb::Slice key(write.key);
    const std::array<rocksdb::Slice, 2> value{*write.value, write.shared_end};
    check(batch.Put({&key, 1}, {value.data(), value.size()}));
  };
  for (const Writes* part : parts) std::ranges::for_each(*part, add);
  add(set_counter("commits", commits_ + 1));
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable);
  rocksdb::WriteOptions options;
  options.sync = true;
  check(db_->Write(options, &batch));
  witness_.seekp(0) << ++commits_ << std::endl;  // NOLINT(performance-avoid-endl): it must be flushed.
  // RocksDB would leave a huge commit in its log until the next one, and a start would have to replay it.
  // The commit is durable whether or not this works.
  if (batch.GetDataSize() > kWriteBufferBytes) db_->Flush({}).PermitUncheckedError();
}

void Database::check_writable() const {
  if (!why_read_only_.empty()) throw std::runtime_error(why_read_only_);
  if (!has_room(path_)) throw std::runtime_error("no space left for " + path_.string());
}

bool Database::has_room(const fs::path& path) {
  if (rlimit size{}; getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < kLeastRoom) return false;
  struct statvfs disk{};
  if (statvfs(path.c_str(), &disk) != 0 || disk.f_blocks == 0) return true;  // It does not say.
  return (geteuid() == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >= kLeastRoom;
}

std::optional<Time> Database::last_commit(const fs::path& path) { return modified_at(path / kWitness); }

void Database::check_room(const fs::path& path, rocksdb::Env* env) {
  if (env == nullptr) env = rocksdb::Env::Default();
  const fs::path trial = path / "TRIAL";
  check(rocksdb::WriteStringToFile(env, std::string(kWriteBufferBytes, 'x'), trial, /*should_sync=*/true));
  check(env->DeleteFile(trial));
}

void Database::snapshot(const fs::path& destination) const {
  rocksdb::Checkpoint* created = nullptr;
  check(rocksdb::Checkpoint::Create(db_.get(), &created));
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(created);
  check(checkpoint->CreateCheckpoint(fs::absolute(destination)));
}

void Database::verify() const { check(db_->VerifyChecksum()); }

}  // namespace oddline

#ifdef __SANITIZE_THREAD__
// Debian's RocksDB is not instrumented, so TSan sees its copies into the memtable but not the atomics that
// publish them.
extern "C" const char* __tsan_default_suppressions() { return "race:librocksdb.so\n"; }
#endif
