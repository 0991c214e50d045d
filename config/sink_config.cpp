#include "config/sink_config.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "config/yaml_value.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;
using Names = YamlValue::Names;

constexpr std::size_t kMaxSinks = 64;
constexpr std::size_t kMaxAlertmanagers = 16;
constexpr std::size_t kMaxRecipients = 50;
constexpr Duration kDigestPeriod = 1h;

void allow_sink_keys(const YamlValue& sink, Names keys) {
  keys.insert(keys.end(), {"type", "name", "match", "budget", "digest"});
  sink.allow_keys(keys);
}

HttpClientSettings read_http_client(const YamlValue& sink, Names own_keys) {
  own_keys.insert(own_keys.end(), {"timeout", "ca_file", "bearer_token", "headers"});
  allow_sink_keys(sink, own_keys);
  HttpClientSettings http;
  if (const auto timeout = sink.find("timeout")) http.timeout = timeout->duration(100ms, 5min);
  if (const auto file = sink.find("ca_file")) http.ca_file = file->path();
  if (const auto token = sink.find("bearer_token")) http.bearer_token = token->secret();
  if (const auto headers = sink.find("headers")) {
    for (const auto& [name, value] : headers->entries()) {
      if (!RE2::FullMatch(name, R"([\w-]+)")) headers->fail("expected header names such as X-Api-Key");
      http.headers[name] = value.secret();
    }
  }
  return http;
}

// One that is kept elsewhere is checked when it is revealed.
Secret read_checked(const YamlValue& value, std::string (*problem)(const std::string&)) {
  if (!value.is_mapping()) value.checked_text(problem);
  return value.secret();
}

Secret read_url(const YamlValue& value) { return read_checked(value, url_problem); }

SinkConfig::Target read_stdout(const YamlValue& sink) {
  allow_sink_keys(sink, {});
  return StdoutSink{};
}

SinkConfig::Target read_file(const YamlValue& sink) {
  allow_sink_keys(sink, {"path"});
  return FileSink{sink.at("path").path()};
}

std::map<std::string, std::string> read_labels(const YamlValue& mapping) {
  std::map<std::string, std::string> labels;
  for (const auto& [name, value] : mapping.entries()) {
    if (!RE2::FullMatch(name, R"([A-Za-z_]\w*)")) {
      value.fail("expected a label name of letters, digits and underscores");
    }
    if (name == "incident") value.fail("this label tells incidents apart and cannot be replaced");
    labels[name] = value.text();
  }
  return labels;
}

SinkConfig::Target read_alertmanager(const YamlValue& sink) {
  AlertmanagerSink target;
  target.http = read_http_client(sink, {"urls", "labels", "hold", "resend"});
  if (const auto budget = sink.find("budget")) {
    budget->fail("Alertmanager condenses storms itself; use its group_by and group_interval");
  }
  const YamlValue urls = sink.at("urls");
  for (const YamlValue& url : urls.items()) target.urls.push_back(read_url(url));
  if (target.urls.empty() || target.urls.size() > kMaxAlertmanagers) {
    urls.fail(fmt::format("expected 1 to {} URLs", kMaxAlertmanagers));
  }
  if (const auto labels = sink.find("labels")) target.labels = read_labels(*labels);
  if (const auto hold = sink.find("hold")) target.hold = hold->duration(1s, 24h);
  if (const auto resend = sink.find("resend")) target.resend = resend->duration(1s, 1h);
  return target;
}

SinkConfig::Target read_webhook(const YamlValue& sink) {
  WebhookSink target;
  target.http = read_http_client(sink, {"url", "preset", "body", "chat_id"});
  target.url = read_url(sink.at("url"));
  if (const auto preset = sink.find("preset")) {
    target.preset = preset->choice<WebhookPreset>({"teams", "discord", "telegram", "ntfy"});
    target.body = body_of(*target.preset);
  }
  if (const auto body = sink.find("body")) target.body = body->checked_text(body_problem);
  if (target.preset == WebhookPreset::telegram) {
    target.chat_id = sink.at("chat_id").text();
  } else if (const auto chat = sink.find("chat_id")) {
    chat->fail("only the telegram preset takes this");
  }
  return target;
}

