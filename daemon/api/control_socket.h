#pragma once

#include <filesystem>
#include <string>

#include "daemon/net/descriptor.h"

namespace oddline::api {

// A path to a state directory's control socket that fits a socket address, however deep the directory
// lies. It is valid while this exists.
class ControlSocketPath {
 public:
  explicit ControlSocketPath(const std::filesystem::path& state_dir);

  const std::string& get() const { return path_; }

 private:
  Descriptor directory_;
  std::string path_;
};

}  // namespace oddline::api
