#include "daemon/http/server.h"

#include <map>
#include <vector>

#include "daemon/http/session.h"
#include "daemon/net/acceptor.h"

namespace oddline::http {

class Server::Sessions {
 public:
  Sessions(IoContext& io, ServerOptions options, Handler handler)
      : host_{io, std::move(options), std::move(handler), [this](Session* session) { remove(session); }},
        acceptor_(std::in_place, io, host_.options.endpoint, host_.options.tls,
                  [this](std::unique_ptr<Connection> connection) { add(std::move(connection)); }),
        port_(acceptor_->socket().port()),
        is_local_(acceptor_->socket().is_local()) {}

  void stop(Callback done) {
    acceptor_.reset();
    for (const auto& [key, session] : std::map(open_)) session->stop();
    done_ = std::move(done);
    finish_if_stopped();
  }

  std::uint16_t port() const { return port_; }
  bool is_local() const { return is_local_; }

 private:
  void add(std::unique_ptr<Connection> connection) {
    if (connection && open_.size() >= host_.options.max_connections) close_longest_idle();
    if (!connection || open_.size() >= host_.options.max_connections)
      return host_.count("connection_refused");
    auto session = std::make_shared<Session>(host_, std::move(connection));
    open_[session.get()] = session;
    session->start();
  }

  // Otherwise a few silent clients could lock out the health checks.
  void close_longest_idle() {
    Session* oldest = nullptr;
    for (const auto& [session, owner] : open_) {
      if (session->idle_since() && (oldest == nullptr || session->idle_since() < oldest->idle_since())) {
        oldest = session;
      }
    }
    open_.erase(oldest);
  }

  void remove(Session* session) {
    open_.erase(session);
    finish_if_stopped();
  }

  void finish_if_stopped() {
    if (done_ && open_.empty()) run_later(host_.io, std::exchange(done_, nullptr));
  }

  SessionHost host_;
  std::optional<Acceptor> acceptor_;
  std::uint16_t port_;
  bool is_local_;
  std::map<Session*, std::shared_ptr<Session>> open_;
  Callback done_;
};

Server::Server(IoContext& io, ServerOptions options, Handler handler)
    : sessions_(std::make_unique<Sessions>(io, std::move(options), std::move(handler))) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return sessions_->port(); }
bool Server::is_local() const { return sessions_->is_local(); }
void Server::stop(Callback done) { sessions_->stop(std::move(done)); }

}  // namespace oddline::http
