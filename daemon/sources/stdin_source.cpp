#include "daemon/sources/stdin_source.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>

#include <cerrno>
#include <cstring>

#include "daemon/net/connection.h"

namespace oddline {
namespace {

// Asio would make the descriptor non-blocking, for the shell that shares it too. So it waits on this.
Descriptor make_proxy(int fd) {
  Descriptor proxy(epoll_create1(EPOLL_CLOEXEC));
  if (!proxy) throw_errno("cannot read standard input");
  epoll_event interest{.events = EPOLLIN};
  epoll_ctl(proxy.get(), EPOLL_CTL_ADD, fd, &interest);  // Fails for a file, which never needs a wait.
  return proxy;
}

class StdinSource : public Source {
 public:
  StdinSource(IoContext& io, int fd, Intake& intake)
      : io_(io),
        fd_(fd),
        intake_(intake),
        proxy_(make_proxy(fd)),
        readiness_(io, proxy_.get()),
        next_turn_(io) {
    next_turn_.start({}, [this] {
      channel_ = intake_.open("stdin");
      read();
    });
  }

  void stop(Callback done) override {
    next_turn_.cancel();
    if (channel_ && has_input()) push_once();
    channel_.reset();
    run_later(io_, std::move(done));
  }

 private:
  void read() {
    if (!channel_) return;
    if (!channel_->has_room()) {
      intake_.count("paused");
      return channel_->when_room([this] { read(); });
    }
    if (!has_input()) return readiness_.when_readable([this] { read(); });
    push_once();
    next_turn_.start({}, [this] { read(); });
  }

  bool has_input() const {
    pollfd wanted{.fd = fd_, .events = POLLIN};
    return poll(&wanted, 1, 0) > 0;
  }

  void push_once() {
    const std::span<char> buffer = read_buffer();
    const ssize_t size = ::read(fd_, buffer.data(), buffer.size());
    if (size > 0) return channel_->push({.bytes = std::string(buffer.data(), size)});
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size < 0) intake_.set_problem(fmt::format("cannot read standard input: {}", std::strerror(errno)));
    channel_.reset();
  }

  IoContext& io_;
  int fd_;
  Intake& intake_;
  Descriptor proxy_;
  Readiness readiness_;
  Timer next_turn_;
  std::unique_ptr<Channel> channel_;  // Null once the input has ended.
};

}  // namespace

std::unique_ptr<Source> make_stdin_source(IoContext& io, int fd, Intake& intake) {
  return std::make_unique<StdinSource>(io, fd, intake);
}

}  // namespace oddline
