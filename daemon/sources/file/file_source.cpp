#include "daemon/sources/file/file_source.h"

#include <algorithm>

#include "daemon/sources/file/rotated_history.h"
#include "daemon/sources/file/tailer.h"

namespace oddline {
namespace {

using Clock = std::chrono::steady_clock;

// After a run, events are left to gather this long. That spares a wake-up and a batch for every line.
constexpr Duration kGatherDelay{10};

// Drives a Tailer from the event loop.
class FileSource : public Source {
 public:
  FileSource(IoContext& io, const SourceConfig& config, Intake& intake, const SourceEnvironment& environment)
      : io_(io),
        tailer_(
            std::in_place, config.tail, environment, intake, [this] { run_after({}); },
            [this](Callback work) { background_.run(std::move(work)); }, config.reader),
        history_(std::in_place, config, environment, intake, [this] { run_after({}); }),
        next_run_(io),
        gathering_(io) {
    if (tailer_->events_fd() >= 0) events_.emplace(io, tailer_->events_fd());
    run_after({});
  }

  void stop(Callback done) override {
    next_run_.cancel();
    gathering_.cancel();
    events_.reset();
    history_.reset();
    tailer_->finish(Clock::now());
    tailer_.reset();
    run_later(io_, std::move(done));
  }

 private:
  void run_after(Duration delay) {
    next_run_.start(delay, [this] { run(); });
  }

  void run() {
    tailer_->hold(history_->keep_learning());
    const Clock::time_point due = tailer_->run(Clock::now());
    run_after(std::chrono::ceil<Duration>(due - Clock::now()));
    if (!events_ || listening_) return;
    listening_ = true;
    gathering_.start(kGatherDelay, [this] {
      events_->when_readable([this] {
        listening_ = false;
        run();
      });
    });
  }

  IoContext& io_;
  BackgroundThread background_;
  std::optional<tail::Tailer> tailer_;  // Empty once stopped.
  std::optional<tail::RotatedHistory> history_;
  std::optional<Readiness> events_;
  Timer next_run_;
  Timer gathering_;
  bool listening_ = false;
};

}  // namespace

std::unique_ptr<Source> make_file_source(IoContext& io, const SourceConfig& config, Intake& intake,
                                         const SourceEnvironment& environment) {
  return std::make_unique<FileSource>(io, config, intake, environment);
}

}  // namespace oddline
