#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "daemon/net/bound_socket.h"
#include "daemon/net/connection.h"

namespace oddline {

// Accepts connections at an endpoint until it is destroyed.
class Acceptor {
 public:
  // Gets null for a connection that was closed at once because descriptors are scarce.
  using Handler = std::function<void(std::unique_ptr<Connection>)>;

  // Throws a message for the operator.
  Acceptor(IoContext& io, const Endpoint& endpoint, const std::optional<TlsFiles>& tls, Handler handler);

  // Accepts at once those that are waiting in the kernel's queue.
  void accept_waiting();

  const BoundSocket& socket() const { return socket_; }

 private:
  IoContext& io_;
  std::string name_;
  std::optional<TlsServer> tls_;
  BoundSocket socket_;
  Readiness readiness_;
  Timer retry_;
  Handler handler_;
};

}  // namespace oddline
