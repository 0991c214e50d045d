#include "pipeline/incidents/episodes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "pipeline/incidents/headline.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostSymptoms = 256;
constexpr std::size_t kMostMembers = 1000;
constexpr std::size_t kMostDeploys = 1000;
constexpr Duration kLasting = 10s;

}  // namespace

Episodes::Open* Episodes::find(const Incident& incident) {
  const auto found =
      std::ranges::find_if(open_, [&](const Open& open) { return open.summary.id == incident.episode.id; });
  return found == open_.end() ? nullptr : &*found;
}

Episodes::Member& Episodes::member_of(Open& episode, const Incident& incident) {
  const auto found = std::ranges::find(episode.members, incident.id, &Member::id);
  return found != episode.members.end() ? *found
                                        : episode.members.emplace_back(Member{incident.id, incident.stream});
}

Episodes::Open* Episodes::joinable(const Symptom& symptom) {
  // Whatever the culprit says while it is being blamed, as when it starts again, is part of the story.
  const auto blames_its_writer = [&](const Symptom& other) {
    if (!other.is_pressing() || abs(symptom.began - other.active) >= kGoingOn) return false;
    const std::optional<Service> accused = directory.accused_by(other);
    return accused && accused->holds(directory.writer_of(symptom));
  };
  for (Open& episode : open_ | std::views::reverse) {
    if (episode.members.size() < kMostMembers &&
        (belongs_to(symptom, episode.symptoms) || std::ranges::any_of(episode.symptoms, blames_its_writer)))
      return &episode;
  }
  return nullptr;
}

std::string Episodes::episode_for(const Symptom& symptom) {
  const std::lock_guard lock(mutex_);
  const Open* episode = joinable(symptom);
  return episode != nullptr ? episode->summary.id : "";
}

bool Episodes::has_trouble_since(Time began, Time now) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(open_, [&](const Open& episode) {
    return std::ranges::any_of(episode.symptoms, [&](const Symptom& symptom) {
      return symptom.is_pressing() && abs(symptom.began - began) <= kLasting &&
             now - symptom.active < kGoingOn;
    });
  });
}

// Returns whether the episode did not have it. In a full one it takes the place of the weakest.
bool Episodes::note(Open& episode, const Symptom& symptom) {
  std::vector<Symptom>& symptoms = episode.symptoms;
  const auto known =
      std::ranges::find_if(symptoms, [&](const Symptom& other) { return other.is_same_as(symptom); });
  if (known != symptoms.end()) {
    if (pressure_of(symptom.sign) >= pressure_of(known->sign)) known->sign = symptom.sign;
    known->active = std::max(known->active, symptom.active);
    known->depth = std::max(known->depth, symptom.depth);
    known->title = symptom.title;
    return false;
  }
  if (symptoms.size() < kMostSymptoms) {
    symptoms.push_back(symptom);
    return true;
  }
  const auto strength = [](const Symptom& one) { return std::pair(severity_of(one.sign), one.depth); };
  Symptom& weakest = *std::ranges::min_element(symptoms, {}, strength);
  if (strength(symptom) <= strength(weakest)) return false;
  weakest = symptom;
  return true;
}

bool Episodes::update(Incident& incident, std::span<const Symptom> symptoms) {
  const std::lock_guard lock(mutex_);
  Open* episode = incident.episode.id.empty() ? joinable(symptoms.front()) : find(incident);
  if (episode == nullptr)
    episode =
        &open_.emplace_back(Open{.summary = {.id = incident.episode_id(), .began = incident.lead().since}});
  Episode& summary = episode->summary;
  incident.episode.id = summary.id;
  std::string& news = member_of(*episode, incident).news;
  for (const Symptom& symptom : symptoms) {
    const bool is_first = episode->symptoms.empty();
    if (note(*episode, symptom) && !is_first && (news.empty() || symptom.sign.harm >= Harm::outage))
      news = incident.stream + ": " + symptom.title;
  }
  for (const Finding& finding : incident.findings) {
    // An excursion that had long been smouldering does not date the event that set it off.
    if (finding.severity != Severity::info && summary.began - finding.since <= kAftermath)
      summary.began = std::min(summary.began, finding.since);
  }
  // A page keeps the reason for which it woke somebody.
  if (summary.severity == Severity::critical && !summary.verdict.empty()) return false;
  Waking waking = decide_to_wake(episode->symptoms);
  summary.verdict = std::move(waking.why);
  summary.severity = std::max(summary.severity, waking.severity);
  return waking.severity == Severity::critical;
}

