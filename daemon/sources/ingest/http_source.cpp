#include "daemon/sources/ingest/http_source.h"

#include <spdlog/spdlog.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <list>
#include <protozero/pbf_writer.hpp>

#include "daemon/http/server.h"
#include "daemon/http/token.h"
#include "daemon/sources/ingest/decompress.h"
#include "daemon/sources/ingest/otlp.h"
#include "daemon/sources/ingest/refusal.h"
#include "daemon/sources/ingest/shipper_body.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

using http::Request;
using http::Respond;
using http::Response;

constexpr std::chrono::seconds kPatience{1};
constexpr std::size_t kSmallRequestBytes = 2 << 20;
constexpr std::string_view kProtobuf = "application/x-protobuf";
constexpr std::string_view kJson = "application/json";

// Without parameters, in lower case.
std::string plain_header(const Request& request, std::string_view name) {
  const std::string_view value = request.header(name);
  return boost::to_lower_copy(std::string(value.substr(0, value.find_first_of("; "))));
}

// Only its sender knows a repeat from an equal request. The body counts too, so that a key which is used
// again by mistake costs no lines.
std::uint64_t receipt_of(const Request& request) {
  const std::string_view key = request.header("idempotency-key");
  return key.empty() ? 0 : hash_text(request.body, hash_text(key));
}

enum class Dialect { shipper, otlp_protobuf, otlp_json };

Dialect dialect_of(const Request& request) {
  if (!request.path.ends_with("/v1/logs")) return Dialect::shipper;
  return plain_header(request, "content-type") == kProtobuf ? Dialect::otlp_protobuf : Dialect::otlp_json;
}

// OTLP answers in the request's encoding: an empty message for success, else a google.rpc.Status.
Response make_response(Dialect dialect, int status, const std::string& complaint = {}) {
  Response response{.status = status};
  if (dialect == Dialect::otlp_protobuf) {
    response.content_type = kProtobuf;
    if (!complaint.empty()) protozero::pbf_writer(response.body).add_string(2, complaint);
  } else if (dialect == Dialect::otlp_json) {
    response.content_type = kJson;
    response.body =
        complaint.empty() ? "{}" : boost::json::serialize(boost::json::object{{"message", complaint}});
  } else if (!complaint.empty()) {
    response.body = complaint + "\n";
  }
  if (status == 401) response.headers["WWW-Authenticate"] = "Bearer";
  if (status == 405) response.headers["Allow"] = "GET, HEAD, POST, PUT";
  if (status == 503) response.headers["Retry-After"] = "1";
  return response;
}

// A request on its way through the stream's worker, which decodes it.
struct Upload {
  Dialect dialect = Dialect::shipper;
  std::string encoding;
  std::string content_type;
  std::size_t max_bytes = 0;
  std::shared_ptr<MemoryBudget> memory;
  std::optional<ingest::Refusal> refusal;

  bool is_compressed() const { return !encoding.empty() && encoding != "identity"; }

  std::unique_lock<std::mutex> decode(Batch& batch) {
    std::unique_lock turn(memory->large_request, std::defer_lock);
    try {
      Batch decoded = frame(unpack(std::exchange(batch.bytes, {}), turn));
      batch.bytes = std::move(decoded.bytes);
      batch.message_ends = std::move(decoded.message_ends);
    } catch (const ingest::Refusal& refused) {
      refusal = refused;
    }
    return turn;
  }

  // Takes the turn of large requests if this is one.
  std::string unpack(std::string body, std::unique_lock<std::mutex>& turn) const {
    if (!is_compressed()) {
      if (body.size() > kSmallRequestBytes) turn.lock();
      return body;
    }
    auto plain = ingest::decompress(body, encoding, std::min(max_bytes, kSmallRequestBytes));
    if (!plain && max_bytes > kSmallRequestBytes) {
      turn.lock();
      plain = ingest::decompress(body, encoding, max_bytes);
    }
    if (!plain) throw ingest::too_large();
    return std::move(*plain);
  }

  Batch frame(std::string body) const {
    // Each OTLP record repeats its sender's names, so the messages may be larger than the request.
    switch (dialect) {
      case Dialect::otlp_protobuf:
        return ingest::read_otlp_protobuf(body, 2 * max_bytes);
      case Dialect::otlp_json:
        return ingest::read_otlp_json(std::move(body), 2 * max_bytes);
      case Dialect::shipper:
        break;
    }
    return ingest::read_shipper_body(std::move(body), content_type);
  }
};

bool checks_certificates(const SourceConfig& config) {
  return config.listener.tls && !config.listener.tls->client_ca.empty();
}

// Empty if none is asked for.
std::string token_of(const SourceConfig& config, const SourceEnvironment& environment) {
  if (!config.ingest.token.empty()) return config.ingest.token.reveal();
  if (config.ingest.anonymous || checks_certificates(config)) return {};
  const std::string path = environment.state_dir + "/ingest.token";
  spdlog::info("{}: senders must show the token in {}", config.name, path);
  return http::load_or_make_token(path);
}

