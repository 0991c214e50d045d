#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "config/config.h"
#include "daemon/engine/stream_worker.h"

namespace oddline {

// The workers of the configured streams. Change it on one thread; find() and all() are thread-safe.
class StreamSet {
 public:
  using MakeWorker =
      std::function<std::shared_ptr<StreamWorker>(const std::string& name, const StreamSettings& settings)>;

  explicit StreamSet(MakeWorker make_worker) : make_worker_(std::move(make_worker)) {}

  // Adds the streams that `config` feeds and applies its settings and models. If it throws, because a
  // model or a stream's state cannot be loaded, nothing has changed.
  void configure(const Config& config);

  // Takes away the streams that `config` does not feed. Their state stays stored.
  void retire_others(const Config& config);
  // For a stream that is not running: resolves its open incidents, which nothing else would.
  void retire_stored(const std::string& name);

  // The worker of that stream, or of the stream that it is split from. Null if there is none.
  std::shared_ptr<StreamWorker> find(std::string_view stream) const;
  std::vector<std::shared_ptr<StreamWorker>> all() const;

 private:
  struct Member {
    std::shared_ptr<StreamWorker> worker;
    StreamConfig config;
  };

  MakeWorker make_worker_;
  mutable std::mutex mutex_;  // Not needed to read on the thread that changes it.
  std::map<std::string, Member, std::less<>> members_;
};

}  // namespace oddline
