#include "daemon/cli/scan.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <system_error>

#include "daemon/cli/render.h"
#include "daemon/cli/scan_files.h"
#include "daemon/cli/scan_report.h"
#include "pipeline/clock/replay_clock.h"
#include "pipeline/incidents/episodes.h"
#include "pipeline/incidents/incident_json.h"
#include "pipeline/learning/stream_classifier.h"
#include "pipeline/pipeline.h"
#include "pipeline/text/cleaning.h"

namespace oddline {
namespace {

using namespace std::chrono;

namespace fs = std::filesystem;

constexpr int kExitAnomaly = 1;
constexpr std::uint64_t kRecordsPerLook = 1024;  // At the progress line and the incidents that have ended.

// One line on a terminal's standard error, shown once the work has taken a moment.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  void update(const std::string& name, double share, std::uint64_t lines) {
    if (!on_terminal_ || steady_clock::now() < next_) return;
    next_ = steady_clock::now() + 200ms;
    shown_ = true;
    const std::string percent = share < 0 ? "" : fmt::format("{:.0f}%, ", 100 * share);
    // Wrapping is off meanwhile, or a long name would leave a row behind at each drawing.
    fmt::print(stderr, "\r\x1b[K\x1b[?7l{}{} lines of {}\x1b[?7h", percent, lines, name);
  }

  void clear() {
    if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  steady_clock::time_point next_ = steady_clock::now() + 500ms;
};

// "nginx-access" for "/var/log/nginx-access.log.2.gz".
std::string stem_of(const fs::path& path) {
  std::string stem = path.filename();
  static const RE2 endings(R"((\.(log|txt|jsonl?))?([.-]\d[\d-]*)?(\.(gz|xz|zst|bz2|lz4))?$)");
  RE2::Replace(&stem, endings, "");
  std::string scratch;
  return path == "-" ? "stdin"
                     : std::string(clean_text(stem.empty() ? path.filename().string() : stem, scratch).text);
}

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
  explicit Scan(const ScanOptions& options) : options_(options) {
    if (!options.html.empty()) report_.emplace(options.html);
    if (!options.separate) pipeline_of("");
  }

  void read(const std::vector<std::string>& paths, Role role) {
    std::vector<Waiting> waiting;
    bool all_dated = paths.size() > 1;
    for (const std::string& path : paths) {
      const bool can_look = (all_dated || options_.separate) && fs::is_regular_file(path);
      waiting.push_back({path, can_look ? BufferedFile(path, options_.reader, now_).time() : Time::min()});
      all_dated = all_dated && waiting.back().begins != Time::min();
    }
    if (all_dated || options_.separate) return read_together(std::move(waiting), role);
    for (const std::string& path : paths) read_alone(path, role);
  }

  int conclude() {
    std::vector<Stream*> streams;
    for (const auto& [name, pipeline] : pipelines_)
      std::ranges::copy(pipeline->streams(), std::back_inserter(streams));
    const auto unsettled = std::ranges::count_if(streams, [](const Stream* stream) {
      const StreamStatus status = stream->status();
      return status.learning && status.records > 0;
    });
    if (unsettled > 0) {
      const std::string subject =
          streams.size() == 1 ? "the input" : fmt::format("{} of the streams", unsettled);
      fmt::print(stderr,
                 "oddline: {} ended before oddline had learned what is routine, so only plain failures were "
                 "looked for; "
                 "give it more lines, or a healthy log as --baseline\n",
                 subject);
    }
    if (!options_.json && !options_.findings)
      fmt::print(stderr, "{} incident{} in {} lines\n", incidents_, incidents_ == 1 ? "" : "s", input_.lines);
    if (report_) report_->write(streams, input_, now_);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::runtime_error("cannot write the result");
    return options_.fail_on_anomaly && incidents_ > 0 ? kExitAnomaly : 0;
  }

 private:
  struct Waiting {
    std::string path;
    Time begins;
  };

  struct Reading {
    std::unique_ptr<BufferedFile> file;
    Pipeline* pipeline;
    Time time;
    std::ptrdiff_t order;  // Of opening. It decides between equal times.
  };

  // Files of one name in different folders are told apart by those.
  std::string stream_of(const fs::path& path) const {
    if (!options_.separate) return options_.stream;
    const std::string stem = stem_of(path);
    const bool is_shared = std::ranges::any_of(options_.files, [&](const std::string& other) {
      return fs::path(other).parent_path() != path.parent_path() && stem_of(other) == stem;
    });
    const bool is_live = std::ranges::count(options_.files, path.string()) != 0;
    return is_shared && is_live ? stem_of(fs::absolute(path).parent_path()) + '-' + stem : stem;
  }

  Pipeline& pipeline_of(const std::string& path) {
    const std::string name = stream_of(path);
    std::unique_ptr<Pipeline>& pipeline = pipelines_[name];
    if (pipeline) return *pipeline;
    pipeline = std::make_unique<Pipeline>(name, options_.settings, UntimedRecords::evenly_spaced, episodes_);
    pipeline->tell_only_of_ends();
    if (!options_.model.empty()) pipeline->set_classifier(load_classifier(options_.model));
    if (!options_.weights.empty()) pipeline->set_weights(read_weights(options_.weights));
    if (options_.findings) {
      pipeline->on_finding([this](const Incident& incident, const Finding& finding) {
        print(printable(to_json(incident, finding)));
      });
    }
    if (options_.features) {
      print(fmt::format("line {}", fmt::join(kFeatureNames, " ")));
      pipeline->on_features([this](std::uint64_t line, const Features& features) {
        print(fmt::format("{} {:.4f}", line, fmt::join(features, " ")));
      });
    }
    return *pipeline;
  }