class HttpSource : public Source {
 public:
  HttpSource(IoContext& io, const SourceConfig& config, Intake& intake, const SourceEnvironment& environment)
      : io_(io),
        intake_(intake),
        memory_(environment.memory),
        max_bytes_(config.ingest.max_request_bytes),
        token_(token_of(config, environment)),
        server_(io, server_options(config.listener),
                [this](Request request, Respond respond) { take(std::move(request), std::move(respond)); }) {
    // The configuration cannot tell where a socket from systemd listens.
    if (!server_.is_local() && config.ingest.token.empty() && !checks_certificates(config)) {
      throw std::runtime_error(config.listener.endpoint.text() +
                               " listens beyond loopback: set token or tls.client_ca");
    }
  }

  void stop(Callback done) override { server_.stop(std::move(done)); }
  std::uint16_t port() const override { return server_.port(); }

 private:
  http::ServerOptions server_options(const ListenerConfig& listener) {
    return {.endpoint = listener.endpoint,
            .tls = listener.tls,
            .max_connections = listener.max_connections,
            .max_body_bytes = max_bytes_,
            .memory = memory_->requests,
            .screen = [this](const Request& request) { return screen(request); },
            .count = [this](const char* event) { intake_.count(event); }};
  }

  std::optional<Response> screen(const Request& request) {
    if (is_health_check(request)) return std::nullopt;
    const Dialect dialect = dialect_of(request);
    // Without a token, any web page could post through its reader's browser.
    if (token_.empty() ? !request.header("origin").empty() : !http::shows_token(request, token_)) {
      intake_.count("request_unauthorized");
      return make_response(dialect, 401,
                           token_.empty() ? "requests from web pages need a token"
                                          : "expected the header Authorization: Bearer TOKEN");
    }
    if (request.method != "POST" && request.method != "PUT")
      return make_response(dialect, 405, "expected POST");
    if (request.path.ends_with("/v1/traces") || request.path.ends_with("/v1/metrics")) {
      return make_response(dialect, 404, "only logs are taken, at /v1/logs");
    }
    return std::nullopt;
  }

  static bool is_health_check(const Request& request) {
    return (request.method == "GET" || request.method == "HEAD") &&
           request.header("transfer-encoding").empty() &&
           request.header("content-length").find_first_not_of('0') == std::string_view::npos;
  }

  void take(Request request, Respond respond) {
    if (is_health_check(request)) return respond({.body = "oddline takes logs here by POST\n"});
    std::unique_ptr<Channel> channel = intake_.open(request.peer);
    if (channel->has_room()) return push(*channel, request, respond);

    // Some shippers give up after one retry, so a short wait is better than a refusal.
    const auto waiter =
        waiting_.emplace(waiting_.end(), std::move(request), std::move(respond), std::move(channel), io_);
    waiter->channel->when_room([this, waiter] {
      push(*waiter->channel, waiter->request, waiter->respond);
      waiting_.erase(waiter);
    });
    waiter->deadline.start(kPatience, [this, waiter] {
      intake_.count("request_deferred");
      waiter->respond(make_response(dialect_of(waiter->request), 503, "busy; try again"));
      waiting_.erase(waiter);
    });
  }

  void push(Channel& channel, Request& request, const Respond& respond) {
    if (request.body.empty()) return respond(make_response(dialect_of(request), 200));
    const auto upload = std::make_shared<Upload>(Upload{.dialect = dialect_of(request),
                                                        .encoding = plain_header(request, "content-encoding"),
                                                        .content_type = plain_header(request, "content-type"),
                                                        .max_bytes = max_bytes_,
                                                        .memory = memory_});
    const auto answer = [upload, respond, intake = std::weak_ptr(intake_while_alive_)](bool stored) {
      if (const auto& refusal = upload->refusal) {
        if (const auto alive = intake.lock())
          (*alive)->count(refusal->status == 413 ? "request_too_large" : "malformed_request");
        return respond(make_response(upload->dialect, refusal->status, refusal->what()));
      }
      respond(stored ? make_response(upload->dialect, 200)
                     : make_response(upload->dialect, 503, "could not be stored; try again"));
    };
    const std::uint64_t receipt = receipt_of(request);
    channel.push({.bytes = std::move(request.body),
                  .flush = true,
                  .receipt = receipt,
                  .on_stored = answer,
                  .decode = [upload](Batch& batch) { return upload->decode(batch); }});
  }

  struct Waiter {
    Waiter(Request request, Respond respond, std::unique_ptr<Channel> channel, IoContext& io)
        : request(std::move(request)),
          respond(std::move(respond)),
          channel(std::move(channel)),
          deadline(io) {}

    Request request;
    Respond respond;
    std::unique_ptr<Channel> channel;
    Timer deadline;
  };

  IoContext& io_;
  Intake& intake_;
  const std::shared_ptr<Intake*> intake_while_alive_ = std::make_shared<Intake*>(&intake_);
  std::shared_ptr<MemoryBudget> memory_;
  std::size_t max_bytes_;
  std::string token_;
  std::list<Waiter> waiting_;
  http::Server server_;
};

}  // namespace

std::unique_ptr<Source> make_http_source(IoContext& io, const SourceConfig& config, Intake& intake,
                                         const SourceEnvironment& environment) {
  return std::make_unique<HttpSource>(io, config, intake, environment);
}

}  // namespace oddline
