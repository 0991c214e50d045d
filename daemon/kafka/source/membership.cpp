#include "daemon/kafka/source/membership.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <cstring>
#include <span>

namespace oddline::kafka {
namespace {

constexpr int kFloorsTimeoutMs = 3000;

Conf member_conf(const KafkaSourceConfig& config) {
  Conf conf = make_conf(config.cluster, {{"group.id", config.group},
                                         {"enable.auto.commit", "false"},
                                         {"partition.assignment.strategy", "range"},
                                         {"session.timeout.ms", "20000"}});
  rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_REBALANCE | RD_KAFKA_EVENT_OFFSET_COMMIT);
  return conf;
}

PartitionList new_list() { return PartitionList(rd_kafka_topic_partition_list_new(0)); }

std::span<const rd_kafka_topic_partition_t> items(const rd_kafka_topic_partition_list_t* list) {
  if (list == nullptr) return {};
  return {list->elems, static_cast<std::size_t>(list->cnt)};
}

bool read_note(const rd_kafka_topic_partition_t& item, std::int64_t& floor, std::int64_t& claim) {
  static const RE2 form(R"(oddline floor=(\d+) claim=(\d+))");
  return RE2::FullMatch({static_cast<const char*>(item.metadata), item.metadata_size}, form, &floor, &claim);
}

}  // namespace

Membership::Membership(const KafkaSourceConfig& config)
    : topic_(config.topic), group_(config.group), client_(RD_KAFKA_CONSUMER, member_conf(config)) {
  rd_kafka_poll_set_consumer(client_.get());
  events_.reset(rd_kafka_queue_get_consumer(client_.get()));
  const PartitionList topics = new_list();
  rd_kafka_topic_partition_list_add(topics.get(), topic_.c_str(), RD_KAFKA_PARTITION_UA);
  if (const auto error = rd_kafka_subscribe(client_.get(), topics.get())) {
    throw std::runtime_error(fmt::format("cannot subscribe to {}: {}", topic_, rd_kafka_err2str(error)));
  }
}

std::optional<Membership::News> Membership::poll() {
  while (const Event event{rd_kafka_queue_poll(events_.get(), 0)}) {
    if (auto news = read(event.get())) return news;
  }
  return std::nullopt;
}

std::optional<Membership::News> Membership::read(rd_kafka_event_t* event) {
  const rd_kafka_resp_err_t error = rd_kafka_event_error(event);
  const auto listed = items(rd_kafka_event_topic_partition_list(event));
  const rd_kafka_event_type_t type = rd_kafka_event_type(event);
  if (type == RD_KAFKA_EVENT_REBALANCE) {
    if (error != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS)
      return Revoked{rd_kafka_assignment_lost(client_.get()) != 0};
    rd_kafka_assign(client_.get(), new_list().get());
    problem_.clear();
    Assigned assigned;
    for (const auto& item : listed) assigned.partitions.insert(item.partition);
    return assigned;
  }
  if (type == RD_KAFKA_EVENT_OFFSET_COMMIT && !listed.empty()) {
    Committed committed{.partition = listed.front().partition};
    std::int64_t floor = 0;
    if (!read_note(listed.front(), floor, committed.claim)) return std::nullopt;
    if (const auto cause = error != 0 ? error : listed.front().err)
      committed.problem = rd_kafka_err2str(cause);
    return committed;
  }
  // Errors of librdkafka's own are negative. They concern connections, which the Probe watches.
  if (type == RD_KAFKA_EVENT_ERROR && (error > 0 || rd_kafka_event_error_is_fatal(event) != 0)) {
    problem_ = fmt::format("cannot read topic {} in group {}: {}", topic_, group_,
                           rd_kafka_event_error_string(event));
  }
  return std::nullopt;
}

void Membership::let_go() { rd_kafka_assign(client_.get(), nullptr); }

void Membership::leave(Duration patience) {
  if (rd_kafka_error_t* error = rd_kafka_consumer_close_queue(client_.get(), events_.get())) {
    return rd_kafka_error_destroy(error);
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (rd_kafka_consumer_closed(client_.get()) == 0 && std::chrono::steady_clock::now() < deadline) {
    const Event event(rd_kafka_queue_poll(events_.get(), 20));
    if (event && rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_REBALANCE) let_go();
  }
}

void Membership::commit(int partition, std::int64_t offset, std::int64_t floor, std::int64_t claim) {
  const PartitionList list = new_list();
  rd_kafka_topic_partition_t& item =
      *rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), partition);
  const std::string note = fmt::format("oddline floor={} claim={}", floor, claim);
  item.offset = offset;
  item.metadata = std::memcpy(rd_kafka_mem_malloc(nullptr, note.size()), note.data(), note.size());
  item.metadata_size = note.size();
  rd_kafka_commit_queue(client_.get(), list.get(), events_.get(), nullptr, nullptr);
}

std::map<int, std::int64_t> Membership::floors(const std::set<int>& partitions) {
  const PartitionList list = new_list();
  for (const int partition : partitions)
    rd_kafka_topic_partition_list_add(list.get(), topic_.c_str(), partition);
  std::map<int, std::int64_t> floors;
  if (partitions.empty() || rd_kafka_committed(client_.get(), list.get(), kFloorsTimeoutMs) != 0)
    return floors;
  for (const auto& item : items(list.get())) {
    std::int64_t floor = 0;
    std::int64_t claim = 0;
    if (read_note(item, floor, claim)) floors[item.partition] = floor;
  }
  return floors;
}

}  // namespace oddline::kafka
