#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>

#include "config/endpoint.h"
#include "daemon/net/descriptor.h"

namespace oddline {

// A non-blocking socket that listens or receives at an endpoint. It removes a socket file that it made.
class BoundSocket {
 public:
  // `type` is SOCK_STREAM or SOCK_DGRAM. Throws a message for the operator.
  BoundSocket(const Endpoint& endpoint, int type);
  BoundSocket(const BoundSocket&) = delete;
  BoundSocket& operator=(const BoundSocket&) = delete;
  ~BoundSocket();

  int fd() const { return descriptor_.get(); }
  std::uint16_t port() const;  // 0 for a Unix socket.
  bool is_local() const;       // Whether only this machine can reach it.

 private:
  Descriptor descriptor_;
  std::string made_file_;
};

// Whether systemd passed a socket of this name and type.
bool is_activated(const std::string& name, int type);

// The IP address as text, or an empty text for another family.
std::string host_of(const sockaddr_storage& address);

}  // namespace oddline