  void read_alone(const std::string& path, Role role) {
    Pipeline& pipeline = pipeline_of(path);
    // Whoever follows a live log through a pipe should not have to wait for its end.
    ScanFile file(path, options_.reader, now_, pipeline.input(role), [&] { end_incidents(); });
    pipeline.interrupt();
    while (file.read()) show_progress(file);
    end_incidents();
    note_end(file, role);
  }

  // A file is opened when the others reach its first line, so only those that overlap are open at once.
  void read_together(std::vector<Waiting> waiting, Role role) {
    std::ranges::stable_sort(waiting, {}, &Waiting::begins);
    std::vector<Reading> open;  // A heap, with the earliest in front.
    const auto is_later = [](const Reading& one, const Reading& other) {
      return std::tie(one.time, one.order) > std::tie(other.time, other.order);
    };
    ReplayClock clock;
    for (auto next = waiting.begin(); next != waiting.end() || !open.empty();) {
      if (next != waiting.end() && (open.empty() || next->begins <= open.front().time)) {
        Pipeline& pipeline = pipeline_of(next->path);
        if (std::ranges::count(open, &pipeline, &Reading::pipeline) == 0) pipeline.interrupt();
        open.push_back({std::make_unique<BufferedFile>(next->path, options_.reader, now_, waiting.size()),
                        &pipeline, next->begins, next - waiting.begin()});
        std::ranges::push_heap(open, is_later);
        ++next;
        continue;
      }
      std::ranges::pop_heap(open, is_later);
      Reading& first = open.back();
      if (Record* record = first.file->next()) {
        if (options_.separate) keep_time(clock, *record);
        first.pipeline->input(role).consume(*record);
        first.file->pop();
        first.time = first.file->time();
        if (++merged_ % kRecordsPerLook == 0) show_progress(*first.file);
        std::ranges::push_heap(open, is_later);
      } else {
        note_end(*first.file, role);
        open.pop_back();
      }
    }
    end_incidents();
  }

  // Lets the streams that say nothing know how late it is.
  void keep_time(ReplayClock& clock, Record& record) {
    if (!record.time) return;
    const ReplayClock::Step step = clock.on_record(record);
    record.arrival = step.arrival;
    if (!step.ticks && !step.after_gap) return;
    for (const auto& [name, pipeline] : pipelines_)
      step.after_gap ? pipeline->interrupt() : pipeline->tick(step.arrival);
  }

  void note_end(const auto& file, Role role) {
    progress_.clear();
    warn_of_damage(printable(file.name()), file.counts());
    (role == Role::live ? input_.files : input_.baselines).push_back(printable(file.name()));
    if (role == Role::live) input_.lines += file.counts().lines;
  }

  void show_progress(const auto& file) {
    for (const auto& [name, pipeline] : pipelines_) {
      if (pipeline->has_alerts()) print_resolved(*pipeline);
    }
    progress_.update(printable(file.name()), file.share_read(), file.counts().lines);
  }

  void end_incidents() {
    for (const auto& [name, pipeline] : pipelines_) {
      pipeline->finish();
      print_resolved(*pipeline);
    }
    progress_.clear();
  }

  void print(const std::string& text) {
    progress_.clear();
    std::puts(text.c_str());
  }

  void print_resolved(Pipeline& pipeline) {
    for (const IncidentEvent& event : pipeline.take_events()) {
      ++incidents_;
      if (report_) report_->add(event.incident);
      if (options_.findings || options_.features) continue;
      print(options_.json ? printable(to_json(event.incident)) : render(event.incident));
    }
    std::fflush(stdout);
  }

  void warn_of_damage(const std::string& name, const ReaderCounts& counts) const {
    if (!counts.time_problem.empty()) fmt::print(stderr, "oddline: {}: {}\n", name, counts.time_problem);
    if (counts.undecodable > 0) {
      const std::string& encoding = options_.reader.encoding;
      fmt::print(stderr,
                 "oddline: {}: {} of its lines are not valid {}; they were scored without the bad bytes. "
                 "If it is in another encoding, name that with --encoding\n",
                 name, counts.undecodable, encoding.empty() ? "UTF-8" : encoding);
    }
    if (counts.truncated > 0) {
      fmt::print(stderr,
                 "oddline: {}: {} of its lines went past the limit of {} bytes for a record and were cut\n",
                 name, counts.truncated, options_.reader.max_line_bytes);
    }
  }

  const ScanOptions& options_;
  std::shared_ptr<Episodes> episodes_ = std::make_shared<Episodes>();
  std::map<std::string, std::unique_ptr<Pipeline>> pipelines_;
  std::uint64_t merged_ = 0;
  const Time now_ = floor<Duration>(system_clock::now());
  ProgressLine progress_;
  std::optional<ScanReport> report_;
  ScanReport::Input input_;
  std::uint64_t incidents_ = 0;
};

}  // namespace

int scan(const ScanOptions& options) {
  Scan scan(options);
  scan.read(options.baselines, Role::baseline);
  scan.read(options.files.empty() ? std::vector<std::string>{"-"} : options.files, Role::live);
  return scan.conclude();
}

}  // namespace oddline
