#include "pipeline/watches/sources.h"

#include "pipeline/records/component.h"
#include "pipeline/text/ascii.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

// What stays of a file's name when it is rotated or dated: "api.log" of "api.log.1", "api" of
// "api-2026-03-02.log". Nothing stays of a peer's address.
std::string_view lasting_name_of(std::string_view name) {
  if (name.find(':') != std::string_view::npos) return {};
  if (const std::size_t suffix = name.find(".log"); suffix != std::string_view::npos)
    name = name.substr(0, suffix + 4);
  for (std::size_t at = 0; at + 1 < name.size(); ++at) {
    const bool is_year = name.substr(at, 2) == "20" && at + 3 < name.size() &&
                         ascii::is_digit(name[at + 2]) && ascii::is_digit(name[at + 3]) &&
                         (at == 0 || !ascii::is_digit(name[at - 1]));
    if (is_year || (name[at] == '.' && ascii::is_digit(name[at + 1]))) name = name.substr(0, at);
  }
  name = name.substr(0, name.find_last_not_of("-_.") + 1);
  return std::ranges::any_of(name, ascii::is_letter) ? name : "";
}

// Returns whether it is back after another.
bool is_back(std::uint64_t id, auto& recent) {
  if (id == recent.front()) return false;
  const bool was_there = std::ranges::count(recent, id) != 0;
  std::shift_right(recent.begin(), recent.end(), 1);
  recent.front() = id;
  return was_there;
}

}  // namespace

void Sources::forget(bool all) {
  place_.clear();
  file_ = nullptr;
  if (all) files_ = programs_ = {};
}

Series* Sources::start(std::uint64_t id, std::string_view name, std::string_view origin) {
  return table_.obtain({.id = id, .measure = Measure::stream_gap, .source = id}, [&](Series& source) {
    source.name = excerpt(name, kNameBytes);
    source.pace->origin = origin;
  });
}

void Sources::change_file(const Record& record) {
  place_ = record.container.empty() ? record.origin : record.container;
  file_ = nullptr;
  const std::string_view folder = record.origin.substr(0, record.origin.rfind('/') + 1);
  const std::string_view name =
      record.container.empty() ? lasting_name_of(record.origin.substr(folder.size())) : record.container;
  if (name.empty()) return;
  // A baseline's files are those of the same names in another folder.
  const std::uint64_t id =
      hash_text(name, hash_text(scene_.has_baseline || !record.container.empty() ? "" : folder));
  bool& is_mixed = table_.stream.pace->mixes_files;
  is_mixed = is_mixed || is_back(id, files_);
  if (is_mixed) file_ = start(id, name, record.origin);
  if (file_ != nullptr && file_->pace->origin != record.origin) file_->pace->origin = record.origin;
}

Series& Sources::by_program(const Record& record, const Pattern& pattern) {
  const std::string_view program = program_of(record);
  if (program.empty()) return table_.stream;
  const std::uint64_t id = hash_text(program, 1);
  bool& is_mixed = table_.stream.pace->mixes_programs;
  is_mixed = is_mixed || is_back(id, programs_);
  if (is_mixed && pattern.count >= tuning::kFewestLines) start(id, program, "");
  return table_.source(id);
}

}  // namespace oddline
