#include "daemon/sources/journal/journal.h"

#include <fmt/core.h>
#include <glob.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

#include "daemon/sources/file/names.h"

namespace oddline {
namespace {

sd_journal* open_journal(const std::string& directory) {
  sd_journal* handle = nullptr;
  const int result = directory.empty() ? sd_journal_open(&handle, SD_JOURNAL_LOCAL_ONLY)
                                       : sd_journal_open_directory(&handle, directory.c_str(), 0);
  if (result < 0) throw std::system_error(-result, std::generic_category(), "cannot open the journal");
  return handle;
}

std::vector<std::string> expand(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_BRACE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

Journal::Journal(const std::string& directory) : handle_(open_journal(directory), sd_journal_close) {
  events_fd_ = sd_journal_get_fd(handle_.get());
  sd_journal_set_data_threshold(handle_.get(), 1 << 20);
}

void Journal::seek_newest(std::size_t count) {
  sd_journal_seek_tail(handle_.get());
  step_back(count);
}

void Journal::seek_before(std::uint64_t time, std::size_t count) {
  sd_journal_seek_realtime_usec(handle_.get(), time);
  step_back(count);
}

void Journal::step_back(std::size_t count) {
  on_unread_entry_ = false;
  // One further back, because next() moves before it reads.
  const int moved = sd_journal_previous_skip(handle_.get(), count + 1);
  if (std::cmp_less_equal(moved, count)) sd_journal_seek_head(handle_.get());
}

bool Journal::seek_after(const std::string& cursor, std::size_t max_fallback) {
  // A seek selects nothing, and lands near the cursor without a word if its entry is gone.
  if (sd_journal_seek_cursor(handle_.get(), cursor.c_str()) >= 0 && sd_journal_next(handle_.get()) > 0) {
    on_unread_entry_ = sd_journal_test_cursor(handle_.get(), cursor.c_str()) <= 0;
    return !on_unread_entry_;
  }
  // Nothing follows it: the clock was set back, and waiting there would hide every new entry.
  seek_last_boot(max_fallback);
  return false;
}

void Journal::seek_last_boot(std::size_t max_entries) {
  on_unread_entry_ = false;
  sd_journal_seek_tail(handle_.get());
  std::string boot;
  for (std::size_t n = 0; sd_journal_previous(handle_.get()) > 0; ++n) {
    if (n == 0) boot = field("_BOOT_ID");
    if (n == max_entries || field("_BOOT_ID") != boot) return;
  }
  sd_journal_seek_head(handle_.get());
}

std::uint64_t Journal::newest_time() {
  sd_journal_seek_tail(handle_.get());
  return sd_journal_previous(handle_.get()) > 0 ? time() : 0;
}

bool Journal::next() {
  if (std::exchange(on_unread_entry_, false)) return true;
  const int result = sd_journal_next(handle_.get());
  if (result < 0) throw std::system_error(-result, std::generic_category(), "cannot read the journal");
  return result > 0;
}

std::string Journal::field(const char* name) const {
  const void* data = nullptr;
  std::size_t size = 0;
  if (sd_journal_get_data(handle_.get(), name, &data, &size) < 0) return {};
  return std::string(std::string_view(static_cast<const char*>(data), size).substr(std::strlen(name) + 1));
}

std::uint64_t Journal::time() const {
  std::uint64_t microseconds = 0;
  sd_journal_get_realtime_usec(handle_.get(), &microseconds);
  return microseconds;
}

std::string Journal::cursor() const {
  char* text = nullptr;
  if (sd_journal_get_cursor(handle_.get(), &text) < 0) return {};
  return std::unique_ptr<char, void (*)(void*)>(text, std::free).get();
}

void Journal::acknowledge() { sd_journal_process(handle_.get()); }

std::string journal_problem(const std::string& directory) {
  const std::string root = directory.empty() ? "/{run,var}/log/journal" : tail::literal_pattern(directory);
  const std::string files = directory.empty() ? "/*/system.journal" : "{,/*}/*.journal";
  const std::vector<std::string> found = expand(root + files);
  // If none is found, a closed folder may be why.
  for (const std::string& path : found.empty() ? expand(root + "{,/*/}") : found) {
    if (euidaccess(path.c_str(), R_OK) != 0 && errno == EACCES) {
      return fmt::format("cannot read {}: add the user that runs oddline to the group systemd-journal", path);
    }
  }
  if (!found.empty()) return {};
  return fmt::format("no journal files in {}",
                     directory.empty() ? "/var/log/journal or /run/log/journal" : directory);
}

}  // namespace oddline
