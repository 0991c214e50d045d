#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/incidents/gated_mutex.h"
#include "pipeline/record.h"

// Follows a failure line to the service that it complains of.
namespace oddline {

struct Symptom;

// What a line names as its peer: "10.0.0.5:5432", "checkout:8080", or a bare name such as "redis".
// Addresses come first.
std::vector<std::string> blamed_in(std::string_view text);
inline bool is_address(std::string_view blamed) { return blamed.find(':') != std::string_view::npos; }

// Something that writes logs and can be blamed: a stream, one component of a stream that has several
// ("syslog/postgres"), or the streams whose names begin alike ("pods/shop/web").
struct Service {
  std::string stream;  // One that holds its records.
  std::string name;

  // Whether `other` is this service or a part of it.
  bool holds(const Service& other) const { return (other.name + '/').starts_with(name + '/'); }
};

// Which names and ports belong to which service, and how each last said that it was stopping. It stores
// nothing: streams introduce themselves again when they are loaded. Thread-safe.
class Directory {
 public:
  // `component` may be empty.
  void add(const std::string& stream, const std::string& component);
  void remove_stream(const std::string& stream);
  // Notes the port of a line such as "listening on 0.0.0.0:8080".
  void introduce(const std::string& stream, const std::string& component, std::string_view line);
  // The record says that its writer is stopping. Times are Moment::common.
  void note_last_words(const std::string& stream, const Record& record, Time time);

  Service writer_of(const Symptom& symptom) const;
  // The first other service that the symptom names.
  std::optional<Service> accused_by(const Symptom& symptom) const;

  struct LastWords {
    Service service;
    std::string words;
    Time time;
  };
  // Of the service that stopped nearest to that time, if any was near. Only `within` counts, if it is given.
  std::optional<LastWords> last_words_near(Time time, const std::optional<Service>& within) const;

 private:
  friend class Episodes;

  void claim(const std::string& key, const Service& service);
  // A stream's only component goes by the stream's name.
  Service shortened(Service service) const;
  std::optional<Service> sole_owner_of(const std::string& key) const;

  struct Components {
    std::string first;
    bool has_more = false;
  };

  mutable GatedMutex mutex_;
  std::multimap<std::string, Service, std::less<>> owners_;  // By a name, or by ":port".
  std::map<std::string, Components> components_;             // By stream.
  std::map<std::string, LastWords> last_words_;              // By the service's name.
};

}  // namespace oddline
