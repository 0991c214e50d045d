#include "daemon/cli/scan_output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "daemon/api/episode_json.h"
#include "daemon/cli/render.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr std::size_t kMostInformation = 10;

bool is_stronger(const Incident& one, const Incident& other) {
  return std::tie(one.lead().score, one.id) > std::tie(other.lead().score, other.id);
}

void sort_by_time(std::vector<Incident>& incidents) {
  std::ranges::sort(incidents, {},
                    [](const Incident& incident) { return std::pair(began_of(incident), incident.id); });
}

struct Story {
  Severity severity = Severity::info;
  Time began;
  std::string text;
};

// `incidents` are in the order of their ends, so the last has the episode's final story.
Story tell(std::vector<Incident> incidents) {
  const Episode episode = incidents.back().episode;
  const Severity severity =
      std::max(episode.severity, std::ranges::max(incidents, {}, &Incident::severity).severity);
  const Time last_seen = std::ranges::max(incidents, {}, &Incident::last_seen).last_seen;
  sort_by_time(incidents);
  const Time began = began_of(incidents.front());
  const bool colour = wants_colour();
  std::string text =
      render_heading(severity == Severity::critical ? "PAGE" : "TICKET", episode.headline, colour);
  text += fmt::format("  {}{}  episode {}\n", format_time(began),
                      last_seen - began >= 1s ? " for " + format_duration(last_seen - began) : "",
                      incidents.front().episode_id());
  if (!episode.verdict.empty()) text += fmt::format("  {}\n", printable(episode.verdict));
  for (Incident& incident : incidents) {
    incident.episode = {};
    text += '\n' + render(incident, colour);
  }
  return {severity, began, text + '\n'};
}

std::string in_words(Duration span) {
  if (span >= 47h) return counted(round<days>(span).count(), "day");
  if (span >= 119min) return counted(round<hours>(span).count(), "hour");
  return span >= 2min ? counted(round<minutes>(span).count(), "minute")
                      : counted(round<seconds>(span).count(), "second");
}

std::string render(const DryRun::Inbox& inbox) {
  std::string lines;
  std::uint64_t informing = 0;
  for (const auto& [time, severity, type, summary] : inbox.messages) {
    if (severity == Severity::info) {
      ++informing;
      continue;
    }
    lines += fmt::format("  {}  {:<8}  {}\n", format_time(time),
                         type == IncidentEvent::Type::resolved ? "" : name_of(severity), summary);
  }
  if (informing > 0)
    lines += fmt::format("  {}{} that only inform{}\n", lines.empty() ? "" : "and ", informing,
                         informing == 1 ? "s" : "");
  const SinkConfig& sink = inbox.sink;
  const std::string title = fmt::format(
      "{}{} would have got {}", sink.name, sink.name == sink.type() ? "" : fmt::format(" ({})", sink.type()),
      inbox.messages.empty() ? "nothing" : counted(inbox.messages.size(), "message"));
  return render_heading("SINK", title, wants_colour()) + lines + '\n';
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Terminal::Terminal() : shows_progress_(isatty(STDERR_FILENO) != 0), next_(steady_clock::now() + 500ms) {
  // The usual buffer is smaller than one incident.
  static std::array<char, 64 << 10> buffer;
  if (isatty(STDOUT_FILENO) == 0) std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
}

void Terminal::show(const PastLog::Progress& log) {
  if (!shows_progress_) return;
  const std::lock_guard lock(mutex_);
  if (steady_clock::now() < next_) return;
  next_ = steady_clock::now() + 200ms;
  is_shown_ = true;
  const std::string percent = log.share < 0 ? "" : fmt::format("{:.0f}%, ", 100 * log.share);
  // Wrapping is off meanwhile, or a long name would leave a row behind at each drawing.
  fmt::print(stderr, "\r\x1b[K\x1b[?7l{}{} lines of {}\x1b[?7h", percent, log.counts.lines,
             printable(log.name));
}

void Terminal::print(const std::string& text) {
  if (text.empty()) return;
  const std::lock_guard lock(mutex_);
  clear();
  std::fputs(text.c_str(), stdout);
}

void Terminal::warn(const std::string& problem) {
  const std::lock_guard lock(mutex_);
  clear();
  fmt::print(stderr, "oddline: {}\n", printable(problem));
}

void Terminal::clear() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

void ScanOutput::add(Incident incident) {
  if (incident.severity != Severity::info) {
    std::vector<Incident>& members = episodes_[incident.episode_id()];
    return members.push_back(std::move(incident));
  }
  information_.push_back(std::move(incident));
  std::ranges::push_heap(information_, is_stronger);
  if (shows_all_ || information_.size() <= kMostInformation) return;
  std::ranges::pop_heap(information_, is_stronger);
  information_.pop_back();
  ++information_left_out_;
}

std::string ScanOutput::take_episodes(bool only_ended) {
  std::vector<Story> told;
  std::erase_if(episodes_, [&](const auto& entry) {
    if (only_ended && !entry.second.back().episode.resolved) return false;
    told.push_back(tell(entry.second));
    return true;
  });
  std::ranges::stable_sort(
      told, {}, [](const Story& one) { return std::pair(one.severity != Severity::critical, one.began); });
  std::string text;
  for (const Story& one : told) {
    ++(one.severity == Severity::critical ? pages_ : tickets_);
    text += one.text;
  }
  return text;
}

std::string ScanOutput::take_information() {
  sort_by_time(information_);
  std::string text;
  for (const Incident& incident : std::exchange(information_, {})) text += render(incident) + '\n';
  if (const std::uint64_t more = std::exchange(information_left_out_, 0); more > 0)
    text +=
        fmt::format("and {} of the severity info, which --all shows\n\n", counted(more, "weaker incident"));
  return text;
}

std::string ScanOutput::total(Period judged, std::uint64_t lines) const {
  const bool has_span = judged.first < judged.last;
  return fmt::format("{} and {} in {}\n", counted(pages_, "page"), counted(tickets_, "ticket"),
                     has_span ? in_words(judged.last - judged.first) : counted(lines, "line"));
}

std::string render(const std::vector<DryRun::Inbox>& inboxes) {
  std::string text;
  for (const DryRun::Inbox& inbox : inboxes) text += render(inbox);
  return text;
}

}  // namespace oddline
