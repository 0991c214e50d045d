#pragma once

#include <filesystem>

#include "pipeline/trained/model_codec.h"

// Model files. Everything here throws std::runtime_error on a failure.
namespace oddline::learning {

// Refuses a path that holds something other than a model, or whose folder is missing.
void check_model_destination(const std::filesystem::path& path);

// Atomic: a reader finds the old model or the new one.
void save_model(const Model& model, const std::filesystem::path& path);

Model load_model(const std::filesystem::path& path);

}  // namespace oddline::learning
