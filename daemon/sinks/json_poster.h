#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "config/sink_config.h"
#include "daemon/sinks/health.h"

struct curl_slist;

namespace oddline {

// POSTs JSON to one URL over a kept connection. Redirects are not followed. The URL and headers may be
// secret, so no outcome quotes them. Used by one thread at a time.
class JsonPoster {
 public:
  // Secrets must have been revealed.
  JsonPoster(const std::string& url, const HttpClientSettings& settings);

  Outcome post(const std::string& body, const std::stop_token& cancel);

 private:
  void add_header(const std::string& line);

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace oddline
