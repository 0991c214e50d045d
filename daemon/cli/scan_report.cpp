#include "daemon/cli/scan_report.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>
#include <fstream>
#include <map>

#include "daemon/api/episode_json.h"
#include "daemon/api/likeness.h"
#include "daemon/api/report_json.h"
#include "daemon/net/descriptor.h"
#include "daemon/web/page.h"
#include "pipeline/learning/files.h"

namespace oddline {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr std::size_t kMostIncidents = 2000;
constexpr std::size_t kMostPatterns = 10'000;  // Over all streams.
constexpr std::size_t kCompared = 100;
constexpr std::int64_t kMostSteps = 100'000;  // The minutes of ten weeks.
constexpr std::size_t kMostSimilar = 5;

// `scan --html a.log b.log` is an easy slip.
bool may_replace(const std::string& path) {
  if (!fs::is_regular_file(path)) return !fs::exists(path);
  std::string first_line(web::kReportStart.size(), '\0');
  std::ifstream(path).read(first_line.data(), std::ssize(first_line));
  return fs::is_empty(path) || boost::iequals(first_line, web::kReportStart);
}

json::array similar_to(const Incident& incident, std::vector<const Incident*> others, Stream& stream) {
  std::erase(others, &incident);
  const auto distance = [&](const Incident* other) { return abs(other->opened - incident.opened); };
  std::ranges::partial_sort(others, others.begin() + std::min(std::ssize(others), std::ptrdiff_t{kCompared}),
                            {}, distance);
  std::vector<double> cosines = api::likeness(stream, incident.findings, others, kCompared);
  json::array similar;
  while (similar.size() < kMostSimilar) {
    const auto nearest = std::ranges::max_element(cosines);
    if (nearest == cosines.end() || *nearest <= 0) break;
    similar.push_back({{"id", others[nearest - cosines.begin()]->id}, {"similarity", *nearest}});
    *nearest = 0;
  }
  return similar;
}

// The most patterns that each stream may have. What small streams leave of their share goes to the others.
std::size_t patterns_for_each(const std::vector<Stream*>& streams) {
  std::vector<std::size_t> sizes;
  sizes.reserve(streams.size());
  for (const Stream* stream : streams) sizes.push_back(stream->status().patterns);
  std::ranges::sort(sizes);
  std::size_t left = kMostPatterns;
  for (std::size_t i = 0; i < sizes.size(); left -= sizes[i++]) {
    if (const std::size_t share = left / (sizes.size() - i); sizes[i] > share) return share;
  }
  return kMostPatterns;
}

// Newest first.
json::array episodes_of(const std::deque<Incident>& incidents) {
  std::map<std::string, std::vector<const Incident*>> members;
  for (const Incident& incident : incidents) {
    if (incident.severity != Severity::info) members[incident.episode_id()].push_back(&incident);
  }
  json::array episodes;
  for (auto& [id, of_episode] : members) episodes.emplace_back(api::episode_json(std::move(of_episode)));
  std::ranges::stable_sort(episodes, std::greater{},
                           [](const json::value& episode) { return api::text_at(episode, "began"); });
  return episodes;
}

json::object stream_json(Stream& stream, std::size_t most_patterns, bool has_incidents) {
  // An incident's chart needs every minute.
  const Activity activity =
      stream.activity(has_incidents ? ActivityQuery{.most_steps = kMostSteps} : ActivityQuery{});
  const StreamStatus status = stream.status();
  json::object out{{"name", status.name},       {"state", status.learning ? "learning" : "watching"},
                   {"records", status.records}, {"patterns", status.patterns},
                   {"open_incidents", 0},       {"activity", api::to_json(activity)}};
  api::set_if_any(out, "last_record", status.last_record);
  json::array& patterns = out["commonest"].emplace_array();
  for (const PatternReport& pattern : stream.patterns({.limit = most_patterns})) {
    patterns.emplace_back(api::to_json(pattern));
  }
  return out;
}

}  // namespace

ScanReport::ScanReport(std::string path) : path_(std::move(path)) {
  if (!may_replace(path_)) {
    throw std::runtime_error(fmt::format("--html would replace {}, which is not an HTML file", path_));
  }
  if (access(fs::absolute(path_).parent_path().c_str(), W_OK) != 0) throw_errno("cannot write " + path_);
}

void ScanReport::add(const Incident& incident) {
  ++incident_count_;
  if (incidents_.size() == kMostIncidents) incidents_.pop_back();
  incidents_.push_front(incident);
}

void ScanReport::write(const std::vector<Stream*>& all, const Input& input, Time now) const {
  json::object data{{"made", format_time(now)},
                    {"files", json::array(input.files.begin(), input.files.end())},
                    {"baselines", json::array(input.baselines.begin(), input.baselines.end())},
                    {"lines", input.lines},
                    {"incident_count", incident_count_},
                    {"episodes", episodes_of(incidents_)}};
  std::map<std::string, std::vector<const Incident*>> by_stream;
  for (const Incident& incident : incidents_) by_stream[incident.stream].push_back(&incident);
  json::array& streams = data["streams"].emplace_array();
  const std::size_t most_patterns = patterns_for_each(all);
  for (Stream* stream : all)
    streams.emplace_back(stream_json(*stream, most_patterns, by_stream.contains(stream->name())));

  json::array& incidents = data["incidents"].emplace_array();
  for (const Incident& incident : incidents_) {
    const auto stream = std::ranges::find(all, incident.stream, &Stream::name);
    incidents.emplace_back(api::to_json(incident)).as_object()["similar"] =
        stream != all.end() ? similar_to(incident, by_stream[incident.stream], **stream) : json::array();
  }
  learning::write_atomically(path_, web::report_html(data));
}

}  // namespace oddline
