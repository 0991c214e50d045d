#pragma once

#include <array>

#include "pipeline/series/table.h"
#include "pipeline/watches/scene.h"

namespace oddline {

// Tells apart the files, containers or programs that are mixed in one stream, so that each is watched as it
// would be alone. Those that only follow each other, as a log follows its baseline, are not told apart.
class Sources {
 public:
  // Both must outlive it.
  Sources(const Scene& scene, SeriesTable& table) : scene_(scene), table_(table) {}

  // The source of a record that has just been counted. It is the stream itself unless that mixes several.
  Series& of(const Record& record, const Pattern& pattern) {
    if ((record.container.empty() ? record.origin : record.container) != place_) change_file(record);
    if (file_ != nullptr) return *file_;
    Series* const known = pattern.handles.source;
    return known != nullptr && (pattern.this_step > 1 || known->id != 0) ? *known
                                                                         : by_program(record, pattern);
  }
  // It must look its file up again. With `all`, what comes next is not mixed with what came before.
  void forget(bool all);

 private:
  using Recent = std::array<std::uint64_t, 4>;  // The latest first.

  void change_file(const Record& record);
  Series& by_program(const Record& record, const Pattern& pattern);
  Series* start(std::uint64_t id, std::string_view name, std::string_view origin);

  const Scene& scene_;
  SeriesTable& table_;
  std::string place_;       // The latest record's container or origin,
  Series* file_ = nullptr;  // and its source if there are several.
  Recent files_{};
  Recent programs_{};
};

}  // namespace oddline
