#include "tests/support/programs.h"

#include "tests/paths.h"

namespace oddline {

std::string test_tool(const std::string& name) {
  std::string path = ODDLINE_SOURCE_DIR "/build-tools/" + name;
  if (!std::filesystem::exists(path)) throw std::runtime_error(path + " is missing; run scripts/test-tools");
  return path;
}

}  // namespace oddline
