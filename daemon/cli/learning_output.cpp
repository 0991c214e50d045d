#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "daemon/cli/learning_commands.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {

void write_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the result");
  }
}

void check_not_an_input(const std::string& output, const DataFiles& data, const std::string& model_file) {
  for (const std::vector<std::string>& inputs : {data.labelled, data.normal, data.anomalous, {model_file}}) {
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(output, input, missing))
        fail("{} is an input; write to another file", output);
    }
  }
}

}  // namespace oddline::learning
