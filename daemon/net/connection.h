#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "daemon/net/descriptor.h"
#include "daemon/net/events.h"
#include "daemon/net/tls.h"

struct ssl_st;

namespace oddline {

// An accepted stream socket, with or without TLS. Nothing blocks, and while idle it holds no buffer.
class Connection {
 public:
  enum class Status {
    ready,       // More may be possible at once.
    blocked,     // Call when_ready().
    closed,      // By the peer, in good order.
    broken,      // By a reset or a timeout.
    tls_failed,  // See tls_error().
  };
  // `bytes` were moved, whatever the status.
  struct Transfer {
    std::size_t bytes = 0;
    Status status = Status::ready;
  };

  // `tls` may be null. The handshake happens during the first reads.
  Connection(IoContext& io, Descriptor socket, std::string peer, const TlsContext& tls);
  ~Connection();

  Transfer read(std::span<char> buffer);
  Transfer write(std::string_view bytes);
  // Calls back when the transfer that was blocked can go on. Destroying the connection cancels it.
  void when_ready(Callback callback);
  // Call it before a pause in reading, or each packet that arrives still wakes the thread.
  void stop_watching() { readiness_.reset(); }
  // Tells the peer that nothing more will be written.
  void finish_writing();

  // A way for another thread to read while much is waiting, and otherwise get zero. Make no other call until
  // that thread has finished. Null with TLS.
  std::function<std::size_t(std::span<char>)> lend_backlog();

  bool in_handshake() const;
  const std::string& peer() const { return peer_; }  // An IP address, or the path of a Unix listener.
  const std::string& tls_error() const { return tls_error_; }

 private:
  Transfer plain_result(ssize_t result, bool writing);
  Status tls_status();

  IoContext& io_;
  std::shared_ptr<Descriptor> socket_;
  std::optional<Readiness> readiness_;
  std::string peer_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  std::string tls_error_;
  bool wants_to_write_ = false;
};

// One buffer that all reads of this thread share. Its content lasts until the next read.
std::span<char> read_buffer();

}  // namespace oddline
