// PagerDuty's Events API v2: one alert, under one dedup key, for each episode.

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "daemon/sinks/json_poster.h"
#include "daemon/sinks/transport.h"
#include "pipeline/partition_name.h"
#include "pipeline/text/printable.h"

namespace oddline {
namespace {

namespace json = boost::json;

constexpr std::size_t kSummaryBytes = 1024;
constexpr std::size_t kFieldBytes = 255;
constexpr std::size_t kTextBytes = 8000;

// A partition's episode must stay one alert whichever machine sends it.
std::string dedup_key(const Notice& notice, bool movable) {
  return fmt::format("oddline/{}/{}", movable ? "kafka" : notice.told.host, notice.incident.episode_id());
}

json::object event_of(const Notice& notice, bool movable) {
  const Incident& incident = notice.incident;
  const Finding& finding = notice.finding();
  json::object details;
  if (const std::string episode = episode_text(notice); !episode.empty()) details["episode"] = episode;
  details["text"] = shorten(printable_lines(finding.text), kTextBytes);
  details["why"] = explanation(notice);
  json::object event{
      {"event_action", notice.is_resolution() ? "resolve" : "trigger"},
      {"dedup_key", dedup_key(notice, movable)},
      {"payload",
       {{"summary", shorten(summary(notice), kSummaryBytes)},
        {"source", shorten(finding.host.empty() ? host_name() : printable(finding.host), kFieldBytes)},
        {"severity", name_of(notice.severity())},
        {"component", shorten(printable(incident.stream), kFieldBytes)},
        {"class", name_of(incident.kind)},
        {"custom_details", std::move(details)}}}};
  if (!notice.link.empty()) {
    event["client"] = "oddline";
    event["client_url"] = notice.link;
    event["links"].emplace_array().emplace_back(
        json::object{{"href", notice.link}, {"text", "Open in oddline"}});
  }
  return event;
}

class PagerDutyTransport final : public Transport {
 public:
  explicit PagerDutyTransport(const PagerDutySink& sink)
      : routing_key_(sink.routing_key.reference), poster_(sink.url.reference, sink.http) {
    if (const std::string problem = routing_key_problem(routing_key_); !problem.empty())
      throw std::runtime_error("routing_key: " + problem);
    poster_.hide(routing_key_);
  }

  Outcome send(const Notice& notice, const std::stop_token& cancel) override {
    Outcome outcome = post(event_of(notice, notice.told.movable), cancel);
    // Another machine may have triggered it for a partition that has moved here.
    const auto is_partition = [](const std::string& stream) { return !partitioned_stream(stream).empty(); };
    const bool also_shared = notice.is_resolution() && !notice.told.movable &&
                             std::ranges::any_of(notice.incident.episode.streams, is_partition);
    return also_shared && outcome.result == Outcome::Result::delivered ? post(event_of(notice, true), cancel)
                                                                       : outcome;
  }

  bool tracks_incidents() const override { return true; }

 private:
  Outcome post(json::object event, const std::stop_token& cancel) {
    event["routing_key"] = routing_key_;
    return blaming_the_text(poster_.post(serialize(event), cancel));
  }

  std::string routing_key_;
  JsonPoster poster_;
};

}  // namespace

std::unique_ptr<Transport> make_transport(const PagerDutySink& sink) {
  return std::make_unique<PagerDutyTransport>(sink);
}

}  // namespace oddline
