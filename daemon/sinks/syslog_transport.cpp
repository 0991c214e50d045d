#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include <cerrno>
#include <ranges>

#include "daemon/net/descriptor.h"
#include "daemon/sinks/transport.h"

namespace oddline {
namespace {

constexpr std::size_t kLinesPerConnection = 64;
constexpr std::size_t kSyslogSummaryBytes = 1000;
constexpr std::size_t kMessageBytes = 2000;  // RFC 5424 asks receivers to take 2048.
constexpr timeval kTimeout{.tv_sec = 2};

// Empty on failure, with errno set.
Descriptor connect_to(const sockaddr* address, socklen_t size, int type) {
  Descriptor socket(::socket(address->sa_family, type | SOCK_CLOEXEC, 0));
  if (!socket) return socket;
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kTimeout, sizeof kTimeout);
  if (connect(socket.get(), address, size) == 0) return socket;
  if (errno == EINPROGRESS) errno = ETIMEDOUT;
  return Descriptor();
}

// Syslog has no acknowledgement, and a write to a connection that has died succeeds. Connecting anew for each
// batch shows that the receiver is there.
class SyslogTransport final : public Transport {
 public:
  explicit SyslogTransport(SyslogSink sink) : sink_(std::move(sink)) {
    if (sink_.path.size() >= sizeof(sockaddr_un::sun_path)) {
      throw std::runtime_error(sink_.path + " is too long for a socket's path");
    }
  }

  Outcome send(const Notice& notice, const std::stop_token& cancel) override {
    if (cancel.stop_requested()) return Outcome::failure("stopped before the receiver took the alert");
    if (!socket_) {
      if (Outcome outcome = is_local() ? connect_locally() : connect_remotely(); outcome.failed())
        return outcome;
    }
    const std::string message = format(notice);
    for (std::string_view rest = message; !rest.empty();) {
      const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0) return Outcome::system_failure("cannot send to " + receiver());
      rest.remove_prefix(static_cast<std::size_t>(sent));
    }
    return {};
  }

  std::size_t batch_size() const override { return kLinesPerConnection; }

  // A refused datagram or a reset shows only afterwards.
  Outcome settle() override {
    const Descriptor socket = std::move(socket_);
    int error = 0;
    socklen_t size = sizeof error;
    if (socket) getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    errno = error;
    return error == 0 ? Outcome{} : Outcome::system_failure("cannot send to " + receiver());
  }

 private:
  bool is_local() const { return sink_.transport == SyslogSink::Transport::unix_socket; }
  bool is_tcp() const { return sink_.transport == SyslogSink::Transport::tcp; }
  std::string receiver() const { return is_local() ? sink_.path : sink_.address.text(); }

  Outcome connect_locally() {
    sockaddr_un address{.sun_family = AF_UNIX};
    sink_.path.copy(address.sun_path, sink_.path.size());
    socket_ = connect_to(reinterpret_cast<const sockaddr*>(&address), sizeof address, SOCK_DGRAM);
    return socket_ ? Outcome{} : Outcome::system_failure("cannot connect to " + receiver());
  }

  Outcome connect_remotely() {
    const addrinfo wanted{.ai_socktype = is_tcp() ? SOCK_STREAM : SOCK_DGRAM};
    addrinfo* found = nullptr;
    const std::string port = std::to_string(sink_.address.port);
    if (const int error = getaddrinfo(sink_.address.host.c_str(), port.c_str(), &wanted, &found)) {
      return Outcome::failure(fmt::format("cannot resolve {}: {}", sink_.address.host, gai_strerror(error)));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
    for (; found != nullptr && !socket_; found = found->ai_next) {
      socket_ = connect_to(found->ai_addr, found->ai_addrlen, found->ai_socktype);
    }
    return socket_ ? Outcome{} : Outcome::system_failure("cannot connect to " + receiver());
  }

  // RFC 5424 on the network; the traditional form locally, which is the only one that journald parses.
  // Our own sources know the tag "oddline" and skip these messages.
  std::string format(const Notice& notice) const {
    const Incident& incident = notice.incident;
    const int level = notice.is_resolution()                    ? LOG_NOTICE
                      : incident.severity == Severity::critical ? LOG_CRIT
                      : incident.severity == Severity::info     ? LOG_INFO
                                                                : LOG_WARNING;
    const std::string header =
        is_local() ? fmt::format("oddline[{}]:", getpid())
                   : fmt::format("1 {} {} oddline {} {} -", format_time(DeliveryClock().wall()), host_name(),
                                 getpid(), name_of(incident.kind));
    std::string message = fmt::format("<{}>{} {} | incident {}", sink_.facility * 8 + level, header,
                                      shorten(summary(notice), kSyslogSummaryBytes), incident.id);
    for (const std::string& part :
         {terms_text(incident.lead()), notice.link, verdict_text(incident.episode)}) {
      if (!part.empty()) message += " | " + part;
    }
    for (const Finding& other : incident.findings | std::views::drop(1)) message += " | also " + brief(other);
    return shorten(message, kMessageBytes) + (is_tcp() ? "\n" : "");
  }

  SyslogSink sink_;
  Descriptor socket_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const SyslogSink& sink) {
  return std::make_unique<SyslogTransport>(sink);
}

}  // namespace oddline