SinkConfig::Target read_slack(const YamlValue& sink) {
  SlackSink target;
  target.http = read_http_client(sink, {"url"});
  target.url = read_url(sink.at("url"));
  return target;
}

std::string address_problem(const std::string& address) {
  static const RE2 form(R"([\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+)");
  return RE2::FullMatch(address, form) ? "" : "expected a bare address, such as oncall@example.org";
}

SinkConfig::Target read_mail(const YamlValue& sink) {
  allow_sink_keys(sink, {"url", "from", "to", "user", "password", "starttls", "ca_file", "timeout"});
  MailSink target;
  target.url = read_checked(sink.at("url"), mail_url_problem);
  target.from = sink.at("from").checked_text(address_problem);
  for (const YamlValue& address : sink.at("to").items())
    target.to.push_back(address.checked_text(address_problem));
  if (target.to.empty() || target.to.size() > kMaxRecipients)
    sink.at("to").fail(fmt::format("expected 1 to {} addresses", kMaxRecipients));
  if (sink.find("user") || sink.find("password")) {
    target.user = sink.at("user").text();
    target.password = sink.at("password").secret();
  }
  if (const auto starttls = sink.find("starttls")) target.starttls = starttls->flag();
  if (const auto file = sink.find("ca_file")) target.ca_file = file->path();
  if (const auto timeout = sink.find("timeout")) target.timeout = timeout->duration(100ms, 5min);
  return target;
}

SinkConfig::Target read_pagerduty(const YamlValue& sink) {
  // Not an initialiser list: if one throws, GCC 12 destroys the default URL twice.
  PagerDutySink target;
  target.http = read_http_client(sink, {"routing_key", "url"});
  target.routing_key = read_checked(sink.at("routing_key"), routing_key_problem);
  if (const auto url = sink.find("url")) target.url = read_url(*url);
  return target;
}

int read_facility(const YamlValue& value) {
  constexpr std::array kCodes{1, 3, 4, 10, 16, 17, 18, 19, 20, 21, 22, 23};
  return kCodes.at(value.one_of({"user", "daemon", "auth", "authpriv", "local0", "local1", "local2", "local3",
                                 "local4", "local5", "local6", "local7"}));
}

SinkConfig::Target read_syslog(const YamlValue& sink) {
  using Transport = SyslogSink::Transport;
  SyslogSink target;
  if (sink.find("address")) target.transport = Transport::udp;
  if (const auto transport = sink.find("transport")) {
    target.transport = transport->choice<Transport>({"unix", "udp", "tcp"});
  }
  allow_sink_keys(sink, {"transport", "facility", "address", "path"});
  const bool local = target.transport == Transport::unix_socket;
  if (const auto unused = sink.find(local ? "address" : "path")) {
    unused->fail("the unix transport takes a path; udp and tcp take an address");
  }
  if (!local) target.address = sink.at("address").remote_address();
  if (const auto path = sink.find("path")) target.path = path->path();
  if (const auto facility = sink.find("facility")) target.facility = read_facility(*facility);
  return target;
}

SinkConfig::Target read_kafka(const YamlValue& sink) {
  allow_sink_keys(sink, {"brokers", "properties", "topic"});
  return read_kafka_sink(sink);
}

struct SinkType {
  std::string_view name;
  SinkConfig::Target (*read)(const YamlValue&);
  Audience audience;
};

// In the order of SinkConfig::Target.
constexpr std::array<SinkType, std::variant_size_v<SinkConfig::Target>> kTypes{{
    {"stdout", read_stdout, Audience::program},
    {"file", read_file, Audience::program},
    {"alertmanager", read_alertmanager, Audience::alertmanager},
    {"webhook", read_webhook, Audience::program},
    {"slack", read_slack, Audience::chat},
    {"pagerduty", read_pagerduty, Audience::pager},
    {"syslog", read_syslog, Audience::program},
    {"kafka", read_kafka, Audience::program},
    {"mail", read_mail, Audience::chat},
}};

// An empty list would read as "nothing" and act as "everything".
std::vector<YamlValue> match_items(const YamlValue& match, std::string_view key) {
  const auto list = match.find(key);
  if (!list) return {};
  if (list->items().empty()) list->fail("expected at least one value; leave the key out to match all");
  return list->items();
}

