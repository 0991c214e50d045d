#pragma once

#include "daemon/sources/make_source.h"

namespace oddline {

std::unique_ptr<Source> make_file_source(IoContext& io, const SourceConfig& config, Intake& intake,
                                         const SourceEnvironment& environment);

}  // namespace oddline
