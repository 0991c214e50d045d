#include "daemon/net/connection.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <vector>

namespace oddline {
namespace {

constexpr int kSmallestBacklog = 16 * 1024;

}  // namespace

Connection::Connection(IoContext& io, Descriptor socket, std::string peer, const TlsContext& tls)
    : io_(io),
      socket_(std::make_shared<Descriptor>(std::move(socket))),
      peer_(std::move(peer)),
      tls_(tls ? SSL_new(tls.get()) : nullptr, SSL_free) {
  if (!tls) return;
  if (!tls_ || SSL_set_fd(tls_.get(), socket_->get()) != 1) throw std::bad_alloc();
  SSL_set_accept_state(tls_.get());
}

Connection::~Connection() = default;

Connection::Transfer Connection::read(std::span<char> buffer) {
  if (!tls_) return plain_result(recv(socket_->get(), buffer.data(), buffer.size(), 0), false);

  // OpenSSL gives one record, of at most 16 KiB, a call.
  Transfer transfer;
  ERR_clear_error();
  while (transfer.status == Status::ready && transfer.bytes < buffer.size()) {
    const std::span<char> rest = buffer.subspan(transfer.bytes);
    std::size_t bytes = 0;
    if (SSL_read_ex(tls_.get(), rest.data(), rest.size(), &bytes) != 1) transfer.status = tls_status();
    transfer.bytes += bytes;
  }
  return transfer;
}

Connection::Transfer Connection::write(std::string_view bytes) {
  if (!tls_) return plain_result(send(socket_->get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), true);

  Transfer transfer;
  ERR_clear_error();
  if (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &transfer.bytes) != 1)
    transfer.status = tls_status();
  return transfer;
}

std::function<std::size_t(std::span<char>)> Connection::lend_backlog() {
  if (tls_) return nullptr;
  return [socket = socket_](std::span<char> buffer) -> std::size_t {
    // Asking first also leaves the end of the stream, and any error, for read() to find.
    int waiting = 0;
    if (ioctl(socket->get(), FIONREAD, &waiting) != 0 || waiting < kSmallestBacklog) return 0;
    return std::max<ssize_t>(recv(socket->get(), buffer.data(), buffer.size(), 0), 0);
  };
}

void Connection::when_ready(Callback callback) {
  if (!readiness_) readiness_.emplace(io_, socket_->get());
  if (wants_to_write_) {
    readiness_->when_writable(std::move(callback));
  } else {
    readiness_->when_readable(std::move(callback));
  }
}

void Connection::finish_writing() {
  if (tls_) SSL_shutdown(tls_.get());
  shutdown(socket_->get(), SHUT_WR);
}

bool Connection::in_handshake() const { return tls_ && SSL_is_init_finished(tls_.get()) == 0; }

Connection::Transfer Connection::plain_result(ssize_t result, bool writing) {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  if (result == 0) return {.status = Status::closed};
  wants_to_write_ = writing;
  return {.status = errno == EAGAIN || errno == EINTR ? Status::blocked : Status::broken};
}

Connection::Status Connection::tls_status() {
  const int error = SSL_get_error(tls_.get(), 0);
  wants_to_write_ = error == SSL_ERROR_WANT_WRITE;
  if (error == SSL_ERROR_WANT_READ || wants_to_write_) return Status::blocked;
  if (error == SSL_ERROR_ZERO_RETURN) return Status::closed;
  if (error != SSL_ERROR_SSL) return Status::broken;
  tls_error_ = take_tls_error();
  return Status::tls_failed;
}

std::span<char> read_buffer() {
  thread_local std::vector<char> buffer(256 * 1024);
  return buffer;
}

}  // namespace oddline