void Episodes::retell(Open& episode) const {
  Episode told = episode.summary;
  tell_story(episode.symptoms, directory, told);
  if (!episode.cause_is_lost || told.cause == episode.summary.cause ||
      told.cause_rank > episode.summary.cause_rank) {
    episode.cause_is_lost = false;
    episode.summary = std::move(told);
    episode.summary.why += deploy_before(episode);
  }
  std::vector<std::string>& streams = episode.summary.streams;
  for (const Member& member : episode.members) {
    if (std::ranges::count(streams, member.stream) == 0) streams.push_back(member.stream);
  }
}

std::string Episodes::deploy_before(const Open& episode) const {
  const Time active = std::ranges::max(episode.symptoms | std::views::transform(&Symptom::active));
  return deploy_sentence(deploys_, episode.summary.streams, onset_of(episode.symptoms), active);
}

void Episodes::remove_deploy(const Deploy& deploy) {
  const std::lock_guard lock(mutex_);
  std::erase_if(deploys_, [&](const Deploy& other) { return other.id() == deploy.id(); });
}

std::optional<Deploy> Episodes::add_deploy(const Deploy& deploy) {
  const std::lock_guard lock(mutex_);
  std::erase_if(deploys_, [&](const Deploy& other) {
    return other.time == deploy.time && other.stream == deploy.stream;
  });
  deploys_.insert(std::ranges::upper_bound(deploys_, deploy.time, {}, &Deploy::time), deploy);
  if (deploys_.size() <= kMostDeploys) return std::nullopt;
  Deploy oldest = std::move(deploys_.front());
  deploys_.erase(deploys_.begin());
  return oldest;
}

std::vector<Deploy> Episodes::deploys() {
  const std::lock_guard lock(mutex_);
  return deploys_;
}

void Episodes::restore(const Incident& incident, std::span<const Symptom> symptoms) {
  if (incident.episode.id.empty() || symptoms.empty()) return;
  const std::lock_guard lock(mutex_);
  Open* episode = find(incident);
  if (episode == nullptr)
    episode = &open_.emplace_back(Open{.summary = incident.episode, .cause_is_lost = true});
  // Each incident has the episode as it stood at its own last event.
  const auto stage = [](const Episode& summary) { return std::pair(summary.severity, summary.cause_rank); };
  if (stage(incident.episode) > stage(episode->summary)) episode->summary = incident.episode;
  member_of(*episode, incident);
  for (const Symptom& symptom : symptoms) note(*episode, symptom);
}

bool Episodes::has_recovered(const Incident& incident, Time now) {
  if (incident.episode.id.empty()) return false;
  const std::lock_guard lock(mutex_);
  const Open* episode = find(incident);
  const auto has_lasted = [](const Symptom& one) {
    return one.is_pressing() && one.active - one.began >= kLasting;
  };
  const auto is_away = [&](const Symptom& one) { return now - one.active >= one.recovery(); };
  return episode != nullptr && std::ranges::any_of(episode->symptoms, has_lasted) &&
         std::ranges::all_of(episode->symptoms, is_away);
}

void Episodes::describe(Incident& incident, bool is_news) {
  if (incident.episode.id.empty()) return;
  const std::lock_guard lock(mutex_);
  Open* episode = find(incident);
  if (episode == nullptr) return;
  retell(*episode);
  incident.episode = episode->summary;
  incident.episode.news = is_news ? std::exchange(member_of(*episode, incident).news, {}) : "";
}

void Episodes::end(Incident& incident, Ending ending) {
  describe(incident, false);
  const std::lock_guard lock(mutex_);
  Open* episode = find(incident);
  if (episode == nullptr) return;
  // It has recovered only if all of it has.
  if (ending != Ending::recovered) episode->summary.ending = ending;
  incident.episode.ending = episode->summary.ending;
  leave(*episode, incident);
  incident.episode.resolved = find(incident) == nullptr;
}

void Episodes::withdraw(const Incident& incident, const Symptom& symptom) {
  const std::lock_guard lock(mutex_);
  Open* episode = find(incident);
  if (episode != nullptr && episode->symptoms.size() > 1)
    std::erase_if(episode->symptoms, [&](const Symptom& other) { return other.is_same_as(symptom); });
}

void Episodes::forget(const Incident& incident) {
  const std::lock_guard lock(mutex_);
  if (Open* episode = find(incident)) leave(*episode, incident);
}

void Episodes::leave(Open& episode, const Incident& incident) {
  member_of(episode, incident).resolved = true;
  if (std::ranges::all_of(episode.members, &Member::resolved))
    open_.remove_if([&](const Open& open) { return &open == &episode; });
}

}  // namespace oddline
