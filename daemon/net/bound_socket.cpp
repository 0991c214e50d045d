#include "daemon/net/bound_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <vector>

namespace oddline {
namespace {

// The names of the sockets that systemd passed, in the order of their descriptors.
std::vector<std::string> activated_names() {
  char** names = nullptr;
  const int count = sd_listen_fds_with_names(0, &names);
  std::vector<std::string> result;
  for (int i = 0; i < count; ++i) {
    result.emplace_back(names[i]);
    std::free(names[i]);
  }
  std::free(static_cast<void*>(names));
  return result;
}

int find_activated(const std::string& name, int type) {
  int fd = SD_LISTEN_FDS_START;
  for (const std::string& passed : activated_names()) {
    if (passed == name && sd_is_socket(fd, AF_UNSPEC, type, type == SOCK_STREAM ? 1 : -1) > 0) return fd;
    ++fd;
  }
  return -1;
}

// A duplicate, so that the socket is still there for the next configuration after a reload.
Descriptor adopt(const std::string& name, int type) {
  const int fd = find_activated(name, type);
  if (fd < 0) {
    throw std::runtime_error(fmt::format("systemd passed no {} socket with FileDescriptorName={}",
                                         type == SOCK_STREAM ? "ListenStream=" : "ListenDatagram=", name));
  }
  Descriptor socket(fcntl(fd, F_DUPFD_CLOEXEC, 0));
  if (!socket || fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0) throw_errno("cannot use socket " + name);
  return socket;
}

Descriptor bind_address(const Address& address, int type) {
  const std::string failure =
      fmt::format("cannot listen on {} {}", type == SOCK_STREAM ? "TCP" : "UDP", address.text());
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = type};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw std::runtime_error(failure + ": " + gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  Descriptor socket(::socket(found->ai_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  // On UDP this option would let a second daemon share the port unnoticed.
  const int reuse = type == SOCK_STREAM ? 1 : 0;
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) != 0 ||
      bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      (type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0)) {
    throw_errno(failure);
  }
  return socket;
}

// A killed process leaves its socket file behind. One that is still served, or any other file, must stay.
void remove_if_abandoned(const sockaddr_un& address, int type) {
  struct stat status{};
  if (lstat(address.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode)) return;
  const Descriptor probe(socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
      errno == ECONNREFUSED) {
    unlink(address.sun_path);
  }
}

Descriptor bind_path(const std::string& path, unsigned mode, int type) {
  const std::string failure = "cannot listen on " + path;
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    throw std::runtime_error(failure + ": the path of a socket may have at most 107 bytes");
  }
  path.copy(address.sun_path, path.size());
  remove_if_abandoned(address, type);

  // fchmod keeps the file from ever being more open than `mode`; chmod then undoes the umask.
  Descriptor socket(::socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket || fchmod(socket.get(), mode) != 0 ||
      bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), mode) != 0 || (type == SOCK_STREAM && listen(socket.get(), SOMAXCONN) != 0)) {
    throw_errno(failure);
  }
  return socket;
}

sockaddr_storage local_address(int fd) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size);
  return address;
}

}  // namespace

BoundSocket::BoundSocket(const Endpoint& endpoint, int type) {
  if (!endpoint.activated.empty()) {
    descriptor_ = adopt(endpoint.activated, type);
  } else if (!endpoint.path.empty()) {
    descriptor_ = bind_path(endpoint.path, endpoint.mode, type);
    made_file_ = endpoint.path;
  } else {
    descriptor_ = bind_address(endpoint.address, type);
  }
}

BoundSocket::~BoundSocket() {
  if (!made_file_.empty()) unlink(made_file_.c_str());
}

std::uint16_t BoundSocket::port() const {
  const sockaddr_storage address = local_address(fd());
  if (address.ss_family == AF_UNIX) return 0;
  // The port has the same place in both IP families.
  return ntohs(reinterpret_cast<const sockaddr_in*>(&address)->sin_port);
}

bool BoundSocket::is_local() const {
  const sockaddr_storage address = local_address(fd());
  return address.ss_family == AF_UNIX || Address{.host = host_of(address)}.is_loopback();
}

bool is_activated(const std::string& name, int type) { return find_activated(name, type) >= 0; }

std::string host_of(const sockaddr_storage& address) {
  char host[NI_MAXHOST] = "";
  if (address.ss_family == AF_INET || address.ss_family == AF_INET6) {
    getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host, sizeof host, nullptr, 0,
                NI_NUMERICHOST);
  }
  return host;
}

}  // namespace oddline
