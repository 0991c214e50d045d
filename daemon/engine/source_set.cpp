#include "daemon/engine/source_set.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <filesystem>

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStopDeadline = 20s;

}  // namespace

std::vector<std::string> own_files(const Config& config) {
  std::vector<std::string> files;
  for (const SinkConfig& sink : config.sinks) {
    if (const auto* file = std::get_if<FileSink>(&sink.target)) files.push_back(file->path);
  }
  for (const char* output : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code unknown;
    if (std::filesystem::is_regular_file(output, unknown))
      files.push_back(std::filesystem::read_symlink(output, unknown));
  }
  return files;
}

SourceSet::Running SourceSet::make_running(const SourceConfig& source, const SourceEnvironment& environment) {
  Running running{source, environment.own_files};
  if (source.type == SourceType::kafka) {
    running.source = make_partitioned_(io_, source, host_);
    return running;
  }
  running.intake = std::make_shared<SourceIntake>(source, host_.streams.find(source.stream),
                                                  [&io = io_](Task task) { run_later(io, std::move(task)); });
  running.source = make_source(io_, source, *running.intake, environment);
  return running;
}

std::vector<std::string> SourceSet::start(const Config& config) {
  const SourceEnvironment environment{
      .state_dir = config.state_dir, .own_files = own_files(config), .memory = memory_};
  std::vector<std::string> failures;
  for (const SourceConfig& source : config.sources) {
    if (std::ranges::count(running_, source, &Running::config) != 0) continue;
    try {
      Running started = make_running(source, environment);
      spdlog::info("source {} feeds stream \"{}\"", source.name, source.stream);
      const std::lock_guard lock(mutex_);
      running_.push_back(std::move(started));
    } catch (const std::exception& error) {
      failures.push_back("source " + source.name + ": " + error.what());
    }
  }
  return failures;
}

void SourceSet::stop_others(const Config& config, Callback done) {
  const std::vector<std::string> written = own_files(config);
  const auto stays = [&](const Running& running) {
    return std::ranges::count(config.sources, running.config) != 0 &&
           (running.config.type != SourceType::file || running.own_files == written);
  };
  {
    const std::lock_guard lock(mutex_);
    for (Running& running : std::exchange(running_, {})) {
      (stays(running) ? running_ : stopping_).push_back(std::move(running));
    }
  }

  const Callback finish = [this, done = std::move(done)] {
    stopping_.clear();
    done();
  };
  deadline_.start(stopping_.empty() ? 0s : kStopDeadline, finish);
  const auto remaining = std::make_shared<std::size_t>(stopping_.size());
  for (const Running& running : stopping_) {
    running.source->stop([this, remaining, finish] {
      if (--*remaining == 0) deadline_.start(0s, finish);  // Not now: the source is on the call stack.
    });
  }
}

void SourceSet::clear() {
  stopping_.clear();
  const std::lock_guard lock(mutex_);
  running_.clear();
}

void SourceSet::resume_waiting() {
  for (const auto* group : {&running_, &stopping_}) {
    for (const Running& running : *group) {
      if (running.intake) running.intake->resume_waiting();
    }
  }
}

std::vector<SourceStatus> SourceSet::status() const {
  const std::lock_guard lock(mutex_);
  std::vector<SourceStatus> status;
  status.reserve(running_.size());
  for (const Running& running : running_) {
    status.push_back(running.intake ? running.intake->status()
                                    : static_cast<const PartitionedSource&>(*running.source).status());
  }
  return status;
}

}  // namespace oddline
