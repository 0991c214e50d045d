#include "daemon/kafka/client/producer.h"

namespace oddline::kafka {
namespace {

// Travels with one message.
struct Slip {
  std::shared_ptr<Receipt> receipt;
  std::size_t index;

  void settle(rd_kafka_resp_err_t error, std::int64_t offset) const {
    --receipt->outstanding;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) receipt->offsets[index] = offset;
    if (receipt->error == RD_KAFKA_RESP_ERR_NO_ERROR) receipt->error = error;
  }
};

void on_delivery(rd_kafka_t*, const rd_kafka_message_t* message, void*) {
  const std::unique_ptr<Slip> slip(static_cast<Slip*>(message->_private));
  slip->settle(message->err, message->offset);
}

Conf producer_conf(const KafkaCluster& cluster, std::map<std::string, std::string> settings) {
  settings.insert({{"acks", "all"}, {"message.timeout.ms", "15000"}, {"compression.codec", "lz4"}});
  Conf conf = make_conf(cluster, settings);
  rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);
  return conf;
}

}  // namespace

Producer::Producer(const KafkaCluster& cluster, const std::string& topic,
                   std::map<std::string, std::string> settings)
    : client_(RD_KAFKA_PRODUCER, producer_conf(cluster, std::move(settings))), topic_(client_.topic(topic)) {}

Producer::~Producer() {
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd_kafka_flush(client_.get(), 1000);  // For the reports, which free the slips.
}

std::shared_ptr<const Receipt> Producer::send(int partition, const std::vector<Message>& messages) {
  const auto receipt =
      std::make_shared<Receipt>(Receipt{std::vector<std::int64_t>(messages.size(), -1), messages.size()});
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const auto& [key, value] = messages[i];
    auto slip = std::make_unique<Slip>(Slip{receipt, i});
    if (rd_kafka_produce(topic_.get(), partition, RD_KAFKA_MSG_F_COPY,
                         value ? const_cast<char*>(value->data()) : nullptr, value ? value->size() : 0,
                         key.data(), key.size(), slip.get()) == 0) {
      std::ignore = slip.release();
    } else {
      slip->settle(rd_kafka_last_error(), -1);
    }
  }
  return receipt;
}

void Producer::poll(Duration wait) { rd_kafka_poll(client_.get(), static_cast<int>(wait.count())); }

}  // namespace oddline::kafka
