#include "daemon/engine/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <ctime>

namespace oddline {
namespace {

using prometheus::Labels;

// One scrape. The status is the only record of the values, so what is no longer configured just vanishes.
class Page {
 public:
  // A name that ends in _total is a counter. Adding to the same series again sums.
  template <typename Number>
  void add(const std::string& name, const std::string& help, const Labels& labels, Number number) {
    const auto value = static_cast<double>(number);
    if (name.ends_with("_total")) {
      prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add(labels).Increment(value);
    } else {
      prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Increment(value);
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

void add_process(Page& page, const EngineStatus& status) {
  page.add("process_resident_memory_bytes", "Memory in use.", {}, status.memory.resident);
  page.add("oddline_memory_limit_bytes", "limits.max_memory.", {}, status.memory.limit);
  for (const auto& [name, used, size] : status.memory.parts) {
    const Labels labels{{"share", std::string(name)}};
    page.add("oddline_memory_used_bytes", "What is used of a share of that limit.", labels, used);
    page.add("oddline_memory_share_bytes", "The size of that share.", labels, size);
  }
  page.add("process_cpu_seconds_total", "User and system CPU time.", {},
           static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  page.add("process_start_time_seconds", "When the daemon started, in Unix time.", {},
           std::chrono::duration<double>(status.started.time_since_epoch()).count());
  page.add("oddline_ready", "1 if input is being taken in and stored.", {}, status.not_ready.empty());
  page.add("oddline_config_last_reload_successful", "0 if the last reload was refused.", {},
           status.reload_problem.empty());
}

void add_storage(Page& page, const StorageStatus& storage) {
  page.add("oddline_commits_total", "Successful commits.", {}, storage.commits);
  page.add("oddline_commit_seconds_total", "Time spent in successful commits.", {}, storage.commit_seconds);
  page.add("oddline_commit_failures_total", "Commits that failed and will be repeated.", {},
           storage.failures);
  page.add("oddline_stored_incidents", "Incidents in the state directory.", {}, storage.incidents);
  page.add("oddline_state_unreadable_total", "Stored incidents and alerts that could not be decoded.", {},
           storage.unreadable);
}

void add_worker(Page& page, const WorkerStatus& worker) {
  const std::string& name = worker.streams.front().name;
  const Labels labels{{"stream", name}};
  page.add("oddline_lines_total", "Physical lines taken through the pipeline.", labels, worker.lines);
  page.add("oddline_stream_healthy", "0 if its model file cannot be loaded.", labels, worker.problem.empty());
  for (const KindRow& row : kKinds) {
    const Kind kind = row.kind;
    const auto opened = worker.incidents_opened.find(kind);
    page.add("oddline_incidents_total", "Incidents opened, not counting muted ones.",
             {{"stream", name}, {"kind", std::string(name_of(kind))}},
             opened != worker.incidents_opened.end() ? opened->second : 0);
  }
  for (const StreamStatus& stream : worker.streams) {
    page.add("oddline_records_total", "Records learned, over all restarts.", labels, stream.records);
    page.add("oddline_streams", "The stream and the keyed streams split from it.", labels, 1);
    page.add("oddline_streams_learning", "Those of them that are still learning.", labels, stream.learning);
    page.add("oddline_open_incidents", "Incidents not yet resolved.", labels, stream.open_incidents);
    page.add("oddline_terms", "Terms known.", labels, stream.terms);
    page.add("oddline_patterns", "Patterns known.", labels, stream.patterns);
    page.add("oddline_evicted_total", "Terms and patterns forgotten at their limits.", labels,
             stream.evicted);
    page.add("oddline_series_evicted_total", "Series, steps and sessions forgotten at their limits.", labels,
             stream.evicted_series);
    page.add("oddline_model_bytes", "Memory that terms and patterns take.", labels, stream.memory_bytes);
  }
}

void add_group(Page& page, const std::string& source, const GroupStatus& group) {
  const Labels labels{{"source", source}};
  page.add("oddline_kafka_assigned_partitions", "Partitions assigned to this instance.", labels,
           group.partitions.size());
  page.add("oddline_kafka_checkpoints_total", "Checkpoints that took effect.", labels, group.checkpoints);
  page.add("oddline_kafka_changelog_bytes_total", "Their size before compression.", labels,
           group.changelog_bytes);
  page.add("oddline_kafka_restores_total", "Partitions restored from the changelog.", labels, group.restores);
  page.add("oddline_kafka_restore_seconds_total", "Time that those restores took.", labels,
           group.restore_seconds);
  for (const PartitionStatus& partition : group.partitions) {
    const Labels own{{"source", source}, {"partition", std::to_string(partition.number)}};
    page.add("oddline_kafka_restored_ratio", "How much of its changelog has been read.", own,
             partition.restored);
    if (partition.lag) page.add("oddline_kafka_lag_messages", "Messages not yet read.", own, *partition.lag);
  }
}

void add_source(Page& page, const SourceStatus& source) {
  const Labels labels{{"source", source.name}};
  if (source.kafka) add_group(page, source.name, *source.kafka);
  page.add("oddline_source_healthy", "0 if `oddline status` shows a problem.", labels,
           source.problem.empty());
  page.add("oddline_source_bytes_total", "Bytes taken in.", labels, source.bytes);
  page.add("oddline_source_lines_total", "Physical lines read.", labels, source.read.lines);
  page.add("oddline_truncated_lines_total", "Lines cut at the size limit.", labels, source.read.truncated);
  page.add("oddline_undecodable_lines_total", "Lines with bytes that were replaced.", labels,
           source.read.undecodable);
  for (const auto& [event, count] : source.events) {
    page.add("oddline_source_events_total", "Drops, refusals, pauses and the like.",
             {{"source", source.name}, {"event", event}}, count);
  }
}

void add_sink(Page& page, const SinkStatus& sink) {
  const Labels labels{{"sink", sink.queue}};
  page.add("oddline_sink_healthy", "0 if `oddline status` shows a problem.", labels, sink.problem.empty());
  page.add("oddline_sink_backlog", "Alerts waiting to be delivered.", labels, sink.backlog);
  page.add("oddline_sink_delivered_total", "Alerts delivered.", labels, sink.delivered);
  page.add("oddline_sink_failures_total", "Deliveries that failed and will be repeated.", labels,
           sink.failures);
  page.add("oddline_sink_rejected_total", "Alerts that the receiver refused for good.", labels,
           sink.rejected);
  page.add("oddline_sink_condensed_total", "Alerts that went into a digest.", labels, sink.condensed);
  page.add("oddline_sink_dropped_total", "Alerts pushed out of a full queue, or unreadable.", labels,
           sink.dropped);
}

}  // namespace

std::string render_metrics(const EngineStatus& status) {
  Page page;
  add_process(page, status);
  add_storage(page, status.storage);
  for (const WorkerStatus& worker : status.workers) add_worker(page, worker);
  for (const SourceStatus& source : status.sources) add_source(page, source);
  for (const SinkStatus& sink : status.sinks) add_sink(page, sink);
  return page.text();
}

}  // namespace oddline
