#pragma once

#include <string>
#include <vector>

#include "config/sink_config.h"
#include "daemon/sinks/curl_client.h"

namespace oddline {

// A plain-text message, and who has yet to get it.
struct Letter {
  std::string subject;
  std::string thread;  // The same in every letter of one conversation.
  std::string body;
  Time written;
  std::vector<std::string> recipients;

  void fields(auto& field) {
    field(1, subject);
    field(2, thread);
    field(3, body);
    field(4, written);
    field(5, recipients);
  }
};

// Hands letters to one mail server. Used by one thread at a time.
class SmtpClient {
 public:
  struct Receipt {
    // It has failed if nobody got the letter, and is rejected if the server refuses its text.
    Outcome outcome;
    std::vector<std::string> deferred;  // Recipients who got a 4xx.
    std::vector<std::string> refused;   // And a 5xx.
    std::string answer;                 // The last of those replies, fit to show.
  };

  // Secrets must have been revealed. Throws a message for the operator.
  explicit SmtpClient(const MailSink& sink);

  Receipt post(const Letter& letter, const std::stop_token& cancel);

 private:
  CurlList headers_of(const Letter& letter) const;

  std::string from_;
  std::vector<std::string> to_;
  CurlClient client_;
};

}  // namespace oddline
