#include "config/listener_clashes.h"

#include <fmt/core.h>

namespace oddline {
namespace {

struct Claim {
  std::string protocol;
  Endpoint endpoint;
  std::string owner;
};

// What the source binds itself. A path can be bound once, whatever the kind of socket.
std::vector<std::string> protocols_of(const SourceConfig& source) {
  const ListenerConfig& listener = source.listener;
  if (!listener.endpoint.path.empty()) return {"the socket"};
  // Port 0 is any free one, and is also what a source has that does not listen.
  if (!listener.endpoint.activated.empty() || listener.endpoint.address.port == 0) return {};
  if (source.type == SourceType::udp || listener.kind == SocketKind::datagram) return {"UDP"};
  if (source.type != SourceType::syslog || listener.tls || listener.kind == SocketKind::stream)
    return {"TCP"};
  return {"TCP", "UDP"};
}

// On Linux, "::" takes the IPv4 addresses too.
bool covers(const std::string& host, const std::string& other) {
  return host == other || host == "::" || (host == "0.0.0.0" && other.find(':') == std::string::npos);
}

bool overlap(const Endpoint& a, const Endpoint& b) {
  if (!a.path.empty()) return a.path == b.path;
  return a.address.port == b.address.port &&
         (covers(a.address.host, b.address.host) || covers(b.address.host, a.address.host));
}

}  // namespace

void check_listeners_are_apart(const Config& config, const YamlValue& sources) {
  std::vector<Claim> claims{
      {"TCP", {.address = config.http.listen}, "the listener for the page and the API"}};
  const std::vector<YamlValue> items = sources.items();
  for (std::size_t i = 0; i < items.size(); ++i) {
    const SourceConfig& source = config.sources[i];
    const Endpoint& endpoint = source.listener.endpoint;
    for (const std::string& protocol : protocols_of(source)) {
      for (const Claim& claim : claims) {
        if (claim.protocol != protocol || !overlap(claim.endpoint, endpoint)) continue;
        items[i].fail(fmt::format("{} {} is taken by {}; expected another address", protocol, endpoint.text(),
                                  claim.owner));
      }
      claims.push_back({protocol, endpoint, "source " + source.name});
    }
  }
}

}  // namespace oddline
