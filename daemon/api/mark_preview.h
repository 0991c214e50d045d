#pragma once

#include <span>

#include "daemon/api/handlers.h"
#include "daemon/api/mark_request.h"
#include "pipeline/stream.h"

namespace oddline::api {

// What the requests would cover and contradict, in the shape of docs/api.md, but for the mark itself.
Answer preview_of(const Engine& engine, std::span<const MarkRequest> requests);

// The lines and findings of `earlier` that `mark` would decide.
std::vector<std::string> overlap(Stream& stream, const Mark& mark, const Mark& earlier);

}  // namespace oddline::api
