#include "daemon/net/acceptor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>

namespace oddline {
namespace {

constexpr Duration kRetryDelay{100};

void set_option(int fd, int level, int name, int value) { setsockopt(fd, level, name, &value, sizeof value); }

// A log connection may be silent for days, so only probes can tell that its peer has vanished.
void tune_tcp(int fd) {
  set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 300);
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

}  // namespace

Acceptor::Acceptor(IoContext& io, const Endpoint& endpoint, const std::optional<TlsFiles>& tls,
                   Handler handler)
    : io_(io),
      name_(endpoint.text()),
      tls_(tls),
      socket_(endpoint, SOCK_STREAM),
      readiness_(io, socket_.fd()),
      retry_(io),
      handler_(std::move(handler)) {
  readiness_.when_readable([this] { accept_waiting(); });
}

void Acceptor::accept_waiting() {
  for (int i = 0; i < SOMAXCONN; ++i) {
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    Descriptor socket(
        accept4(socket_.fd(), reinterpret_cast<sockaddr*>(&peer), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) {
      if (errno == EAGAIN) break;
      // Out of descriptors or memory: the socket stays readable, so waiting on it would spin.
      retry_.start(kRetryDelay, [this] { accept_waiting(); });
      return;
    }
    if (is_reserved(socket)) {
      handler_(nullptr);
      continue;
    }
    const bool is_unix = peer.ss_family == AF_UNIX;
    if (!is_unix) tune_tcp(socket.get());
    handler_(std::make_unique<Connection>(io_, std::move(socket), is_unix ? name_ : host_of(peer),
                                          tls_ ? tls_->context() : nullptr));
  }
  readiness_.when_readable([this] { accept_waiting(); });
}

}  // namespace oddline
