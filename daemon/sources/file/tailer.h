#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "daemon/sources/file/archive_marks.h"
#include "daemon/sources/file/background_job.h"
#include "daemon/sources/file/first_sight.h"
#include "daemon/sources/file/followed_file.h"
#include "daemon/sources/file/history_scout.h"
#include "daemon/sources/file/recognise.h"
#include "daemon/sources/file/unpacked_file.h"
#include "daemon/sources/file/watcher.h"

namespace oddline::tail {

// Follows the files of one source. It has no clock and no event loop: its owner calls run().
//
// A scan lists the files and decides what each one is: content that is being followed, known content that
// has moved, a copy that is being made of known content, or new content. tailer_scan.cpp holds that part,
// and tailer_recovery.cpp the slow searches that it starts.
class Tailer {
 public:
  // `wake` asks for a call of run() soon. `background` gets the work that would hold up other sources.
  Tailer(TailConfig config, SourceEnvironment environment, Intake& intake, Callback wake, Executor background,
         ReaderSettings reader = {});

  // Does a bounded amount of work. Returns when to call again, unless events_fd() gets readable first.
  Instant run(Instant now);
  // While it is held, it finds and recognises files but reads none.
  void hold(bool held) { held_ = held; }
  int events_fd() const { return watcher_.fd(); }

  // Before destruction: reads what it can of the files that could not be found again after a restart.
  void finish(Instant now);

 private:
  using Key = std::uint64_t;
  using Files = std::map<FileId, FoundFile>;

  struct Unpacking {
    Unpacking(std::shared_ptr<UnpackedFile> file, std::string archive)
        : file(std::move(file)), archive(std::move(archive)) {}

    std::shared_ptr<UnpackedFile> file;
    std::string archive;
    std::optional<BackgroundJob<bool>> job;  // While there is one, `file` belongs to it.
  };

  struct Entry {
    Entry(Intake& intake, Key key, Cursor cursor, std::uint64_t offset)
        : file(intake, std::to_string(key), std::move(cursor), offset) {}

    FollowedFile file;
    std::string container;                 // Whose log it is, if its path says so.
    std::optional<Instant> missing_since;  // No listed file holds the content.
    std::optional<Unpacking> unpacking;    // It is being read from an archive.
    std::set<FileId> searched;             // The archives that were asked for it since it went missing.
    std::optional<Key> older;              // Of the same log. Its history is read first.
    std::optional<Key> newer;              // Whose `older` this is.
    Instant attached_at;
    std::size_t open_searches = 0;
    bool announced = false;       // Writes to it come as events.
    bool matched = false;         // A pattern matches its name, and not just an earlier one.
    bool empty_at_first = false;  // So it has not been compared with anything yet.
    bool may_be_known = false;    // It has the name of missing content.
    bool overwritten = false;     // Its inode now holds other content.
    bool resting = false;         // Rotated, read to its end and closed. Scans notice if it changes.
    bool dormant = false;         // Closed, but remembered in case the file comes back.
    bool unsure = false;          // Not found since the start, so it may have had more lines.

    // Then it must be judged anew, as if it had only now been found.
    bool may_have_become_copy() const;
  };

  struct ArchiveSearch {
    FoundFile archive;
    std::vector<Key> keys;  // Whose content it may hold.
    bool unseen = false;    // If it holds none of that, it is new content.
  };
  struct ArchiveMatch {
    UnpackedFile::Match match = UnpackedFile::Match::none;
    std::optional<Key> key;  // Empty for new content.
    std::shared_ptr<UnpackedFile> file;
  };

  // A new file at the path of missing content. It is not read until the two have been compared.
  struct Trim {
    Key predecessor = 0;
    Instant due;
    std::optional<BackgroundJob<std::optional<std::uint64_t>>> job;
  };

  struct Losses {
    std::size_t count = 0;
    std::string latest;
    Instant shown_until;
  };

  // tailer.cpp
  void restore(Instant now);
  void read_turn(Instant now);
  void merge_turn(Instant now);
  void read(Key key, Instant now);
  void look_after_files(Instant now);
  void rest_finished_files(Instant now);
  bool retire_if_due(Key key, Instant now);
  void retire_removed(Key key);
  void give_up_excess(Instant now);
  void give_up(Key key, Instant now);
  void note_loss(const std::string& path, const std::string& cause, Instant now);
  Key add_entry();
  void attach(Key key, Descriptor descriptor, const FoundFile& found, Instant now);
  void stop_reading(Key key);
  void lose(Key key, Instant now);
  void forget(Key key);
  void scan_soon();

  // tailer_scan.cpp
  void scan(Instant now);
  void claim_known_files(Files& files, Instant now);
  void find_moved_content(Listing& listing, Instant now);
  void search_old_folders(Listing& listing, std::set<Key>& wanted, Instant now);
  void adopt(Files& candidates, std::set<Key>& wanted, Likeness likeness, Listing& listing, Instant now);
  std::vector<FoundFile> unseen_archives(const Listing& listing) const;
  void follow_new_files(Listing& listing, Instant now);
  void order_histories();
  void start_merging(Key key);
  bool is_copy(int fd, const std::vector<Key>& relatives, Instant now);
  Key follow(Descriptor descriptor, const FoundFile& found, std::optional<Key> predecessor, Instant now);

  // tailer_report.cpp
  void report(const Listing& listing, Instant now);

  // tailer_recovery.cpp
  void search_archive(const FoundFile& archive, const std::vector<Key>& keys, bool unseen);
  void suspect_trim(Key key, Key predecessor, Instant now);
  Instant recover(Instant now);  // Returns when to call it again.
  void start_archive_search();
  void conclude_archive_search(Instant now);
  bool keep_unpacking(Key key, Instant now);
  bool compare_with_predecessor(Key key, Trim& trim, Instant now);
  void start_comparison(Trim& trim, const FollowedFile& file, const FollowedFile& predecessor);
  void end_search_for(Key key);

  TailConfig config_;
  SourceEnvironment environment_;
  Intake& intake_;
  Callback wake_;
  Executor background_;
  ReaderSettings reader_;
  Watcher watcher_;
  FirstSight first_sight_;
  ArchiveMarks archive_marks_;
  std::map<Key, Entry> entries_;
  std::set<Key> ready_;  // May have something to read.
  bool held_ = false;
  std::map<Key, HistoryScout> merging_;  // The files whose histories are being merged. All others wait.
  bool merge_is_paused_ = false;
  Key next_key_ = 1;
  Key last_turn_ = 0;
  std::optional<Instant> started_;
  Instant last_scan_;
  Instant next_scan_;
  Instant earliest_scan_;
  Instant next_look_;

  std::set<std::string> passed_over_;  // Paths that the last scan could not take up.
  std::set<FileId> unpacked_copies_;   // Files that the last scan saw beside their own archive.
  std::deque<ArchiveSearch> archive_searches_;
  std::optional<BackgroundJob<ArchiveMatch>> archive_job_;  // For the first of those.
  std::set<std::string> unseen_archives_;                   // The paths of those that may be new content.
  std::set<Key> unpacking_;
  std::map<Key, Trim> trims_;

  std::optional<Instant> barren_since_;
  Losses losses_;
  std::map<std::string, Instant> dangling_since_;
  std::pair<std::string, bool> problem_;  // With whether it is partial.
};

}  // namespace oddline::tail
