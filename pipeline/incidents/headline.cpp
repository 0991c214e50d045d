#include "pipeline/incidents/headline.h"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/text/cleaning.h"
#include "pipeline/text/hash.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kCauseBytes = 200;
constexpr std::size_t kEffectBytes = 90;
constexpr std::size_t kMostEffects = 2;
// Logs stamp their lines to the second, and rates are counted in steps, so closer times do not order two.
constexpr Duration kSameTime = 5s;
// A symptom loses depth with its distance from the onset, and the most at this distance.
constexpr Duration kFarFromOnset = 45s;
constexpr double kMostLostDepth = 1.5;

std::string shortened(std::string_view text, std::size_t limit) {
  std::string_view kept = cut_text(text, limit);
  if (kept.size() < text.size()) {
    kept = kept.substr(0, kept.rfind(' '));
    return std::string(kept) + (kept.ends_with("…") ? "" : " …");
  }
  while (kept.ends_with('.') || kept.ends_with(' ')) kept.remove_suffix(1);
  return std::string(kept);
}

// "api, worker and 3 more"
std::string listed(std::span<const std::string> names) {
  constexpr std::size_t kMostNames = 3;
  if (names.size() == 1) return names.front();
  const std::size_t shown = std::min(names.size(), kMostNames) - 1;
  return fmt::format(
      "{} and {}", fmt::join(names.first(shown), ", "),
      names.size() <= kMostNames ? names.back() : fmt::format("{} more", names.size() - shown));
}

// "app@3/checkout" is "app/checkout" in every partition.
std::string without_partition(std::string stream) {
  if (const std::size_t at = stream.find('@'); at != std::string::npos)
    stream.erase(at, stream.find('/', at) - at);
  return stream;
}

void add_once(std::vector<std::string>& list, const std::string& name) {
  if (std::ranges::count(list, name) == 0) list.push_back(name);
}

class Story {
 public:
  Story(std::span<const Symptom> symptoms, const Directory& directory)
      : symptoms_(symptoms), directory_(directory), onset_(onset_of(symptoms)) {
    for (const Symptom& symptom : symptoms) {
      writers_.push_back(directory.writer_of(symptom));
      accused_.push_back(directory.accused_by(symptom));
    }
    cause_ = &*std::ranges::max_element(symptoms, {}, [&](const Symptom& symptom) {
      return std::pair(rank_of(symptom), Time() - symptom.began);
    });
    follow_blame();
  }

  void tell(Episode& episode) const {
    episode.cause_rank = rank_of(*cause_);
    episode.cause =
        address().empty()
            ? format_id(cause_->is_line() ? cause_->pattern
                                          : hash_text(without_partition(culprit_.name), cause_->subject))
            : address();
    episode.why = reason();
    episode.streams = {culprit_.stream};
    add_once(episode.streams, cause_->stream);
    for (const Symptom& symptom : symptoms_) add_once(episode.streams, symptom.stream);
    episode.headline = fmt::format("{}: {}{}", subject(), words_of(*cause_, kCauseBytes), effects());
  }

 private:
  const Service& writer_of(const Symptom& symptom) const { return writers_[&symptom - symptoms_.data()]; }
  const std::optional<Service>& accused_of(const Symptom& symptom) const {
    return accused_[&symptom - symptoms_.data()];
  }

  // A logger that is named after its service would say that name twice.
  std::string words_of(const Symptom& symptom, std::size_t limit) const {
    std::string_view title = symptom.title;
    for (const char* separator : {": ", " - "}) {
      const std::string prefix = writer_of(symptom).name + separator;
      if (title.starts_with(prefix)) title.remove_prefix(prefix.size());
    }
    return shortened(title, limit);
  }

  // By meaning and specificity, then by time. A service that others accuse knows best what is wrong with it.
  double rank_of(const Symptom& symptom) const {
    // What came late and did not last is as likely to be chance as what is far off.
    const bool is_stray = !symptom.is_pressing() && symptom.began - onset_ > kSameTime;
    const Duration distance =
        is_stray ? kFarFromOnset
                 : std::clamp<Duration>(abs(symptom.began - onset_) - kSameTime, 0s, kFarFromOnset);
    const bool is_accused = symptom.is_line() && std::ranges::any_of(accused_, [&](const auto& accused) {
                              return accused && accused->holds(writer_of(symptom));
                            });
    return symptom.depth + (is_accused ? 1 : 0) + (accused_of(symptom) ? 0.25 : 0) -
           kMostLostDepth * static_cast<double>(distance.count()) /
               static_cast<double>(kFarFromOnset.count());
  }

