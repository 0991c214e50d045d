#include "daemon/cli/scan.h"

#include <fmt/format.h>

#include <fstream>
#include <list>
#include <mutex>

#include "daemon/cli/scan_answers.h"
#include "daemon/cli/scan_feed.h"
#include "daemon/cli/scan_output.h"
#include "daemon/cli/scan_plan.h"
#include "daemon/cli/scan_report.h"
#include "daemon/engine/clock.h"
#include "daemon/net/descriptor.h"
#include "daemon/sources/past/merge.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/learning/stream_classifier.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr int kExitAnomaly = 1;
// A pipe that is open for this long is taken to follow a live log, whose reader cannot wait for its end.
constexpr Duration kLongestBatchPipe = 1min;

// Lines of a feature's name and its weight.
Features read_weights(const std::string& path) {
  Features weights{};
  std::ifstream file(path);
  for (std::string name; file >> name;) {
    const auto* const known = std::ranges::find(kFeatureNames, name);
    if (known == kFeatureNames.end() || !(file >> weights.at(known - kFeatureNames.begin()))) break;
  }
  if (!file.eof()) throw std::runtime_error("cannot read weights from " + printable(path));
  return weights;
}

class Scan {
 public:
  explicit Scan(const ScanOptions& options)
      : options_(options), plan_(plan_scan(options)), output_(options.shows_all), dry_run_(plan_.sinks) {
    for (const std::string& warning : plan_.warnings) terminal_.warn(warning);
    if (!options.html.empty()) report_.emplace(options.html);
    episodes_->set_gate([this] { turns_.wait(); });
    for (const auto& [name, stream] : plan_.streams) add_pipeline(name, stream.config);
    if (is_replay()) load_answers();
  }

  void read(Role role) {
    std::vector<std::pair<Pipeline*, std::vector<LogSpec>>> work;
    for (const auto& [name, stream] : plan_.streams) {
      const std::vector<LogSpec>& logs = role == Role::live ? stream.logs : stream.baselines;
      if (!logs.empty()) work.emplace_back(pipelines_.at(name).get(), logs);
      for (const LogSpec& log : logs)
        (role == Role::live ? input_.files : input_.baselines)
            .push_back(printable(log.path == "-" ? "stdin" : log.path));
    }
    if (options_.separate || is_replay()) {
      raise_open_file_limit();
      turns_.run(work.size(), [&](std::size_t i) { read_in_turns(*work[i].first, work[i].second, role); });
      end_incidents();
    } else if (!work.empty()) {
      read_alone(*work.front().first, work.front().second, role);
    }
  }

