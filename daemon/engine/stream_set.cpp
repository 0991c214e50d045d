#include "daemon/engine/stream_set.h"

#include <set>

namespace oddline {
namespace {

std::set<std::string> streams_fed_by(const Config& config) {
  std::set<std::string> names;
  for (const SourceConfig& source : config.sources) names.insert(source.stream);
  return names;
}

bool retire(StreamWorker& worker) {
  worker.call([](Pipeline& pipeline) { pipeline.finish(); });
  return worker.sync();
}

}  // namespace

void StreamSet::configure(const Config& config) {
  auto next = members_;
  std::vector<Task> changes;  // Run once nothing can fail any more.
  for (const std::string& name : streams_fed_by(config)) {
    const StreamConfig wanted = config.stream(name);
    Member& member = next[name];
    if (!member.worker) {
      member.worker = make_worker_(name, wanted.settings);
    } else if (wanted.settings != member.config.settings) {
      changes.emplace_back([worker = member.worker, wanted] { worker->reconfigure(wanted.settings); });
    }
    if (wanted.model != member.config.model) {
      changes.emplace_back([worker = member.worker, model = std::make_shared<ModelFile>(wanted.model)] {
        worker->set_model(model);
      });
    }
    member.config = wanted;
  }
  for (const Task& change : changes) change();
  const std::lock_guard lock(mutex_);
  members_ = std::move(next);
}

void StreamSet::retire_others(const Config& config) {
  const std::set<std::string> fed = streams_fed_by(config);
  for (const auto& [name, member] : decltype(members_)(members_)) {
    // One whose state cannot be stored yet stays until the next reload.
    if (fed.contains(name) || !retire(*member.worker)) continue;
    const std::lock_guard lock(mutex_);
    members_.erase(name);
  }
}

void StreamSet::retire_stored(const std::string& name) { retire(*make_worker_(name, {})); }

std::shared_ptr<StreamWorker> StreamSet::find(std::string_view stream) const {
  const std::lock_guard lock(mutex_);
  const auto found = members_.find(configured_stream(stream));
  return found != members_.end() ? found->second.worker : nullptr;
}

std::vector<std::shared_ptr<StreamWorker>> StreamSet::all() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<StreamWorker>> workers;
  workers.reserve(members_.size());
  for (const auto& [name, member] : members_) workers.push_back(member.worker);
  return workers;
}

}  // namespace oddline
