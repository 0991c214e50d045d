#pragma once

#include <cstddef>
#include <string>

// `terms --model` and `similar --model`. Each throws on a failure.
namespace oddline {

void print_model_terms(const std::string& model_file, std::size_t limit, bool json, bool csv);
void print_model_similar(const std::string& model_file, const std::string& line, std::size_t limit,
                         bool json);

}  // namespace oddline