RouteMatch read_match(const YamlValue& value) {
  value.allow_keys({"streams", "kinds", "severities"});
  RouteMatch match;
  for (const YamlValue& stream : match_items(value, "streams")) match.streams.push_back(stream.text());
  for (const YamlValue& kind : match_items(value, "kinds")) {
    match.kinds.push_back(kind.choice<Kind>(kind_names()));
  }
  for (const YamlValue& severity : match_items(value, "severities")) {
    match.severities.push_back(severity.choice<Severity>(severity_names()));
  }
  return match;
}

std::optional<AlertBudget> read_budget(const YamlValue& value) {
  if (!value.is_mapping()) {
    if (value.text() != "none") value.fail("expected {alerts: 20, per: 10m} or none");
    return std::nullopt;
  }
  value.allow_keys({"alerts", "per"});
  AlertBudget budget;
  if (const auto alerts = value.find("alerts")) budget.alerts = alerts->number(1, 10'000);
  if (const auto per = value.find("per")) budget.per = per->duration(1s, 24h);
  return budget;
}

SinkConfig read_sink(const YamlValue& value) {
  Names names;
  for (const SinkType& type : kTypes) names.push_back(type.name);
  const SinkType& type = kTypes.at(value.at("type").one_of(names));
  SinkConfig sink;
  sink.target = type.read(value);
  if (const auto name = value.find("name")) {
    sink.name = name->text();
    if (!RE2::FullMatch(sink.name, R"([\w.-]{1,64})")) {
      name->fail("expected up to 64 letters, digits, dots, dashes and underscores");
    }
  }
  if (const auto match = value.find("match")) sink.match = read_match(*match);
  if (sink.audience() == Audience::pager && sink.match.severities.empty())
    sink.match.severities = {Severity::critical};
  const bool chat = sink.audience() == Audience::chat;
  if (chat) sink.digest = kDigestPeriod;
  if (const auto digest = value.find("digest")) {
    if (!chat) digest->fail("only Slack, mail, and a webhook with a preset or a body send a digest");
    sink.digest = digest->text() == "none" ? std::nullopt : std::optional(digest->duration(1s, 24h));
  }
  if (chat || sink.audience() == Audience::pager) sink.budget = AlertBudget{};
  if (const auto budget = value.find("budget")) sink.budget = read_budget(*budget);
  return sink;
}

}  // namespace

std::string_view SinkConfig::type() const { return kTypes.at(target.index()).name; }

Audience SinkConfig::audience() const {
  const auto* webhook = std::get_if<WebhookSink>(&target);
  return webhook != nullptr && !webhook->body.empty() ? Audience::chat : kTypes.at(target.index()).audience;
}

std::string mail_url_problem(const std::string& url) {
  static const RE2 form(R"((?i)smtps?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?(/[\w.-]*)?)");
  return RE2::FullMatch(url, form) ? ""
                                   : "expected a URL such as smtp://mail.example.org:587, with no user in it";
}

std::string routing_key_problem(const std::string& key) {
  static const RE2 form("[A-Za-z0-9]{32}");
  return RE2::FullMatch(key, form) ? ""
                                   : "expected the 32 letters and digits of an Events API v2 integration key";
}

std::string url_problem(const std::string& url) {
  static const RE2 form(R"((?i)https?://([^/\s]*@)?([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?([/?#]\S*)?)");
  return RE2::FullMatch(url, form) ? "" : "expected a URL such as https://example.org:8443/path";
}

std::vector<SinkConfig> read_sinks(const YamlValue& list) {
  if (list.items().size() > kMaxSinks) list.fail(fmt::format("expected at most {} sinks", kMaxSinks));
  std::vector<SinkConfig> sinks;
  const auto taken = [&](const std::string& name) {
    return std::ranges::find(sinks, name, &SinkConfig::name) != sinks.end();
  };
  for (const YamlValue& value : list.items()) {
    SinkConfig sink = read_sink(value);
    if (taken(sink.name)) value.at("name").fail("an earlier sink has this name");
    for (int number = 1; sink.name.empty() || taken(sink.name); ++number) {
      sink.name = number == 1 ? std::string(sink.type()) : fmt::format("{}-{}", sink.type(), number);
    }
    sinks.push_back(std::move(sink));
  }
  return sinks;
}

}  // namespace oddline
