#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/incidents/gated_mutex.h"
#include "pipeline/records/record.h"

// Follows a failure line to the stream that it complains of.
namespace oddline {

// What a line names as its peer: "10.0.0.5:5432", "checkout:8080", or a bare name such as "redis".
// Addresses come first.
std::vector<std::string> blamed_in(std::string_view text);

// Which names and ports belong to which stream, and how each last said that it was stopping. It stores
// nothing: streams introduce themselves again when they are loaded. Thread-safe.
class Directory {
 public:
  void add_stream(const std::string& stream);
  void remove_stream(const std::string& stream);
  // Notes the port of a line such as "listening on 0.0.0.0:8080".
  void introduce(const std::string& stream, std::string_view line);
  // The stream has said that it is stopping. Times are Moment::common.
  void note_last_words(const std::string& stream, const Record& record, Time time);

  // The other stream that the first of a line's blamed_in() stands for, or an empty string.
  std::string accused_by(const std::string& stream, const std::vector<std::string>& blamed) const;

  struct LastWords {
    std::string stream;
    std::string words;
    Time time;
  };
  // Of the stream that stopped nearest to that time, if any was near. An empty `stream` stands for all.
  std::optional<LastWords> last_words_near(Time time, const std::string& stream) const;

 private:
  friend class Episodes;

  mutable GatedMutex mutex_;
  std::multimap<std::string, std::string, std::less<>> owners_;  // By a name, or by ":port".
  std::map<std::string, LastWords> last_words_;
};

}  // namespace oddline
