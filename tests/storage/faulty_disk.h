#pragma once

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

namespace oddline {

// The real file system, except that it can fill up, fail to sync, or lose power.
class FaultyDisk : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}
  const char* Name() const override { return "FaultyDisk"; }

  std::atomic<bool> full = false;        // Half of a write lands, then it fails.
  std::atomic<bool> sync_fails = false;  // All of a write lands, but is reported as lost.
  std::atomic<int> syncs_until_power_loss = -1;
  std::atomic<int> syncs = 0;

  // Cuts every file back to what had been synced, plus `spared` bytes. No file may be open.
  void drop_unsynced_writes(std::uint64_t spared) {
    for (const auto& [path, size] : synced_sizes_) {
      if (!std::filesystem::exists(path)) continue;
      std::filesystem::resize_file(path, std::min(size + spared, std::filesystem::file_size(path)));
    }
    synced_sizes_.clear();
    syncs_until_power_loss = -1;
  }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (!status.ok()) return status;
    note_synced(path, 0);
    *file = std::make_unique<File>(std::move(*file), path, *this);
    return status;
  }

 private:
  class File : public rocksdb::FSWritableFileOwnerWrapper {
   public:
    File(std::unique_ptr<rocksdb::FSWritableFile> file, std::string path, FaultyDisk& disk)
        : FSWritableFileOwnerWrapper(std::move(file)), path_(std::move(path)), disk_(disk) {}

    using FSWritableFileOwnerWrapper::Append;
    rocksdb::IOStatus Append(const rocksdb::Slice& bytes, const rocksdb::IOOptions& options,
                             rocksdb::IODebugContext* debug) override {
      if (!disk_.full) return target()->Append(bytes, options, debug);
      target()->Append({bytes.data(), bytes.size() / 2}, options, debug);
      return rocksdb::IOStatus::NoSpace("No space left on device");
    }

    rocksdb::IOStatus Sync(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override {
      if (disk_.sync_fails || disk_.syncs_until_power_loss == 0)
        return rocksdb::IOStatus::IOError("not synced");
      --disk_.syncs_until_power_loss;
      ++disk_.syncs;
      disk_.note_synced(path_, target()->GetFileSize(options, debug));
      return rocksdb::IOStatus::OK();
    }

    rocksdb::IOStatus Fsync(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override {
      return Sync(options, debug);
    }

   private:
    std::string path_;
    FaultyDisk& disk_;
  };

  void note_synced(const std::string& path, std::uint64_t size) {
    const std::lock_guard lock(mutex_);
    synced_sizes_[path] = size;
  }

  std::mutex mutex_;
  std::map<std::string, std::uint64_t> synced_sizes_;
};

}  // namespace oddline
