#include <fmt/core.h>

#include <numeric>

#include "pipeline/detector/describing.h"
#include "pipeline/detector/detector.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kFadeEvery = weeks(4);
// That something has not come again means little unless a fair share of other records has.
constexpr double kShareToFade = 0.75;

}  // namespace

void Detector::tick(Time wall) {
  incidents_.set_wall_time(wall);
  const std::size_t open = incidents_.open_count();
  clock_.on_tick(wall, std::min<Duration>(30s, policy_.settings.quiet_period / 2));
  const Moment now{clock_.now(), clock_.to_log_time(clock_.now())};
  // A file that had stopped before it was first read is not a stream that fell silent.
  if (may_alert(heard_live_ ? Role::live : Role::history) && policy_.live) {
    if (const auto stopped = rates_.idle(now)) raise_silence(*stopped, now);
  }
  incidents_.resolve_quiet(now.stream);
  changed_ = changed_ || open != incidents_.open_count();
}

void Detector::pass_time(Current& current, bool observed) {
  if (std::exchange(just_loaded_, false)) rates_.find_patterns();
  const Moment now = current.now;
  observed = !std::exchange(interrupted_, false) && observed && clock_.is_real();
  incidents_.resolve_quiet(now.stream);
  rates_.sensitivity = policy_.settings.sensitivity;
  rates_.learning = current.role == Role::baseline;
  for (const RateWatch::Stopped& stopped : rates_.start_minute(now, observed)) {
    if (may_alert(current.role) && heard_live_ && clock_.is_real()) raise_silence(stopped, now);
  }
  if (last_origin_ != current.record.origin) last_origin_ = current.record.origin;

  if (faded_at_ == Time{}) faded_at_ = now.stream;
  if (now.stream - faded_at_ >= kFadeEvery && model_.totals.records >= next_fade_record_) {
    faded_at_ = now.stream;
    model_.fade();
    next_fade_record_ =
        model_.totals.records + static_cast<std::uint64_t>(kShareToFade * model_.totals.documents);
    rates_.find_patterns();
  }
}

void Detector::raise_surge(Current& current, Pattern& pattern, const RateWatch::PendingSurge& pending) {
  // A pattern that has an open incident is counted there already.
  if (!may_alert(current.role) || (!pattern.routine && pattern.incident != 0)) return;
  const MarkRule* mark = marks_.match(model_, draft(current), false);
  if (mark != nullptr && mark->verdict() == Verdict::normal) return;
  model_.fold();
  const double threshold = threshold_for(policy_.settings.sensitivity);
  const Score score = share_among_words(model_, draft_, threshold, pending.surge.excess);
  const RateEvidence& rate = pending.surge.rate;
  const auto make_finding = [&] {
    constexpr std::array kSubjects = {"", " server errors", " errors"};
    Finding finding = describe(current, Kind::surge, score, threshold);
    finding.rate = rate;
    finding.reason = fmt::format("{:.0f}{} a minute; usually at most {:.0f}", rate.observed,
                                 kSubjects.at(pending.watch), std::ceil(rate.usual_high));
    return finding;
  };
  const auto records = static_cast<std::uint64_t>(
      std::accumulate(rate.recent.end() - MinuteCounts::kWindow, rate.recent.end(), 0.0));
  const Severity severity = pattern.text.failure ? Severity::critical : Severity::warning;
  rates_.watch_of(pattern, pending).incident =
      incidents_.add({Kind::surge, score.total(), severity, hash_pair(model_.totals.records, ~pattern.id),
                      records, make_finding},
                     current.now);
}

void Detector::raise_silence(const RateWatch::Stopped& stopped, Moment now) {
  const Pattern* pattern = stopped.pattern;
  Finding finding{.kind = Kind::silence, .origin = last_origin_, .line = last_line_, .time = last_time_};
  if (pattern != nullptr) {
    finding.text = pattern->last_text.empty() ? pattern->text.example : pattern->last_text;
    finding.line = pattern->last_line;
    finding.time = clock_.to_log_time(pattern->last_seen);
  } else if (finding.before = recent_.excerpts(); !finding.before.empty()) {
    finding.text = std::move(finding.before.back());
    finding.before.pop_back();
  }
  const Draft draft = model_.draft_of(finding.text);
  const MarkRule* mark = pattern != nullptr ? marks_.match(model_, draft, false) : nullptr;
  if (mark != nullptr && mark->verdict() == Verdict::normal) return;

  model_.fold();
  const Silence& silence = stopped.silence;
  finding.pattern = format_id(pattern != nullptr ? pattern->id : 0);
  finding.threshold = threshold_for(policy_.settings.sensitivity);
  finding.rate = rates_.silence_evidence(stopped, now.stream);
  finding.reason = fmt::format(
      "{} for {}; usually every {}", pattern != nullptr ? "this line has not come" : "nothing at all",
      format_duration(silence.gap), format_duration(std::max<Duration>(1s, silence.usual)));
  add_terms(finding,
            share_among_words(model_, draft, finding.threshold, 1.0 * silence.gap / silence.allowed));
  const Severity severity = pattern != nullptr ? Severity::warning : Severity::critical;
  const std::uint64_t seed = hash_text(finding.pattern, model_.totals.records);
  *stopped.incident =
      incidents_.add({Kind::silence, finding.score, severity, seed, 1, [&] { return finding; }}, now);
}

}  // namespace oddline
