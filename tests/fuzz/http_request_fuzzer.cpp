#include <cstdlib>

#include "daemon/http/token.h"
#include "daemon/http/wire.h"

using namespace oddline::http;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::size_t kMaxBody = 100;
  std::string_view input(reinterpret_cast<const char*>(data), size);

  // A target survives the way from the command line to the daemon.
  Request sent;
  Request received;
  set_target(sent, input);
  set_target(received, target_of(sent));
  if (sent.path != received.path || sent.query != received.query) std::abort();

  RequestParser parser(kMaxBody);
  if (parser.parse(input) == RequestParser::Step::header) parser.parse(input);
  if (parser.request().body.size() > kMaxBody) std::abort();
  shows_token(parser.request(), "token");
  return 0;
}
