#pragma once

#include <boost/json/value.hpp>
#include <stdexcept>
#include <string>

#include "daemon/cli/daemon_commands.h"

namespace oddline {

class NotRunning : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Where `run` keeps its state when it has flags and no configuration file.
std::string user_state_dir();

// Asks the daemon that runs on a state directory, over its control socket.
class DaemonClient {
 public:
  // Without options it takes this user's own daemon if that is running, and else the system's.
  explicit DaemonClient(const DaemonChoice& choice);

  const std::string& state_dir() const { return state_dir_; }
  bool is_running() const;

  // `path` follows /api/v1. Empty parameters are left out. Throws NotRunning, or the daemon's refusal.
  boost::json::value call(const std::string& method, const std::string& path,
                          const http::Fields& parameters = {}) const;

 private:
  std::string state_dir_;
};

}  // namespace oddline
