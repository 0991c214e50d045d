#include <algorithm>

#include "daemon/api/handlers.h"
#include "daemon/api/report_json.h"
#include "daemon/engine/clock.h"
#include "daemon/engine/engine.h"
#include "pipeline/partition_name.h"
#include "pipeline/text/redaction.h"

namespace oddline::api {
namespace {

namespace json = boost::json;

bool feeds(const SourceStatus& source, const StreamStatus& stream) {
  return source.stream == configured_stream(stream.name) || source.stream == partitioned_stream(stream.name);
}

json::object stream_json(const StreamStatus& stream, const WorkerStatus& worker,
                         const std::vector<SourceStatus>& sources) {
  json::object out{{"name", stream.name},         {"state", stream.learning ? "learning" : "watching"},
                   {"records", stream.records},   {"terms", stream.terms},
                   {"patterns", stream.patterns}, {"open_incidents", stream.open_incidents},
                   {"evicted", stream.evicted},   {"memory_bytes", stream.memory_bytes}};
  out["evicted_series"] = stream.evicted_series;
  json::array& watches = out["watches"].emplace_array();
  for (const WatchStatus& watch : stream.watches) {
    json::object row{{"name", watch.name}, {"watched", watch.watched}, {"learning", watch.learning}};
    if (watch.ready_in) row["ready_in_seconds"] = ceil<std::chrono::seconds>(*watch.ready_in).count();
    watches.push_back(std::move(row));
  }
  set_if_any(out, "last_record", stream.last_record);
  if (stream.muted_until > wall_time()) set_if_any(out, "muted_until", stream.muted_until);
  set_if_any(out, "model", worker.model);
  for (const SourceStatus& source : sources) {
    // The streams that are split from it have been read, and so have most likely nothing to do with the
    // problem.
    const bool is_spared = source.problem_is_partial && stream.name != source.stream;
    if (feeds(source, stream) && !source.problem.empty() && !is_spared) out["failing_source"] = source.name;
  }
  if (const std::string& parent = worker.streams.front().name; parent != stream.name) {
    out["parent"] = parent;
  } else {
    set_if_any(out, "format", worker.format);
    set_if_any(out, "problem", worker.problem);
  }
  return out;
}

json::object group_json(const GroupStatus& group) {
  json::array partitions;
  for (const PartitionStatus& partition : group.partitions) {
    json::object out{{"partition", partition.number},
                     {"stream", partition.stream},
                     {"state", partition.state},
                     {"offset", partition.offset},
                     {"checkpointed", partition.checkpointed},
                     {"restored", partition.restored}};
    if (partition.lag) out["lag"] = *partition.lag;
    set_if_any(out, "problem", partition.problem);
    partitions.emplace_back(std::move(out));
  }
  return {{"group", group.group}, {"topic", group.topic}, {"partitions", std::move(partitions)}};
}

// A source's counters start with the process, and its streams' records do not.
std::string_view state_of(const SourceStatus& source, const std::vector<WorkerStatus>& workers) {
  if (source.read.lines > 0) return "reading";
  for (const WorkerStatus& worker : workers) {
    for (const StreamStatus& stream : worker.streams) {
      if (feeds(source, stream) && stream.records > 0) return "quiet";
    }
  }
  return "unread";
}

json::object source_json(const SourceStatus& source, const std::vector<WorkerStatus>& workers) {
  json::object out{{"name", source.name},
                   {"stream", source.stream},
                   {"state", state_of(source, workers)},
                   {"lines", source.read.lines},
                   {"bytes", source.bytes},
                   {"truncated", source.read.truncated},
                   {"undecodable", source.read.undecodable},
                   {"events", json::object(source.events.begin(), source.events.end())}};
  if (source.kafka) out["kafka"] = group_json(*source.kafka);
  set_if_any(out, "problem", source.problem);
  return out;
}

json::object memory_json(const MemoryStatus& memory) {
  json::object shares;
  for (const auto& [name, used, size] : memory.parts)
    shares[name] = {{"used_bytes", used}, {"size_bytes", size}};
  json::object out{{"resident_bytes", memory.resident}, {"limit_bytes", memory.limit}, {"shares", shares}};
  if (memory.overrun) out["problem"] = "too little is left for learning; raise limits.max_memory";
  return out;
}

json::object sink_json(const SinkStatus& sink) {
  json::object out{{"name", sink.queue},          {"type", sink.type},         {"backlog", sink.backlog},
                   {"delivered", sink.delivered}, {"failures", sink.failures}, {"rejected", sink.rejected},
                   {"condensed", sink.condensed}, {"dropped", sink.dropped}};
  set_if_any(out, "last_delivery", sink.last_delivery);
  set_if_any(out, "problem", sink.problem);
  return out;
}

}  // namespace

Answer get_status(const Engine& engine, const Parameters&) {
  for (const auto& worker : engine.streams().all()) worker->refresh_status();
  const EngineStatus status = engine.status();
  Answer out{{"version", ODDLINE_VERSION},
             {"started", format_time(status.started)},
             {"now", format_time(wall_time())},
             {"ready", status.not_ready.empty()}};
  set_if_any(out, "not_ready", status.not_ready);
  set_if_any(out, "reload_problem", status.reload_problem);
  json::object& storage = out["storage"].emplace_object();
  storage["incidents"] = status.storage.incidents;
  set_if_any(storage, "problem", status.storage.problem);
  out["memory"] = memory_json(status.memory);

  json::array& streams = out["streams"].emplace_array();
  for (const WorkerStatus& worker : status.workers) {
    for (const StreamStatus& stream : worker.streams)
      streams.emplace_back(stream_json(stream, worker, status.sources));
  }
  json::array& sources = out["sources"].emplace_array();
  for (const SourceStatus& source : status.sources) sources.emplace_back(source_json(source, status.workers));
  json::array& sinks = out["sinks"].emplace_array();
  for (const SinkStatus& sink : status.sinks) sinks.emplace_back(sink_json(sink));
  return out;
}

Answer note_sink_test(const Engine& engine, const Parameters& parameters) {
  constexpr std::size_t kProblemBytes = 500;
  if (!engine.router().note_test(parameters.required_text("sink"),
                                 excerpt(parameters.text("problem"), kProblemBytes)))
    throw Error(Code::not_found, "there is no such sink");
  return {};
}

}  // namespace oddline::api
