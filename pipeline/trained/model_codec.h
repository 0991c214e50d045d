#pragma once

#include <string>
#include <string_view>

#include "pipeline/trained/model.h"

// A model's bytes, in the fields of binary_fields.h. Both directions throw std::runtime_error on a failure.
namespace oddline::learning {

inline constexpr std::string_view kModelMagic = "oddmodel";
inline constexpr std::size_t kMaxModelBytes = std::size_t{2} << 30;

std::string encode_model(const Model& model);

// Any bytes are safe to pass: they give a consistent model or an exception.
Model decode_model(std::string_view bytes);

}  // namespace oddline::learning
