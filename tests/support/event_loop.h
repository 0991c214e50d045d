#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <chrono>
#include <functional>
#include <future>
#include <string>

#include "daemon/net/descriptor.h"

// For tests that run a server and its clients on one thread.
namespace oddline {

class EventLoop {
 public:
  boost::asio::io_context io;

  // Runs handlers until `condition` holds. False after a deadline that is generous even on a loaded machine.
  bool until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (!condition()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      io.run_one_for(std::chrono::milliseconds(5));
    }
    return true;
  }

  // Keeps serving while `work` blocks on another thread.
  template <typename Work>
  auto during(Work work) {
    auto result = std::async(std::launch::async, work);
    until([&] { return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    return result.get();
  }

  // Runs a shell command, and returns its exit status.
  int shell(const std::string& command) {
    return during([&] { return std::system(command.c_str()); });
  }

 private:
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> busy_{io.get_executor()};
};

// A connected socket that runs the loop whenever it would block.
class TestClient {
 public:
  TestClient(EventLoop& loop, std::uint16_t port, int type = SOCK_STREAM)
      : loop_(loop), socket_(socket(AF_INET, type | SOCK_CLOEXEC, 0)) {
    connect_to(sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
  }
  TestClient(EventLoop& loop, const std::string& path, int type = SOCK_STREAM)
      : loop_(loop), socket_(socket(AF_UNIX, type | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    connect_to(address);
  }

  bool send(std::string_view bytes) {
    return loop_.until([&] {
      const ssize_t sent = ::send(fd(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent > 0) bytes.remove_prefix(sent);
      return bytes.empty() || (sent < 0 && errno != EAGAIN);
    }) && bytes.empty();
  }

  // What arrives up to and including `end`, or until the server closes.
  std::string receive(std::string_view end = {}) {
    std::string text;
    loop_.until([&] {
      char byte = 0;
      ssize_t size = 0;
      while ((size = recv(fd(), &byte, 1, MSG_DONTWAIT)) == 1) {
        text += byte;
        if (!end.empty() && text.ends_with(end)) return true;
      }
      return size == 0 || errno != EAGAIN;
    });
    return text;
  }

  bool has_input() const {
    char byte = 0;
    return recv(fd(), &byte, 1, MSG_DONTWAIT | MSG_PEEK) >= 0;
  }
  int fd() const { return socket_.get(); }
  void close() { socket_ = Descriptor(); }

 private:
  template <typename Address>
  void connect_to(const Address& address) {
    if (connect(fd(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw_errno("connect");
  }

  EventLoop& loop_;
  Descriptor socket_;
};

}  // namespace oddline
