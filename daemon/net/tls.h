#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "config/values.h"

struct ssl_ctx_st;

namespace oddline {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// The server side of TLS 1.2 and later.
class TlsServer {
 public:
  // Throws a message for the operator.
  explicit TlsServer(TlsFiles files);

  // For a new connection. Files that have changed are loaded again; while they are unusable, as in the
  // middle of a renewal, the earlier ones stay in use.
  const TlsContext& context();

 private:
  using Times = std::vector<std::filesystem::file_time_type>;
  Times modification_times() const;

  TlsFiles files_;
  Times loaded_;
  TlsContext context_;
};

// Why this thread's last OpenSSL call failed.
std::string take_tls_error();

}  // namespace oddline
