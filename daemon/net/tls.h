#pragma once

#include <memory>
#include <string>

#include "config/values.h"

struct ssl_ctx_st;

namespace oddline {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// The server side of TLS 1.2 and later. Throws a message for the operator.
TlsContext load_tls(const TlsFiles& files);

// Why this thread's last OpenSSL call failed.
std::string take_tls_error();

}  // namespace oddline
