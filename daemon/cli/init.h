#pragma once

#include <string>

namespace oddline {

struct InitOptions {
  std::string folder;      // Of logs, to take in place of the machine's. Or empty.
  std::string config;      // The file to write, or "-" for standard output. Empty to choose by the user.
  std::string user;        // Who will run the daemon. Empty to choose.
  std::string root = "/";  // Where the machine's file system is.
  bool force = false;
};

// Writes a configuration for the logs that this machine or a folder has, and says which of them cannot be
// read.
void init(const InitOptions& options);

}  // namespace oddline
