#pragma once

#include <string_view>

namespace oddline {

// The file meaning.model, which scripts/train-meaning makes.
std::string_view meaning_model_bytes();

}  // namespace oddline
