#pragma once

#include "daemon/engine/partitioned_source.h"

namespace oddline::kafka {

// Joins the source's consumer group and reads the partitions that it is given, on a thread of its own.
// It starts whether or not a broker can be reached. Throws a message for the operator if a property is wrong.
std::unique_ptr<PartitionedSource> make_source(IoContext& io, const SourceConfig& config,
                                               const PartitionHost& host);

}  // namespace oddline::kafka
