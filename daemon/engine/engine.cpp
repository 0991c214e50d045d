#include "daemon/engine/engine.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <future>
#include <set>

#include "daemon/engine/clock.h"
#include "daemon/engine/earlier_pages.h"
#include "daemon/sinks/routing.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/partition_name.h"

namespace oddline {
namespace {

StoreLimits store_limits(const Limits& limits) {
  return {.incidents = {.max_count = limits.max_incidents, .max_age = limits.incident_retention},
          .max_queue_length = limits.max_outbox};
}

void check_reloadable(const Config& running, const Config& wanted) {
  for (const auto& [key, same] : {std::pair{"state_dir", running.state_dir == wanted.state_dir},
                                  {"workers", running.workers == wanted.workers},
                                  {"http.listen", running.http.listen == wanted.http.listen},
                                  {"http.tls", running.http.tls == wanted.http.tls},
                                  {"http.token_file", running.http.token_file == wanted.http.token_file}}) {
    if (!same) throw std::runtime_error(fmt::format("{} has changed, which takes a restart", key));
  }
}

std::string joined(const std::vector<std::string>& messages) {
  return fmt::to_string(fmt::join(messages, "; "));
}

}  // namespace

Engine::Engine(IoContext& io, Config config, MakePartitionedSource make_partitioned)
    : started_(wall_time()),
      config_(std::move(config)),
      memory_(std::make_shared<MemoryBudget>(config_.limits.max_memory, config_.largest_request())),
      store_({config_.state_dir}),
      pool_(config_.workers),
      committer_(store_, store_limits(config_.limits), [this] { router_.wake(); }),
      outbox_(store_, committer_),
      router_(config_.sinks, config_.http.base_url(), with_earlier_pages(outbox_, store_, config_.sinks)),
      write_outage_(
          StatePaths{config_.state_dir}.write_outage(),
          {committer_, outbox_, [this](const IncidentEvent& event) { return router_.queues_for(event); },
           [this] { router_.wake(); }}),
      episodes_(std::make_shared<Episodes>()),
      streams_(
          [this](const std::string& name, const StreamSettings& settings, StreamWorker::Follower follower) {
            const auto queues_for = [this](const IncidentEvent& event) { return router_.queues_for(event); };
            return std::make_shared<StreamWorker>(
                name, settings, store_,
                StreamWorker::Services{pool_.make_queue(), committer_, queues_for, std::move(follower),
                                       memory_, episodes_});
          }),
      sources_(io, {store_, committer_, streams_}, std::move(make_partitioned), memory_) {}

// The threads call into each other's objects, so all must end before any is destroyed.
Engine::~Engine() {
  sources_.clear();
  pool_.stop();
  router_.stop();
  committer_.stop();
}

void Engine::start() {
  committer_.observe(write_outage_);
  for (const Deploy& deploy : store_.read_deploys()) episodes_->add_deploy(deploy);
  streams_.configure(config_);
  if (const auto failures = sources_.start(config_); !failures.empty())
    throw std::runtime_error(joined(failures));
  if (config_.sources.empty()) spdlog::warn("no source is configured, so there is nothing to watch");
  resolve_orphaned_incidents();
  for (const SinkStatus& sink : sink_status()) {
    if (sink.type.empty()) spdlog::warn("sink {}: {} ({} alerts)", sink.queue, sink.problem, sink.backlog);
  }
  running_ = true;
}

void Engine::resolve_orphaned_incidents() {
  std::set<std::string> orphaned;
  for (const std::string& stream : store_.streams_with_open_incidents()) {
    if (streams_.is_partitioned(partitioned_stream(stream))) continue;  // Its next owner carries them on.
    if (stream != kOwnStream && !streams_.find(stream)) orphaned.emplace(configured_stream(stream));
  }
  for (const std::string& stream : orphaned) {
    spdlog::info("no source feeds stream \"{}\" any more, so its open incidents are resolved", stream);
    streams_.retire_stored(stream);
  }
}

bool Engine::tick() {
  memory_->review();
  bool progress = true;
  for (const auto& worker : streams_.all()) progress &= worker->tick();
  sources_.resume_waiting();
  return progress;
}

void Engine::apply_to_streams_and_routes(const Config& config) {
  streams_.configure(config);
  router_.reconfigure(config.sinks, config.http.base_url());
}

void Engine::switch_sources(const Config& config, const std::function<void(const std::string&)>& done) {
  committer_.hurry();
  sources_.stop_others(config, [this, config, done] { done(joined(sources_.start(config))); });
}

void Engine::reload(const std::function<Config()>& load,
                    const std::function<void(const std::string&)>& done) {
  const auto finish = [this, done](const std::string& problem) {
    streams_.retire_others(config_);
    committer_.set_limits(store_limits(config_.limits));
    memory_->set_limit(config_.limits.max_memory, config_.largest_request());
    {
      const std::lock_guard lock(mutex_);
      reload_problem_ = problem;
    }
    done(problem);
  };
  const auto go_back = [this, finish](const std::string& problem) {
    switch_sources(config_, [this, finish, problem](const std::string& lost_sources) {
      std::vector<std::string> problems{problem};
      if (!lost_sources.empty()) problems.push_back("and going back failed for " + lost_sources);
      try {
        apply_to_streams_and_routes(config_);
      } catch (const std::exception& error) {
        problems.push_back(std::string("and going back failed: ") + error.what());
      }
      finish(joined(problems));
    });
  };

  Config wanted;
  try {
    wanted = load();
    check_reloadable(config_, wanted);
    streams_.configure(wanted);
  } catch (const std::exception& error) {
    return finish(error.what());
  }
  try {
    router_.reconfigure(wanted.sinks, wanted.http.base_url());
  } catch (const std::exception& error) {
    return go_back(error.what());
  }
  switch_sources(wanted, [this, wanted, finish, go_back](const std::string& problem) {
    if (!problem.empty()) return go_back(problem);
    config_ = wanted;
    finish("");
  });
}

void Engine::stop_sources(Callback done) {
  running_ = false;
  committer_.hurry();
  sources_.stop_others({}, std::move(done));
}

std::string Engine::close() {
  bool stored = true;
  for (const auto& worker : streams_.all()) stored &= worker->sync();
  std::string problem = stored ? "" : committer_.status().problem;
  pool_.stop();
  router_.stop();
  committer_.stop();
  return problem;
}

EngineStatus Engine::status() const {
  EngineStatus status{.started = started_,
                      .storage = committer_.status(),
                      .memory = memory_->status(),
                      .sources = sources_.status(),
                      .sinks = sink_status()};
  status.storage.unreadable = store_.unreadable().count();
  if (!status.storage.problem.empty()) status.not_ready = "the state cannot be written";
  if (!running_) status.not_ready = "stopping";
  for (const auto& worker : streams_.all()) status.workers.push_back(worker->status());
  const std::lock_guard lock(mutex_);
  status.reload_problem = reload_problem_;
  return status;
}

std::vector<Deploy> Engine::deploys() const { return episodes_->deploys(); }

bool Engine::add_deploy(const Deploy& deploy) const {
  Changes changes("");
  changes.put_deploy(deploy);
  if (const auto oldest = episodes_->add_deploy(deploy)) changes.erase_deploy(*oldest);
  return commit_and_wait(std::move(changes));
}

bool Engine::remove_deploy(const Deploy& deploy) const {
  Changes changes("");
  changes.erase_deploy(deploy);
  episodes_->remove_deploy(deploy);
  return commit_and_wait(std::move(changes));
}

bool Engine::commit_and_wait(Changes changes) const {
  const auto stored = std::make_shared<std::promise<bool>>();
  std::future<bool> outcome = stored->get_future();
  committer_.submit({.changes = std::move(changes),
                     .replies = {[stored](bool durable) { stored->set_value(durable); }},
                     .on_attempt = [](bool) {}});
  return outcome.get();
}

std::vector<SinkStatus> Engine::sink_status() const {
  std::map<std::string, QueueStatus> queues = store_.queues();
  std::vector<SinkStatus> sinks;
  for (const DestinationStatus& destination : router_.status()) {
    const QueueStatus queue = queues[destination.queue];
    sinks.push_back(
        {destination, queue.length - std::min<std::size_t>(queue.length, destination.held), queue.dropped});
    queues.erase(destination.queue);
  }
  for (const auto& [name, queue] : queues) {
    if (queue.length == 0) continue;
    sinks.push_back(
        {{.queue = name, .problem = "it is no longer configured; its alerts wait for a sink of that name"},
         queue.length,
         queue.dropped});
  }
  return sinks;
}

}  // namespace oddline
