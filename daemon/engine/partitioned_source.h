#pragma once

#include <functional>
#include <memory>

#include "daemon/engine/stream_set.h"
#include "daemon/net/events.h"

namespace oddline {

// A source whose partitions come and go, each with a StreamWorker of its own and state that follows it from
// machine to machine. It drives its workers itself, so it has no Intake.
class PartitionedSource : public Source {
 public:
  virtual SourceStatus status() const = 0;  // Thread-safe.
};

// The parts of the engine that it works with, from any thread. They run for as long as it exists.
struct PartitionHost {
  Store& store;
  Committer& committer;
  StreamSet& streams;
};

// Starts one, or throws a message for the operator.
using MakePartitionedSource =
    std::function<std::unique_ptr<PartitionedSource>(IoContext&, const SourceConfig&, const PartitionHost&)>;

}  // namespace oddline
