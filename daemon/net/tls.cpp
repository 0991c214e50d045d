#include "daemon/net/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstring>
#include <stdexcept>

namespace oddline {
namespace {

void require(int result, std::string_view what, const std::string& path) {
  if (result != 1)
    throw std::runtime_error(fmt::format("cannot use TLS {} {}: {}", what, path, take_tls_error()));
}

void require_client_certificates(SSL_CTX* context, const std::string& authority) {
  require(SSL_CTX_load_verify_file(context, authority.c_str()), "client_ca", authority);
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(authority.c_str()));
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
}

TlsContext load_tls(const TlsFiles& files) {
  // OpenSSL writes without MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);

  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Many senders just close the connection. No session tickets: a sender that never reads would close with
  // them unread, and the reset that follows discards its last lines.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  // An encrypted key must fail instead of prompting.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  require(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()), "certificate",
          files.certificate);
  require(SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM), "key", files.key);
  require(SSL_CTX_check_private_key(context), "key", files.key);
  if (!files.client_ca.empty()) require_client_certificates(context, files.client_ca);
  return owner;
}

}  // namespace

TlsServer::TlsServer(TlsFiles files)
    : files_(std::move(files)), loaded_(modification_times()), context_(load_tls(files_)) {}

const TlsContext& TlsServer::context() {
  if (const Times times = modification_times(); times != loaded_) {
    loaded_ = times;
    try {
      context_ = load_tls(files_);
    } catch (const std::runtime_error& error) {
      spdlog::warn("{}; the earlier TLS files stay in use", error.what());
    }
  }
  return context_;
}

TlsServer::Times TlsServer::modification_times() const {
  std::error_code ignored;
  return {std::filesystem::last_write_time(files_.certificate, ignored),
          std::filesystem::last_write_time(files_.key, ignored),
          std::filesystem::last_write_time(files_.client_ca, ignored)};
}

std::string take_tls_error() {
  const unsigned long error = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::strerror(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "unknown TLS error";
}

}  // namespace oddline
