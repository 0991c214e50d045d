#pragma once

#include <boost/json/value.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/values.h"
#include "daemon/http/message.h"

namespace oddline {

// The text at a JSON pointer such as "/labels/stream".
std::string text_at(const boost::json::value& value, std::string_view pointer);

// An HTTP server on loopback that notes each request.
class Receiver {
 public:
  explicit Receiver(const std::optional<TlsFiles>& tls = {});
  ~Receiver();

  std::uint16_t port() const;
  std::string url(const std::string& path = "/hook") const;

  void answer(http::Response response);  // From now on; at first it is 200.
  void answer_with(std::function<http::Response(const http::Request&)> rule);
  void never_answer();

  std::vector<http::Request> requests() const;
  std::vector<boost::json::value> bodies() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace oddline
