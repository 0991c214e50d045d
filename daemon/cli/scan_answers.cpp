#include "daemon/cli/scan_answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "daemon/cli/daemon_commands.h"
#include "daemon/cli/scan_output.h"
#include "daemon/net/descriptor.h"
#include "pipeline/incidents/began.h"
#include "storage/store.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;

struct PrivateFolder {
  PrivateFolder() {
    if (mkdtemp(path.data()) == nullptr) throw_errno("cannot create " + path);
  }
  PrivateFolder(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "oddline-XXXXXX";
};

}  // namespace

void ScanAnswers::load(const std::string& state_dir, const Pipelines& pipelines, Episodes& episodes) {
  if (!fs::exists(StatePaths{state_dir}.database())) return;
  const PrivateFolder folder;
  const std::string copy = folder.path + "/state";
  copy_state({.state_dir = state_dir}, copy);
  const Store store({copy});

  std::set<std::string> marks;  // That of an episode is in each of its streams.
  std::set<std::string> mutes;
  for (const auto& [name, pipeline] : pipelines) {
    store.read_state(name, [&into = *pipeline](const StateKey& key, std::string_view value) {
      if (key.table == Table::mark) into.load(key, value);
    });
    for (Stream* stream : pipeline->streams()) {
      for (const Mark& mark : stream->marks()) {
        (mark.until ? mutes : marks).insert(mark.id);
        if (mark.until && stream->remove_mark(mark.id))
          mutes_[pipeline.get()].push_back({stream->name(), mark});
      }
    }
  }
  // Of a stream's mute, only the incidents that it held back say when it was.
  for (IncidentQuery query;;) {
    const std::vector<StoredIncident> page = store.list_incidents(query);
    if (page.empty()) break;
    query.before = page.back().sequence;
    for (const auto& [incident, muted, sequence] : page) {
      if (muted) muted_.emplace(incident.stream, std::pair(began_of(incident), incident.last_seen));
    }
  }
  const std::vector<Deploy> deploys = store.read_deploys();
  for (const Deploy& deploy : deploys) episodes.add_deploy(deploy);
  if (marks.empty() && mutes.empty() && muted_.empty() && deploys.empty()) return;
  summary_ = fmt::format("{}, {}, {} and {}", counted(marks.size(), "mark"), counted(mutes.size(), "mute"),
                         counted(muted_.size(), "muted incident"), counted(deploys.size(), "deploy"));
}

void ScanAnswers::pass_time(Pipeline& pipeline, Time now) {
  const auto own = mutes_.find(&pipeline);
  if (own == mutes_.end()) return;
  for (auto& [name, mark, has_begun] : own->second) {
    const bool holds = mark.made <= now && now < mark.until;
    Stream* stream = holds != has_begun ? pipeline.find(name) : nullptr;
    if (stream == nullptr) continue;
    has_begun = holds;
    if (holds) {
      stream->add_mark(mark);
    } else {
      stream->remove_mark(mark.id);
    }
  }
}

bool ScanAnswers::was_muted(const Incident& incident) const {
  const auto [first, last] = muted_.equal_range(incident.stream);
  return std::any_of(first, last, [&](const auto& entry) {
    return entry.second.first <= incident.last_seen && began_of(incident) <= entry.second.second;
  });
}

}  // namespace oddline
