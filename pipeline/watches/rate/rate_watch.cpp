#include "pipeline/watches/rate/rate_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/watches/rate/daily_cycle.h"
#include "pipeline/watches/rate/rate_finding.h"
#include "pipeline/watches/rate/slump.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr std::size_t kMostSteady = 64;  // Patterns that are watched for a drop.
constexpr double kNoticeableShare = 0.2;
constexpr double kUsualUnits = 0.75;
constexpr double kSteadyPerSecond = 0.2;
constexpr std::uint64_t kFewestSteady = 30;  // Records.
// A gap that exceeds both is for the silence watch to judge.
constexpr Duration kLongestLull = 20s;
constexpr double kMostMissedInLull = 40;  // Records.
constexpr Duration kLongestBurstyLull = 15min;

// Failures that are spread over many patterns are also counted together.
struct FailureClass {
  std::string_view name;
  double fewest;
  Harm harm;
  bool is_status;
  bool (*holds)(const PatternText&);
};
constexpr std::array kClasses = {
    FailureClass{"got a 5xx status", 8, Harm::outage, true,
                 [](const PatternText& text) { return text.status >= 500; }},
    FailureClass{"got status 429", 8, Harm::minor, true,
                 [](const PatternText& text) { return text.status == 429; }},
    // Errors of any kinds say less than as many of one kind.
    FailureClass{"are errors", 40, Harm::outage, false,
                 [](const PatternText& text) { return text.status < 500 && text.level >= Level::error; }},
    // Any scanner brings a burst of 400, 404 and 405.
    FailureClass{"were refused or given up (4xx)", 100, Harm::minor, true,
                 [](const PatternText& text) {
                   return text.status > 400 && text.status < 500 && text.status != 404 &&
                          text.status != 405 && text.status != 429;
                 }},
};

struct Counted {
  MinuteCounts minutes;
  Rise rise;

  void fields(auto& field) {
    field(1, minutes);
    field(2, rise);
  }
};

struct Steady {
  std::uint64_t id = 0;
  Fall fall;
  Duration watched_after{};
  Time since;
  Pattern* pattern = nullptr;

  void fields(auto& field) {
    field(1, id);
    field(2, fall);
    field(3, watched_after);
    field(4, since);
  }
};

struct RateState {
  Exposure total;
  MinuteCounts minutes;
  Fall fall;
  std::array<Counted, kClasses.size()> classes;
  std::vector<Steady> steady;  // In order of id.
  double requests = 0;         // Records with an HTTP status, of `total`.
  DailyCycle cycle;
  Slump slump;
  Time last_bursty;

  void fields(auto& field) {
    field(1, total);
    field(2, minutes);
    field(3, fall);
    field(4, classes);
    field(5, steady);
    field(6, requests);
    field(7, cycle);
    field(8, slump);
    field(9, last_bursty);
  }
};

std::uint64_t surge_of(const Pattern& pattern) {
  return hash_pair(pattern.id, static_cast<std::uint64_t>(Kind::surge));
}

// Of the whole stream, for null.
std::uint64_t drop_of(const Pattern* pattern) {
  return hash_pair(pattern != nullptr ? pattern->id : 0, static_cast<std::uint64_t>(Kind::drop));
}

double per_minute(double count, double seconds) { return 60 * count / std::max(1.0, seconds); }

// Over the last whole minute once there is one, so that it follows a surge that grows.
double present_rate(const Excursion& run, const std::vector<double>& recent) {
  const double last_minute = run.last_sign - run.since >= 2min ? recent[recent.size() - 2] : 0;
  return last_minute > 0 ? last_minute : per_minute(run.count, run.exposure.seconds);
}

class RateWatch final : public WatchWithState<RateState, Table::rates> {
 public:
  explicit RateWatch(Scene& scene) : scene_(scene) {}

  void close_step(const Step& step) override {
    changed_ = true;
    const double seconds = duration<double>(step.span).count();
    exposure_ = {static_cast<double>(step.records),
                 std::min(seconds, duration<double>(Step::kLength).count())};
    state_.total = state_.total + Exposure{exposure_.records, seconds};
    minute_ = minute_of(step.last_record);
    state_.minutes.add(minute_, step.records);
    bool has_failures = false;
    for (Pattern* pattern : step.active) {
      pattern->minutes.add(minute_, pattern->this_step);
      if (pattern->text.status != 0) state_.requests += pattern->this_step;
      has_failures = has_failures || pattern->text.tone != Tone::calm || pattern->text.status > 400;
      if (pattern->text.level != Level::debug) watch_pattern(*pattern, step);
    }
    for (std::size_t i = 0; has_failures && i < kClasses.size(); ++i) watch_class(i, step);
    if (step.whole && scene_.clock.is_real()) watch_falls(step, seconds);
  }

