#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "daemon/kafka/client/client.h"
#include "daemon/kafka/client/message.h"

namespace oddline::kafka {

// What became of messages that were sent together. Producer::poll() fills it in.
struct Receipt {
  std::vector<std::int64_t> offsets;  // Where each landed; -1 unless it is known to have.
  std::size_t outstanding = 0;
  rd_kafka_resp_err_t error = RD_KAFKA_RESP_ERR_NO_ERROR;  // The first.

  bool is_complete() const { return outstanding == 0; }
};

// Writes to one topic, and counts a message as written once all in-sync replicas have it. Not thread-safe.
class Producer {
 public:
  static constexpr int kByKey = -1;

  // Throws a message for the operator. Destroying it abandons what is under way.
  Producer(const KafkaCluster& cluster, const std::string& topic,
           std::map<std::string, std::string> settings);
  ~Producer();

  std::shared_ptr<const Receipt> send(int partition, const std::vector<Message>& messages);
  void poll(Duration wait);
  std::string describe(rd_kafka_resp_err_t error) { return client_.describe(error); }

 private:
  Client client_;
  Topic topic_;
};

}  // namespace oddline::kafka
