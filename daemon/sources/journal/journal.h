#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct sd_journal;

namespace oddline {

// A reader of the systemd journal. It must stay on the thread that made it.
class Journal {
 public:
  // An empty `directory` means this machine's journal. Throws std::system_error.
  explicit Journal(const std::string& directory);

  // After each of these, next() gives the first entry to read.
  void seek_newest(std::size_t count);
  void seek_before(std::uint64_t time, std::size_t count);  // That many entries before the time.
  // Returns false if that entry is gone; reading then goes on at the nearest one that is likely new.
  bool seek_after(const std::string& cursor, std::size_t max_fallback);

  // The time of the last entry, or 0. Seek afterwards.
  std::uint64_t newest_time();

  // Throws std::system_error.
  bool next();

  // Of the current entry.
  std::string field(const char* name) const;  // Empty if absent.
  std::uint64_t time() const;                 // Microseconds since the epoch.
  std::string cursor() const;

  // Readable when the journal has changed, or negative. Call acknowledge() before reading on.
  int events_fd() const { return events_fd_; }
  void acknowledge();

 private:
  void step_back(std::size_t count);
  void seek_last_boot(std::size_t max_entries);

  std::unique_ptr<sd_journal, void (*)(sd_journal*)> handle_;
  int events_fd_ = -1;
  bool on_unread_entry_ = false;
};

// libsystemd passes over files that it may not read, which would look like a quiet host. Returns what is
// wrong, or an empty text.
std::string journal_problem(const std::string& directory);

}  // namespace oddline
