#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <set>
#include <thread>

#include "daemon/kafka/client/client.h"

namespace oddline::kafka {

// Keeps asking the brokers where the input ends. That gives the lag, and tells a quiet topic from one that
// cannot be reached. It has a thread of its own, because asking blocks. Thread-safe.
class Probe {
 public:
  struct Finding {
    std::chrono::steady_clock::time_point asked;
    std::map<int, std::int64_t> ends;  // Empty if there was no answer.
    std::string problem;               // Set once several rounds in a row have failed.
  };

  // The client must outlive it.
  Probe(Client& client, const KafkaSourceConfig& config);

  void watch(std::set<int> partitions);
  // The newest finding, once.
  std::optional<Finding> take();

 private:
  void run(const std::stop_token& stop);
  rd_kafka_resp_err_t ask_ends(const std::set<int>& partitions, std::map<int, std::int64_t>& ends);
  rd_kafka_resp_err_t ask_for_topic();

  Client& client_;
  const std::string brokers_;
  const std::string topic_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::set<int> partitions_;
  std::optional<Finding> finding_;
  std::jthread thread_;
};

}  // namespace oddline::kafka
