// The webhook, Slack and PagerDuty: each is one JSON request per notice.

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/serialize.hpp>
#include <functional>

#include "daemon/sinks/json_poster.h"
#include "daemon/sinks/transport.h"
#include "pipeline/partition_name.h"

namespace oddline {
namespace {

namespace json = boost::json;

constexpr std::size_t kSlackHeaderBytes = 150;
constexpr std::size_t kSlackSectionBytes = 3000;
constexpr std::size_t kSlackPreviewBytes = 500;
constexpr std::size_t kPagerDutySummaryBytes = 1024;
constexpr std::size_t kPagerDutyFieldBytes = 255;
constexpr std::size_t kPagerDutyTextBytes = 8000;

class HttpTransport final : public Transport {
 public:
  using Format = std::function<std::string(const Notice&)>;

  template <typename Sink>
  HttpTransport(const Sink& sink, bool tracks_incidents, Format format)
      : poster_(sink.url.reference, sink.http),
        tracks_incidents_(tracks_incidents),
        format_(std::move(format)) {}

  Outcome send(const Notice& notice, const std::stop_token& cancel) override {
    return poster_.post(format_(notice), cancel);
  }
  bool tracks_incidents() const override { return tracks_incidents_; }

 private:
  JsonPoster poster_;
  bool tracks_incidents_;
  Format format_;
};

// Slack's limits apply after escaping, and an entity must not be cut in two.
std::string slack_escape(std::string text, std::size_t max_bytes) {
  boost::replace_all(text, "&", "&amp;");
  boost::replace_all(text, "<", "&lt;");
  boost::replace_all(text, ">", "&gt;");
  text = shorten(text, max_bytes);
  const std::size_t entity = text.rfind('&');
  if (entity != std::string::npos && text.find(';', entity) == std::string::npos) {
    text.replace(entity, std::string::npos, "…");
  }
  return text;
}

// Log text goes into plain_text only, where no markup, mention or emoji code has an effect.
json::object slack_block(std::string_view type, const std::string& text, std::size_t max_bytes) {
  return {{"type", type},
          {"text", {{"type", "plain_text"}, {"text", slack_escape(text, max_bytes)}, {"emoji", false}}}};
}

std::string slack_message(const Notice& notice) {
  const Incident& incident = notice.incident;
  json::array blocks;
  blocks.emplace_back(slack_block("header", headline(notice), kSlackHeaderBytes));
  if (!incident.lead().text.empty()) {
    blocks.emplace_back(slack_block("section", incident.lead().text, kSlackSectionBytes));
  }
  if (!notice.is_resolution()) {
    blocks.emplace_back(slack_block("section", explanation(notice), kSlackSectionBytes));
  }
  std::string footer = slack_escape(fmt::format("{} · {}", name_of(incident.severity), host_name()), 200);
  if (!notice.link.empty()) footer += fmt::format(" · <{}|Open in oddline>", slack_escape(notice.link, 2000));
  json::array elements;
  elements.emplace_back(json::object{{"type", "mrkdwn"}, {"text", footer}, {"verbatim", true}});
  blocks.emplace_back(json::object{{"type", "context"}, {"elements", std::move(elements)}});
  return serialize(json::object{{"text", slack_escape(summary(notice), kSlackPreviewBytes)},
                                {"mrkdwn", false},
                                {"unfurl_links", false},
                                {"unfurl_media", false},
                                {"blocks", std::move(blocks)}});
}

std::string pagerduty_event(const Notice& notice, const std::string& routing_key) {
  const Incident& incident = notice.incident;
  // A partition's incident must stay one alert whichever machine sends it.
  const std::string scope = partitioned_stream(incident.stream).empty() ? host_name() : "kafka";
  json::object event{{"routing_key", routing_key},
                     {"event_action", notice.is_resolution() ? "resolve" : "trigger"},
                     {"dedup_key", fmt::format("oddline/{}/{}", scope, incident.id)}};
  if (notice.is_resolution()) return serialize(event);

  const Finding& lead = incident.lead();
  event["payload"] = json::object{
      {"summary", shorten(summary(notice), kPagerDutySummaryBytes)},
      {"source", shorten(lead.host.empty() ? host_name() : lead.host, kPagerDutyFieldBytes)},
      {"severity", name_of(incident.severity)},
      {"component", shorten(incident.stream, kPagerDutyFieldBytes)},
      {"class", name_of(incident.kind)},
      {"custom_details", {{"text", shorten(lead.text, kPagerDutyTextBytes)}, {"why", explanation(notice)}}}};
  if (!notice.link.empty()) {
    event["client"] = "oddline";
    event["client_url"] = notice.link;
    event["links"].emplace_array().emplace_back(
        json::object{{"href", notice.link}, {"text", "Open in oddline"}});
  }
  return serialize(event);
}

}  // namespace

std::unique_ptr<Transport> make_transport(const WebhookSink& sink) {
  return std::make_unique<HttpTransport>(sink, /*tracks_incidents=*/true, alert_json);
}

std::unique_ptr<Transport> make_transport(const SlackSink& sink) {
  return std::make_unique<HttpTransport>(sink, /*tracks_incidents=*/false, slack_message);
}

std::unique_ptr<Transport> make_transport(const PagerDutySink& sink) {
  return std::make_unique<HttpTransport>(
      sink, /*tracks_incidents=*/true,
      [key = sink.routing_key.reference](const Notice& notice) { return pagerduty_event(notice, key); });
}

}  // namespace oddline
