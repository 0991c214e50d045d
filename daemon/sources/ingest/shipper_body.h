#pragma once

#include <string>
#include <string_view>

#include "daemon/sources/source.h"

namespace oddline::ingest {

// Frames a body as shippers send it: a JSON array of objects or strings, JSON objects one after another,
// or lines. `content_type` is in lower case and without parameters. Throws Refusal.
Batch read_shipper_body(std::string body, std::string_view content_type);

}  // namespace oddline::ingest