  std::string address() const {
    return !cause_->blamed.empty() && is_address(cause_->blamed.front()) ? cause_->blamed.front() : "";
  }

  void follow_blame() {
    const Service& writer = writer_of(*cause_);
    const std::optional<Service> named = cause_->kind == Kind::silence ? writer : accused_of(*cause_);
    // An address that no service is known to own is taken for that of one which stopped just then.
    if (named || !address().empty()) last_words_ = directory_.last_words_near(onset_, named);
    culprit_ = named.value_or(last_words_ ? last_words_->service : writer);
    if (culprit_.holds(writer)) return;
    for (const Symptom& symptom : symptoms_) {
      const std::optional<Service>& accused = accused_of(symptom);
      if (&symptom == cause_ || (accused && accused->name == culprit_.name))
        add_once(accusers_, writer_of(symptom).name);
    }
    std::ranges::sort(accusers_);
  }

  std::string subject() const {
    if (!last_words_)
      return accusers_.empty() ? culprit_.name : fmt::format("{} fails {}", culprit_.name, listed(accusers_));
    return fmt::format("{} said \"{}\"{}", culprit_.name, shortened(last_words_->words, kEffectBytes),
                       accusers_.empty() ? "" : ", and fails " + listed(accusers_));
  }

  std::string reason() const {
    if (!accusers_.empty()) {
      return accused_of(*cause_)
                 ? fmt::format("The failures of {} name {}.", listed(accusers_), culprit_.name)
                 : fmt::format("{} stopped just as {} lost a peer.", culprit_.name, writer_of(*cause_).name);
    }
    if (symptoms_.size() == 1) return "It is the only finding so far.";
    if (cause_->sign.harm == Harm::outage) return "It tells of an outage.";
    if (cause_->is_line()) return "Of the first lines that name a failure, it says the most.";
    return cause_->kind == Kind::silence
               ? "No line names a failure, and this is the first thing that stopped."
               : "No line names a failure, and this changed first.";
  }

  // What users get comes first, and a service is told of once. So is what replicas have in common.
  std::string effects() const {
    std::vector<const Symptom*> others;
    for (const Symptom& symptom : symptoms_) {
      const std::string& name = writer_of(symptom).name;
      const bool is_told = name == writer_of(*cause_).name || std::ranges::count(accusers_, name) != 0;
      if (!is_told || (cause_->is_line() && symptom.sign.harm == Harm::users)) others.push_back(&symptom);
    }
    std::ranges::stable_sort(others, {},
                             [](const Symptom* symptom) { return symptom->sign.harm != Harm::users; });
    std::string text;
    std::vector<std::string> names;
    std::vector<std::uint64_t> told = {cause_->subject};
    for (const Symptom* effect : others) {
      const std::string& name = writer_of(*effect).name;
      if (std::ranges::count(names, name) != 0) continue;
      names.push_back(name);
      if (told.size() > kMostEffects || std::ranges::count(told, effect->subject) != 0) continue;
      told.push_back(effect->subject);
      text += fmt::format("{} {}: {}", text.empty() ? ". Then" : ";", name, words_of(*effect, kEffectBytes));
    }
    const std::size_t more = names.size() + 1 - told.size();
    if (more == 0) return text;
    if (text.empty()) return ". Then the same in " + listed(names);
    return text + fmt::format("; and {} more stream{}", more, more == 1 ? "" : "s");
  }

  std::span<const Symptom> symptoms_;
  const Directory& directory_;
  Time onset_;
  std::vector<Service> writers_;  // These two have an entry for each symptom.
  std::vector<std::optional<Service>> accused_;
  const Symptom* cause_ = nullptr;
  Service culprit_;
  std::vector<std::string> accusers_;  // Empty if the cause is the culprit's own symptom.
  std::optional<Directory::LastWords> last_words_;
};

}  // namespace

void tell_story(std::span<const Symptom> symptoms, const Directory& directory, Episode& episode) {
  Story(symptoms, directory).tell(episode);
}

}  // namespace oddline