  // Neither a lull nor a few good steps within a drop are its end.
  void pass_time(const Gap& gap) override {
    const Duration lull = gap.now.stream - gap.last_record;
    if ((!gap.ends && lull <= kLongestLull) || lull >= 1h || !gap.observed) return;
    for (const Excursion* run : {&state_.fall.run, &state_.slump.run})
      scene_.incidents.sustain(run->incident, drop_of(nullptr), {Harm::minor}, 0, gap.now);
  }

  void find_patterns() override {
    for (Steady& steady : state_.steady) steady.pattern = scene_.model.find(steady.id);
    std::erase_if(state_.steady, [](const Steady& steady) { return steady.pattern == nullptr; });
  }

  void explain(const Pattern& pattern, std::span<const Variable>,
               std::vector<std::string>& sentences) const override {
    if (pattern.rise.has_past())
      sentences.push_back(
          fmt::format("its rate, usually {} a minute", round_rate(60 * pattern.rise.usual_per_second())));
  }

  std::size_t memory_bytes() const override {
    return sizeof(*this) + state_.steady.capacity() * sizeof(Steady);
  }

 private:
  // More of a failure is news sooner than more of anything else.
  Rise::Limits limits_for(Tone tone) const {
    const double caution = scene_.policy.caution();
    const bool teaches = scene_.role == Role::baseline || scene_.learning;
    if (tone >= Tone::failure) return {caution * 20, caution * 3 + 1, 15s, 200, 200, true, teaches};
    return {caution * 100, caution * 8, 150s, tone == Tone::warning ? 500 : INFINITY, 500, false, teaches};
  }

  std::optional<double> count_in(Rise& rise, std::uint32_t count, const Rise::Limits& limits,
                                 const Step& step) {
    const Time now = step.end.stream;
    if (rise.run.incident != 0 && !scene_.incidents.is_open(rise.run.incident, now))
      rise.end_run(now, limits);
    return rise.add(count, exposure_, state_.total, now, limits);
  }

  void watch_pattern(Pattern& pattern, const Step& step) {
    const Tone tone = pattern.text.tone;
    Rise& rise = pattern.rise;
    // A rare failure's records are counted in its own finding. It has a usual rate only once it is routine.
    if (tone != Tone::calm && !scene_.model.head_of(pattern).routine) return rise.start_at(state_.total);
    Rise::Limits limits = limits_for(tone);
    if (pattern.text.level >= Level::error) limits.outage = 0;
    // A line that is younger than the time before it has no usual rate yet, and was itself the news.
    const Duration age = step.end.log - pattern.text.first_seen;
    const bool is_young = age < 2h && 2 * age < step.end.stream - scene_.began;
    limits.teaches =
        limits.teaches ||
        (tone == Tone::calm ? is_young || !rise.has_past()
                            : !rise.has_past() && (!scene_.has_baseline && step.end.stream - scene_.began <
                                                                               std::chrono::minutes(10)));
    const auto excess = count_in(rise, pattern.this_step, limits, step);
    if (!excess) {
      if (tone == Tone::calm && rise.usual_per_second() >= kSteadyPerSecond && age >= 1min &&
          pattern.count >= kFewestSteady)
        add_steady(pattern, step.end.stream);
      return;
    }
    // More of a harmless line matters once it is a good part of what the stream says.
    if (tone == Tone::calm && rise.run.count < kNoticeableShare * rise.run.exposure.records) return;
    // A status is counted in its class.
    if (pattern.text.status >= 500 || !scene_.model.head_of(pattern).routine ||
        (tone == Tone::calm && !scene_.clock.is_real()))
      return;
    const Scene::Alarm alarm{.harm = tone >= Tone::failure ? Harm::outage : Harm::minor,
                             .subject = surge_of(pattern),
                             .excess = *excess,
                             .records = pattern.this_step};
    report_excursion(
        scene_, rise.run, alarm, step.end, [&] { return scene_.finding_of(pattern); },
        [&](Finding& finding) {
          word_surge(finding, rise, pattern.minutes);
          finding.title = fmt::format("{} came {}", Scene::quote(pattern), finding.reason);
        });
  }

