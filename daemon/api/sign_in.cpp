#include "daemon/api/sign_in.h"

#include "daemon/http/token.h"

namespace oddline::api {

std::string SignInCodes::issue(Instant now) {
  if (unused_.size() == kMostUnused) unused_.pop_front();
  unused_.push_back({http::random_secret(), now + kLifetime});
  return unused_.back().secret;
}

bool SignInCodes::redeem(const http::Request& request, Instant now) {
  return std::erase_if(unused_, [&](const Code& code) {
           return now < code.expires && http::shows_token(request, code.secret);
         }) != 0;
}

}  // namespace oddline::api
