#include "daemon/kafka/source/probe.h"

#include <fmt/core.h>

#include <utility>

namespace oddline::kafka {
namespace {

constexpr std::chrono::seconds kPeriod{1};
constexpr int kTimeoutMs = 2500;
constexpr int kFailuresToReport = 2;

}  // namespace

Probe::Probe(Client& client, const KafkaSourceConfig& config)
    : client_(client),
      brokers_(config.cluster.brokers),
      topic_(config.topic),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Probe::watch(std::set<int> partitions) {
  const std::lock_guard lock(mutex_);
  partitions_ = std::move(partitions);
  changed_.notify_all();
}

std::optional<Probe::Finding> Probe::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(finding_, std::nullopt);
}

void Probe::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (int failures = 0; !stop.stop_requested();) {
    const std::set<int> partitions = partitions_;
    lock.unlock();
    Finding finding{.asked = std::chrono::steady_clock::now()};
    const auto error = partitions.empty() ? ask_for_topic() : ask_ends(partitions, finding.ends);
    failures = error != RD_KAFKA_RESP_ERR_NO_ERROR ? failures + 1 : 0;
    if (failures >= kFailuresToReport) {
      finding.problem = fmt::format("cannot reach topic {} at {}: {}. Reading resumes where it stopped",
                                    topic_, brokers_, client_.describe(error));
    }
    lock.lock();
    finding_ = std::move(finding);
    changed_.wait_for(lock, stop, kPeriod, [&] { return partitions_ != partitions; });
  }
}

rd_kafka_resp_err_t Probe::ask_ends(const std::set<int>& partitions, std::map<int, std::int64_t>& ends) {
  const PartitionList list(rd_kafka_topic_partition_list_new(0));
  for (const int partition : partitions) {
    rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), partition)->offset = RD_KAFKA_OFFSET_END;
  }
  rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(client_.get(), list.get(), kTimeoutMs);
  for (int i = 0; i < list->cnt; ++i) {
    const rd_kafka_topic_partition_t& item = list->elems[i];
    if (item.err == RD_KAFKA_RESP_ERR_NO_ERROR && item.offset >= 0) {
      ends[item.partition] = item.offset;
    } else if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
      error = item.err != RD_KAFKA_RESP_ERR_NO_ERROR ? item.err : RD_KAFKA_RESP_ERR__TIMED_OUT;
    }
  }
  return error;
}

rd_kafka_resp_err_t Probe::ask_for_topic() {
  const rd_kafka_metadata_t* answer = nullptr;
  const auto error = rd_kafka_metadata(client_.get(), 0, client_.topic(topic_).get(), &answer, kTimeoutMs);
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) return error;
  const std::unique_ptr<const rd_kafka_metadata_t, Deleter<rd_kafka_metadata_destroy>> metadata(answer);
  return metadata->topic_cnt > 0 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

}  // namespace oddline::kafka
