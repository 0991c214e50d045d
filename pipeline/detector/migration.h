#pragma once

#include <memory>
#include <string_view>

#include "pipeline/incidents/incident.h"
#include "pipeline/state/change_log.h"

namespace oddline {

class Scene;
class Watches;

// Format 1 stored an incident as its alert JSON, with fewer members. Throws std::exception if it is none.
Incident incident_from_format_1(std::string_view json);

// Turns what state formats 1 and 2 knew of a stream's rates, gaps and values into series. Nothing else in the
// pipeline knows those formats. It does nothing to a stream that is stored in the present one.
class Migration {
 public:
  // Both must outlive it.
  Migration(Scene& scene, Watches& watches);
  ~Migration();

  // It is shown every stored entry first. Returns whether that is of an earlier format, and so dealt with.
  bool load(Table table, std::uint64_t id, std::string_view bytes);
  // Call it after the last entry, before the patterns are made anew by another tokenizer.
  void convert();
  // Erases the entries that it has converted.
  void erase(StreamWriter& writer) const;

 private:
  struct Earlier;
  std::unique_ptr<Earlier> earlier_;
};

}  // namespace oddline
