#pragma once

#include "daemon/sources/make_source.h"

namespace oddline {

std::unique_ptr<Source> make_journal_source(IoContext& io, const SourceConfig& config, Intake& intake);

}  // namespace oddline
