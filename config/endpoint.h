#pragma once

#include <string>

#include "config/values.h"

namespace oddline {

// Where a listener gets its socket: from systemd if `activated` is set, else at `path`, else at `address`.
struct Endpoint {
  Address address;
  std::string path;       // Of a Unix socket.
  unsigned mode = 0660;   // Its permissions.
  std::string activated;  // The FileDescriptorName= of a socket unit.

  std::string text() const {
    if (!activated.empty()) return "systemd:" + activated;
    return path.empty() ? address.text() : path;
  }
  bool operator==(const Endpoint&) const = default;
};

}  // namespace oddline
