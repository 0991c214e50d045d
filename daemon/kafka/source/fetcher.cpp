#include "daemon/kafka/source/fetcher.h"

#include <fmt/core.h>

namespace oddline::kafka {

Fetcher::Fetcher(const KafkaSourceConfig& config)
    : client_(RD_KAFKA_CONSUMER, make_conf(config.cluster, {{"enable.auto.commit", "false"},
                                                            {"auto.offset.reset", "error"},
                                                            {"enable.partition.eof", "true"},
                                                            {"fetch.wait.max.ms", "250"},
                                                            {"queued.min.messages", "500000"}})),
      input_(client_.topic(config.topic)),
      changelog_(client_.topic(config.changelog)),
      fetched_(rd_kafka_queue_new(client_.get())) {}

Fetcher::Reading::Reading(Fetcher& fetcher, Log log, int partition, std::int64_t offset, Receiver receiver)
    : fetcher_(fetcher),
      topic_((log == Log::input ? fetcher.input_ : fetcher.changelog_).get()),
      partition_(partition) {
  if (rd_kafka_consume_start_queue(topic_, partition, offset > 0 ? offset : RD_KAFKA_OFFSET_BEGINNING,
                                   fetcher.fetched_.get()) != 0) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", rd_kafka_topic_name(topic_),
                                         rd_kafka_err2str(rd_kafka_last_error())));
  }
  fetcher.receivers_[partition] = std::move(receiver);
}

Fetcher::Reading::~Reading() {
  rd_kafka_consume_stop(topic_, partition_);
  fetcher_.receivers_.erase(partition_);
}

void Fetcher::deliver(Duration wait) {
  rd_kafka_poll(client_.get(), 0);
  rd_kafka_consume_callback_queue(fetched_.get(), static_cast<int>(wait.count()), on_message, this);
}

void Fetcher::on_message(rd_kafka_message_t* message, void* self) {
  const auto& receivers = static_cast<Fetcher*>(self)->receivers_;
  if (const auto found = receivers.find(message->partition); found != receivers.end())
    found->second(*message);
}

}  // namespace oddline::kafka
