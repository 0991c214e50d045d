#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "daemon/sources/file/first_sight.h"
#include "daemon/sources/file/followed_file.h"
#include "daemon/sources/file/recognise.h"
#include "daemon/sources/file/watcher.h"

namespace oddline::tail {

// Follows the files of one source. It has no clock and no event loop: its owner calls run().
//
// A scan lists the files and decides what each one is: content that is being followed, known content that
// has moved, a copy that is being made of known content, or new content. tailer_scan.cpp holds that part.
class Tailer {
 public:
  // `wake` asks for a call of run() soon.
  Tailer(TailConfig config, SourceEnvironment environment, Intake& intake, Callback wake);

  // Does a bounded amount of work. Returns when to call again, unless events_fd() gets readable first.
  Instant run(Instant now);
  int events_fd() const { return watcher_.fd(); }

  // Before destruction: reads what it can of the files that could not be found again after a restart.
  void finish(Instant now);

 private:
  using Key = std::uint64_t;
  using Files = std::map<FileId, FoundFile>;

  struct Entry {
    FollowedFile file;
    std::optional<Instant> missing_since;  // No listed file holds the content.
    bool announced = false;                // Writes to it come as events.
    bool empty_at_first = false;           // So it has not been compared with anything yet.
    bool overwritten = false;              // Its inode now holds other content.
    bool dormant = false;                  // Closed, but remembered in case the file comes back.

    // Then it must be judged anew, as if it had only now been found.
    bool may_have_become_copy() const;
  };

  // tailer.cpp
  void restore(Instant now);
  void read_turn(Instant now);
  void read(Key key, Instant now);
  void look_after_files(Instant now);
  bool retire_if_due(Key key, Instant now);
  void give_up_excess();
  void give_up(Key key);
  void attach(Key key, Descriptor descriptor, const FoundFile& found);
  void lose(Key key, Instant now);
  void forget(Key key);
  void scan_soon();

  // tailer_scan.cpp
  void scan(Instant now);
  void claim_open_files(Files& files, Instant now);
  void find_moved_content(Files& files, Instant now);
  void adopt(Files& candidates, std::set<Key>& wanted, Likeness likeness);
  void adopt_archives(const Files& candidates, const std::set<Key>& wanted);
  void follow_new_files(Listing& listing, Instant now);
  bool is_copy(int fd, const std::vector<Key>& relatives, Instant now);
  Key follow(Descriptor descriptor, const FoundFile& found, Instant now);
  void report(const Listing& listing, Instant now);

  TailConfig config_;
  SourceEnvironment environment_;
  Intake& intake_;
  Callback wake_;
  Watcher watcher_;
  FirstSight first_sight_;
  std::map<Key, Entry> entries_;
  std::set<Key> ready_;  // May have something to read.
  Key next_key_ = 1;
  Key last_turn_ = 0;
  std::optional<Instant> started_;
  Instant last_scan_;
  Instant next_scan_;
  Instant earliest_scan_;
  Instant next_look_;
  std::optional<Instant> barren_since_;
  std::string problem_;
};

}  // namespace oddline::tail