  int conclude() {
    std::vector<Stream*> streams;
    for (const auto& [name, pipeline] : pipelines_)
      std::ranges::copy(pipeline->streams(), std::back_inserter(streams));
    warn_of_what_was_not_judged(streams);
    if (report_) report_->write(streams, input_, now_);
    if (prints_episodes()) {
      terminal_.print(output_.take_episodes(/*only_ended=*/false) + output_.take_information());
      if (is_replay()) terminal_.print(render(dry_run_.finish()));
      std::fflush(stdout);
      fmt::print(stderr, "{} in {}\n", counted(incidents_, "incident"), counted(input_.lines, "line"));
      terminal_.print(output_.total(judged_, input_.lines));
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error("cannot write the result");
    return options_.fail_on_anomaly && incidents_ > 0 ? kExitAnomaly : 0;
  }

 private:
  bool is_replay() const { return !options_.config.empty(); }
  bool prints_episodes() const { return !options_.json && !options_.findings && !options_.features; }
  Time since(Role role) const {
    return role == Role::live ? options_.since.value_or(Time::min()) : Time::min();
  }

  void add_pipeline(const std::string& name, StreamConfig config) {
    if (report_) config.settings.charted = ScanReport::kCharted;
    Pipeline& pipeline = *(pipelines_[name] = std::make_unique<Pipeline>(
                               name, config.settings, UntimedRecords::evenly_spaced, episodes_));
    if (!is_replay()) pipeline.tell_only_of_ends();
    if (!config.model.empty()) pipeline.set_classifier(load_classifier(config.model));
    if (!options_.weights.empty()) pipeline.set_weights(read_weights(options_.weights));
    if (options_.findings) {
      pipeline.on_finding([this](const Incident& incident, const Finding& finding) {
        print_in_turn(printable(to_json(incident, finding)));
      });
    }
    if (options_.features) {
      print_in_turn(fmt::format("line {}", fmt::join(kFeatureNames, " ")));
      pipeline.on_features([this](std::uint64_t line, const Features& features) {
        print_in_turn(fmt::format("{} {:.4f}", line, fmt::join(features, " ")));
      });
    }
  }

  void load_answers() {
    try {
      answers_.load(plan_.state_dir, pipelines_, *episodes_);
      if (!answers_.summary().empty()) terminal_.warn("replaying with the daemon's " + answers_.summary());
    } catch (const std::runtime_error& error) {
      terminal_.warn(fmt::format("the daemon's marks, mutes and deploys are left out: {}", error.what()));
    }
  }

  void look_into(std::vector<LogSpec>& logs) const {
    if (logs.size() == 1) return;
    for (LogSpec& log : logs) log.begins = first_time_of(log, now_);
  }

  // The scan's only stream. Its logs are read one after another unless all are dated.
  void read_alone(Pipeline& pipeline, std::vector<LogSpec> logs, Role role) {
    look_into(logs);
    if (logs.size() > 1 && std::ranges::count(logs, Time::min(), &LogSpec::begins) > 0) {
      for (const LogSpec& log : logs) read_alone(pipeline, {log}, role);
      return;
    }
    const auto on_idle = [this] {
      end_incidents();
      print_ended_episodes();
    };
    SinceFeed feed(pipeline, role, since(role));
    Merge merge(std::move(logs), {.now = now_, .reads_ahead = true, .on_idle = on_idle});
    merge.on_break = [&] { pipeline.interrupt(); };
    merge.on_end = [&](const PastLog::Progress& log) { note_end(log, role); };
    merge.on_progress = [&](const PastLog::Progress& log) {
      if (pipeline.has_alerts()) collect(pipeline, now_);
      if (log.share < 0 && wall_time() - now_ > kLongestBatchPipe) print_ended_episodes();
      terminal_.show(log);
    };
    while (merge.read(feed)) {
    }
    end_incidents();
    note_period(feed, role);
  }

  void read_in_turns(Pipeline& pipeline, std::vector<LogSpec> logs, Role role) {
    look_into(logs);
    SinceFeed feed(pipeline, role, since(role));
    TimedFeed timed(pipeline, feed, turns_, [&](Time now) {
      answers_.pass_time(pipeline, now);
      if (pipeline.has_alerts()) collect(pipeline, now);
    });
    Merge merge(std::move(logs), {.now = now_, .reads_ahead = pipelines_.size() == 1});
    // A configured source's files follow on from each other, so a gap between them is a silence.
    if (!is_replay()) merge.on_break = [&] { pipeline.interrupt(); };
    merge.on_end = [&](const PastLog::Progress& log) { note_end(log, role); };
    merge.on_progress = [&](const PastLog::Progress& log) { terminal_.show(log); };
    while (!turns_.has_failed() && merge.read(timed)) {
    }
    timed.finish();
    note_period(feed, role);
  }

  void note_end(const PastLog::Progress& log, Role role) {
    // One damaged archive among weeks of them should not cost the whole replay.
    if (!log.failure.empty() && !is_replay()) throw std::runtime_error(log.failure);
    const std::lock_guard lock(totals_mutex_);
    if (!log.failure.empty()) terminal_.warn(log.failure);
    const auto warn = [&](std::string_view problem) {
      terminal_.warn(fmt::format("{}: {}", log.name, problem));
    };
    const ReaderCounts& counts = log.counts;
    if (!counts.time_problem.empty()) warn(counts.time_problem);
    if (counts.undecodable > 0) {
      warn(
          fmt::format("{} of its lines do not decode; they were scored without the bad bytes. If it is in "
                      "another encoding, name that with {}",
                      counts.undecodable, is_replay() ? "the source's `encoding`" : "--encoding"));
    }
    if (counts.truncated > 0)
      warn(fmt::format("{} of its lines went past the limit for a record and were cut", counts.truncated));
    if (role == Role::live) input_.lines += counts.lines;
  }

  void note_period(const SinceFeed& feed, Role role) {
    if (role != Role::live) return;
    const std::lock_guard lock(totals_mutex_);
    judged_ = {std::min(judged_.first, feed.judged.first), std::max(judged_.last, feed.judged.last)};
    last_learned_ = std::max(last_learned_, feed.last_learned);
  }

  void warn_of_what_was_not_judged(const std::vector<Stream*>& streams) {
    if (judged_.first == Time::max() && last_learned_ != Time::min()) {
      throw std::runtime_error(
          fmt::format("no line is as recent as --since asks; the last is of {}", format_time(last_learned_)));
    }
    const auto unsettled = std::ranges::count_if(streams, [](const Stream* stream) {
      const StreamStatus status = stream->status();
      return status.learning && status.records > 0;
    });
    if (unsettled == 0) return;
    terminal_.warn(fmt::format(
        "{} ended before oddline had learned what is routine, so only plain failures were looked for{}",
        streams.size() == 1 ? "the input" : fmt::format("{} of the streams", unsettled),
        is_replay() ? "" : "; give it more lines, or a healthy log as --baseline"));
  }

  void collect(Pipeline& pipeline, Time now) {
    for (IncidentEvent& event : pipeline.take_events()) {
      turns_.wait();
      const bool ends = event.type == IncidentEvent::Type::resolved;
      event.muted = answers_.was_muted(event.incident);
      // What only the end of the logs has ended is still open, as far as a sink knows.
      if (now != Time::max() || !ends) dry_run_.add(event, now != Time::max() ? now : judged_.last);
      if (!ends) continue;
      ++incidents_;
      if (report_) report_->add(event.incident);
      if (prints_episodes()) {
        output_.add(std::move(event.incident));
      } else if (!options_.findings && !options_.features) {
        print_in_turn(printable(to_json(event.incident)));
      }
    }
    if (!prints_episodes()) std::fflush(stdout);
  }

  void end_incidents() {
    for (const auto& [name, pipeline] : pipelines_) {
      pipeline->finish();
      collect(*pipeline, Time::max());
    }
    terminal_.clear();
  }

  void print_ended_episodes() {
    terminal_.print(output_.take_episodes(/*only_ended=*/true) + output_.take_information());
    std::fflush(stdout);
  }

  void print_in_turn(const std::string& line) {
    turns_.wait();
    terminal_.print(line + '\n');
  }

  const ScanOptions& options_;
  const Time now_ = wall_time();
  const ScanPlan plan_;
  Terminal terminal_;
  Turns turns_;

  // A stream uses these only in its turn.
  std::shared_ptr<Episodes> episodes_ = std::make_shared<Episodes>();
  ScanOutput output_;
  DryRun dry_run_;
  std::optional<ScanReport> report_;
  std::uint64_t incidents_ = 0;

  ScanAnswers::Pipelines pipelines_;
  ScanAnswers answers_;

  std::mutex totals_mutex_;
  ScanReport::Input input_;
  Period judged_;
  Time last_learned_ = Time::min();
};

}  // namespace

int scan(const ScanOptions& options) {
  Scan scan(options);
  scan.read(Role::baseline);
  scan.read(Role::live);
  return scan.conclude();
}

}  // namespace oddline