  void word_surge(Finding& finding, const Rise& rise, const MinuteCounts& minutes) const {
    RateEvidence rate{.recent = minutes.up_to(minute_)};
    rate.observed = present_rate(rise.run, rate.recent);
    rate.usual_low = rate.usual_high = 60 * rise.usual_per_second();
    finding.reason =
        fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_high));
    finding.evidence = std::move(rate);
  }

  void watch_class(std::size_t index, const Step& step) {
    const FailureClass& failures = kClasses.at(index);
    std::uint32_t count = 0;
    const Pattern* commonest = nullptr;
    for (const Pattern* pattern : step.active) {
      if (!failures.holds(pattern->text) || pattern->answer == Answer::normal) continue;
      count += pattern->this_step;
      if (commonest == nullptr ||
          std::tie(pattern->this_step, pattern->id) > std::tie(commonest->this_step, commonest->id))
        commonest = pattern;
    }
    if (count == 0) return;
    auto& [minutes, rise] = state_.classes.at(index);
    minutes.add(minute_, count);
    Rise::Limits limits = limits_for(Tone::failure);
    limits.fewest = scene_.policy.caution() * failures.fewest;
    // Requests that fail are never a matter of one program's manner of logging.
    const bool is_status = failures.is_status;
    if (is_status && commonest->text.tone != Tone::calm) {
      limits.shortest = 0s;
      limits.outage = 0;
    }
    const auto excess = count_in(rise, count, limits, step);
    if (!excess) return;
    // One error's own finding says more than that there are errors, also once that has become routine.
    if (!is_status && rise.run.incident == 0) {
      rise.run.unwanted = !scene_.model.head_of(*commonest).routine;
      if (rise.run.unwanted || commonest->rise.run.incident != 0) return;
    }
    // A surge that has been answered must not come back under the name of its class.
    const Mark* mark =
        scene_.marks.on_subject(surge_of(*commonest), per_minute(rise.run.count, rise.run.exposure.seconds));
    if (rise.run.incident == 0 && mark != nullptr && mark->verdict == Verdict::normal &&
        2 * commonest->this_step > count)
      return;
    const Scene::Alarm alarm{
        .harm = failures.harm, .subject = hash_text(failures.name), .excess = *excess, .records = count};
    report_excursion(
        scene_, rise.run, alarm, step.end, [&] { return scene_.finding_of(*commonest); },
        [&, &rise = rise, &minutes = minutes](Finding& finding) {
          word_surge(finding, rise, minutes);
          const double part = is_status ? state_.requests / state_.total.records : 1;
          const auto percent = [&](double share) { return round_rate(std::min(100.0, 100 * share / part)); };
          finding.title =
              fmt::format("{}% of {} {}; usually {}%", percent(rise.run.count / rise.run.exposure.records),
                          is_status ? "requests" : "lines", failures.name, percent(rise.usual_share()));
        });
  }

  // A busy line that started late may be a job on its first run, and must outlast the time that it was
  // missing.
  void add_steady(Pattern& pattern, Time now) {
    const auto place = std::ranges::lower_bound(state_.steady, pattern.id, {}, &Steady::id);
    if (state_.steady.size() == kMostSteady || (place != state_.steady.end() && place->id == pattern.id))
      return;
    state_.steady.insert(place,
                         {pattern.id, {}, std::min<Duration>(4 * (now - scene_.began), 26h), now, &pattern});
  }

  void watch_slump(const Step& step) {
    const Time now = step.end.stream;
    if (state_.fall.is_too_bursty()) state_.last_bursty = now;
    const bool teaches = scene_.role == Role::baseline || scene_.learning || now - state_.last_bursty > 1h ||
                         state_.fall.run.incident != 0 || step.span > kLongestBurstyLull;
    if (state_.slump.add(step.records, step.span, now, scene_.policy.caution(), teaches))
      report_drop(state_.slump.run, nullptr, state_.slump.level(), 1, step);
  }

  void watch_falls(const Step& step, double seconds) {
    // Failures may take the place of other lines, but a storm of them must not raise the level.
    std::uint32_t calm = step.records;
    for (const Pattern* pattern : step.active)
      calm -= pattern->text.tone >= Tone::failure ? std::min(calm, pattern->this_step) : 0;
    state_.cycle.add(step.end.stream - step.span, step.end.stream, calm);
    const double before = state_.fall.level();
    state_.fall.allow(state_.cycle.plateau());
    // A line's level is relative to the stream's, so it must not seem to fall when that is raised.
    if (const double raised = state_.fall.level(); raised > before) {
      for (Steady& steady : state_.steady) steady.fall.lower_to(steady.fall.level() * before / raised);
    }
    if (const auto trough = state_.cycle.trough()) {
      state_.fall.lower_to(*trough);
      state_.slump.lower_to(*trough);
    }
    watch_slump(step);
    const double usual = state_.fall.level() * seconds;
    if (step.span > kLongestLull && usual > kMostMissedInLull) return;
    const auto count = std::clamp(static_cast<std::uint32_t>(std::ceil(usual)), calm, step.records);
    watch_fall(state_.fall, nullptr, count, seconds, true, step);
    // A line's level is its share of the stream's, so one that falls with the rest is no news of its own.
    // That minimum is mostly below the level, except while a job adds lines, which must not make others seem
    // to fall.
    const double units =
        step.records > 2 * usual ? kUsualUnits * usual : std::min<double>(step.records, usual);
    const bool is_level_new = !state_.fall.is_watched() && !state_.fall.is_too_bursty();
    // That less succeeds says nothing new while more fails.
    const bool is_failing = std::ranges::any_of(state_.classes, [&](const Counted& failures) {
      return failures.rise.run.incident != 0 && step.end.stream - failures.rise.run.last_sign < kLongestLull;
    });
    for (Steady& steady : state_.steady) {
      if (is_failing && steady.fall.run.incident == 0) {
        steady.fall.run = {};
        continue;
      }
      const bool is_proven = !is_level_new && step.end.stream - steady.since >= steady.watched_after &&
                             !steady.pattern->heartbeat.silent();
      watch_fall(steady.fall, steady.pattern, steady.pattern->this_step, units, is_proven, step);
    }
    std::erase_if(state_.steady, [&](const Steady& steady) {
      return step.end.stream - steady.since > 1h &&
             steady.fall.level() * state_.fall.level() < kSteadyPerSecond / 10;
    });
  }

  void watch_fall(Fall& fall, const Pattern* pattern, std::uint32_t count, double units, bool is_proven,
                  const Step& step) {
    const bool teaches = scene_.role == Role::baseline || scene_.learning || !is_proven;
    const auto excess = fall.add(count, units, step.span, step.end.stream, scene_.policy.caution(), teaches);
    if (!excess || (pattern != nullptr && scene_.model.is_superseded(*pattern))) return;
    report_drop(fall.run, pattern, fall.level() * (pattern != nullptr ? state_.fall.level() : 1),
                pattern != nullptr ? 1 : *excess, step);
  }

  void report_drop(Excursion& run, const Pattern* pattern, double usual_per_second, double excess,
                   const Step& step) {
    const Scene::Alarm alarm{.kind = Kind::drop, .subject = drop_of(pattern), .excess = excess, .records = 0};
    const auto show = [&] {
      return pattern != nullptr ? scene_.finding_of(*pattern) : scene_.finding_of_stream();
    };
    report_excursion(scene_, run, alarm, step.end, show, [&](Finding& finding) {
      RateEvidence rate{.recent = (pattern != nullptr ? pattern->minutes : state_.minutes).up_to(minute_)};
      rate.observed = present_rate(run, rate.recent);
      rate.usual_low = rate.usual_high = 60 * usual_per_second;
      finding.reason =
          fmt::format("{} a minute; usually {}", round_rate(rate.observed), round_rate(rate.usual_low));
      finding.title =
          fmt::format("{} fell to {}", pattern != nullptr ? Scene::quote(*pattern) : "lines", finding.reason);
      finding.evidence = std::move(rate);
    });
  }

  Scene& scene_;
  Exposure exposure_;  // These two are of the step being closed.
  std::int64_t minute_ = 0;
};

}  // namespace

std::unique_ptr<Watch> make_rate_watch(Scene& scene) { return std::make_unique<RateWatch>(scene); }

}  // namespace oddline
