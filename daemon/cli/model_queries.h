#pragma once

#include <cstddef>
#include <string>

// `terms --model` and `similar --model`. Each returns its exit status, and throws on a failure.
namespace oddline {

int print_model_terms(const std::string& model_file, std::size_t limit, bool json, bool csv);
int print_model_similar(const std::string& model_file, const std::string& text, std::size_t limit, bool json);

}  // namespace oddline
