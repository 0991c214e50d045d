#pragma once

#include <map>
#include <memory>
#include <string>

#include "config/source_config.h"
#include "daemon/net/bound_socket.h"
#include "daemon/net/events.h"
#include "daemon/sources/source.h"

namespace oddline {

// Lines or syslog messages over UDP or a Unix datagram socket. Without room it waits a moment and then
// drops and counts, because a full Unix socket would freeze the programs that log to it.
class DatagramListener : public Source {
 public:
  DatagramListener(IoContext& io, const SourceConfig& config, Intake& intake);
  ~DatagramListener() override;

  void stop(Callback done) override;
  std::uint16_t port() const override { return socket_ ? socket_->bound.port() : 0; }

 private:
  class Slots;
  struct Socket {
    Socket(IoContext& io, const Endpoint& endpoint)
        : bound(endpoint, SOCK_DGRAM), readiness(io, bound.fd()) {}
    BoundSocket bound;
    Readiness readiness;
  };

  void receive();
  void pause();
  bool drain(std::size_t max_calls);
  void append(Batch& batch, std::string_view datagram) const;
  Channel& channel_of(const sockaddr_storage& sender);
  void count_kernel_drops();

  IoContext& io_;
  Intake& intake_;
  std::string name_;
  bool is_syslog_;
  std::unique_ptr<Socket> socket_;  // Null once stopped.
  std::unique_ptr<Slots> slots_;
  Timer next_turn_;
  std::map<std::string, std::unique_ptr<Channel>> channels_;  // By origin.
  Channel* full_ = nullptr;                                   // The one whose room is awaited.
  std::uint32_t kernel_drops_ = 0;
};

}  // namespace oddline
