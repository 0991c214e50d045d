#include "daemon/http/token.h"

#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <sys/random.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdio>

#include "config/values.h"
#include "daemon/net/descriptor.h"

namespace oddline::http {
namespace {

// Written aside and renamed, so that a crash cannot leave an empty token.
void make_token(const std::string& path) {
  const std::string text = random_secret() + '\n';
  const std::string draft = path + ".new";
  unlink(draft.c_str());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || write(file.get(), text.data(), text.size()) != std::ssize(text) || fsync(file.get()) != 0 ||
      std::rename(draft.c_str(), path.c_str()) != 0) {
    throw_errno("cannot write " + path);
  }
}

std::string basic_password(std::string_view base64) {
  std::string pair(base64.size(), '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(pair.data()),
                      reinterpret_cast<const unsigned char*>(base64.data()),
                      static_cast<int>(base64.size())) < 0) {
    return {};
  }
  pair.erase(pair.find_last_not_of('\0') + 1);  // Padding decodes to zeros.
  return pair.substr(pair.find(':') + 1);
}

}  // namespace

std::string random_secret() {
  std::array<unsigned char, 24> random{};
  if (getentropy(random.data(), random.size()) != 0) throw_errno("cannot make a token");
  std::string text;
  boost::algorithm::hex_lower(random, std::back_inserter(text));
  return text;
}

std::string load_or_make_token(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0) make_token(path);
  return Secret{Secret::Place::file, path}.reveal();
}

bool shows_token(const Request& request, std::string_view token) {
  const std::string_view header = request.header("authorization");
  const std::string_view value = header.substr(header.rfind(' ') + 1);
  std::string shown;
  if (boost::istarts_with(header, "Bearer ")) shown = value;
  if (boost::istarts_with(header, "Basic ")) shown = basic_password(value);
  return !token.empty() && shown.size() == token.size() &&
         CRYPTO_memcmp(shown.data(), token.data(), token.size()) == 0;
}

}  // namespace oddline::http
