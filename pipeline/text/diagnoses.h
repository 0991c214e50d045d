#pragma once

#include <string_view>

namespace oddline {

// Whether `value`, a part of `text` that stands where a secret would, says what happened instead:
// "signature=invalid", "using password: NO", "failed to refresh token: connection refused". If the value
// holds no digit, the answer is the same for all texts of one shape.
bool is_diagnosis(std::string_view text, std::string_view value);

}  // namespace oddline
