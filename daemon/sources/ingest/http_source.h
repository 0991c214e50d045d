#pragma once

#include "daemon/sources/make_source.h"

namespace oddline {

// Takes OTLP logs at /v1/logs, and JSON or text at any other path. It answers 200 only once they are durable.
std::unique_ptr<Source> make_http_source(IoContext& io, const SourceConfig& config, Intake& intake,
                                         const SourceEnvironment& environment);

}  // namespace oddline
