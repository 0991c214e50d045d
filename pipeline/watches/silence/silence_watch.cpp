#include "pipeline/watches/silence/silence_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "pipeline/text/redaction.h"
#include "pipeline/watches/rate/rate_finding.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostLastBeats = 32;

// Pattern::sample is not stored, and a heartbeat that stops during a restart must still be shown by it.
struct LastBeat {
  std::uint64_t pattern = 0;
  std::string text;

  void fields(auto& field) {
    field(1, pattern);
    field(2, text);
  }
};

struct SilenceState {
  StreamSilence stream;
  MinuteCounts minutes;
  std::vector<LastBeat> last_beats;

  void fields(auto& field) {
    field(1, stream);
    field(2, minutes);
    field(3, last_beats);
  }
};

class SilenceWatch final : public WatchWithState<SilenceState, Table::silence> {
 public:
  explicit SilenceWatch(Scene& scene) : scene_(scene) {}

  void close_step(const Step& step) override {
    changed_ = true;
    state_.stream.hear(step.first_record, step.last_record, step.records);
    state_.minutes.add(minute_of(step.last_record), step.records);
    for (Pattern* pattern : step.active) {
      if (!can_be_missed(*pattern)) continue;
      const bool was_regular = pattern->heartbeat.regular();
      pattern->heartbeat.close_step(pattern->this_step, pattern->last_seen, scene_.began);
      if (was_regular || !pattern->heartbeat.regular()) continue;
      const auto place = std::ranges::lower_bound(heartbeats_, pattern->id, {}, &Pattern::id);
      if (place == heartbeats_.end() || *place != pattern) heartbeats_.insert(place, pattern);
    }
  }

  void pass_time(const Gap& gap) override {
    const Time now = gap.now.stream;
    const bool teaches = scene_.role == Role::baseline || scene_.learning;
    StreamSilence& stream = state_.stream;
    if (!gap.observed) stream.skip_to(now);
    if (const auto silence = stream.check(now, teaches)) {
      changed_ = true;
      stream.incident = raise(nullptr, *silence, gap.now);
    }
    if (stream.silent(now)) sustain(nullptr, stream.incident, stream.last_heard(), gap.now);
    if (!gap.ends || heartbeats_.empty()) return;

    const Duration stream_gap = gap.observed ? now - gap.last_record : Duration::max();
    for (Pattern* pattern : heartbeats_) {
      Heartbeat& heartbeat = pattern->heartbeat;
      if (now - pattern->last_seen <= heartbeat.interval() && gap.observed) continue;
      if (const auto silence = heartbeat.check(now, pattern->last_seen, stream_gap, teaches))
        heartbeat.incident = raise(pattern, *silence, gap.now);
      if (heartbeat.silent()) sustain(pattern, heartbeat.incident, pattern->last_seen, gap.now);
      scene_.model.note_change(*pattern);
    }
    std::erase_if(heartbeats_, [](const Pattern* pattern) { return !pattern->heartbeat.regular(); });
  }

  void reconsider() override {
    const Moment now = scene_.clock.moment();
    const auto raise_again = [&](const Pattern* pattern, std::uint64_t& incident, Time heard,
                                 Duration usual) {
      if (!scene_.incidents.is_open(incident, now.stream))
        incident = raise(pattern, {now.stream - heard, now.stream - heard, usual}, now);
    };
    if (StreamSilence& stream = state_.stream; stream.silent(now.stream)) {
      changed_ = true;
      raise_again(nullptr, stream.incident, stream.last_heard(), stream.mean_gap());
    }
    for (Pattern* pattern : heartbeats_) {
      if (!pattern->heartbeat.silent()) continue;
      raise_again(pattern, pattern->heartbeat.incident, pattern->last_seen, pattern->heartbeat.interval());
      scene_.model.note_change(*pattern);
    }
  }

  void find_patterns() override {
    heartbeats_.clear();
    for (auto& [id, pattern] : scene_.model.patterns()) {
      if (pattern.heartbeat.regular()) heartbeats_.push_back(&pattern);
    }
    std::ranges::sort(heartbeats_, {}, &Pattern::id);
    for (const LastBeat& beat : std::exchange(state_.last_beats, {})) {
      Pattern* pattern = scene_.model.find(beat.pattern);
      if (pattern != nullptr && pattern->sample.empty()) pattern->sample = beat.text;
    }
  }

  void save(StreamWriter& writer) override {
    for (std::size_t i = 0; changed_ && i < std::min(heartbeats_.size(), kMostLastBeats); ++i)
      state_.last_beats.push_back({heartbeats_[i]->id, excerpt(heartbeats_[i]->sample, kContextBytes)});
    WatchWithState::save(writer);
    state_.last_beats = std::vector<LastBeat>();
  }

  void explain(const Pattern& pattern, std::span<const Variable>,
               std::vector<std::string>& sentences) const override {
    if (pattern.heartbeat.regular())
      sentences.push_back("that it comes every " +
                          format_duration(std::max<Duration>(1s, pattern.heartbeat.interval())));
  }

  bool load(Table table, std::uint64_t id, std::string_view bytes) override {
    if (table == Table::summary) {  // State format 1 has the stream's gaps there.
      Member<3, Member<6, StreamSilence&>> summary{{state_.stream}};
      decode(bytes, summary);
    }
    return WatchWithState::load(table, id, bytes);
  }

  std::size_t memory_bytes() const override { return sizeof(*this); }

 private:
  template <int kNumber, class Value>
  struct Member {
    Value value;
    void fields(auto& field) { field(kNumber, value); }
  };

  static std::uint64_t subject_of(const Pattern* pattern) { return pattern != nullptr ? pattern->id : 0; }

  void word(Finding& finding, const Pattern* pattern, Duration gap, Duration usual, Time now) const {
    const std::string length = fmt::format("for {}; usually every {}", format_duration(gap),
                                           format_duration(std::max<Duration>(1s, usual)));
    finding.reason = (pattern != nullptr ? "this line has not come " : "nothing at all ") + length;
    finding.title = pattern != nullptr ? fmt::format("{} has not come {}", Scene::quote(*pattern), length)
                                       : finding.reason;
    const double rate = 60'000.0 / static_cast<double>(std::max<std::int64_t>(1, usual.count()));
    finding.evidence = RateEvidence{
        0, rate, rate, (pattern != nullptr ? pattern->minutes : state_.minutes).up_to(minute_of(now))};
  }

  std::uint64_t raise(const Pattern* pattern, const Silence& silence, Moment now) {
    if (!scene_.is_watching() || !scene_.clock.is_real()) return 0;
    if (pattern != nullptr && scene_.model.is_superseded(*pattern)) return 0;
    Finding finding = pattern != nullptr ? scene_.finding_of(*pattern) : scene_.finding_of_stream();
    // The clock believes a long gap only at the second record after it, so the latest one ended the silence.
    if (finding.time > now.log - silence.gap / 2 && !finding.before.empty()) {
      finding.after = {std::exchange(finding.text, std::move(finding.before.back()))};
      finding.before.pop_back();
      finding.time = now.log - silence.gap;
      finding.line -= finding.line > 0 ? 1 : 0;
    }
    word(finding, pattern, silence.gap, silence.usual, now.stream);
    return scene_.raise({.kind = Kind::silence,
                         .harm = pattern != nullptr ? Harm::minor : Harm::outage,
                         .subject = subject_of(pattern),
                         .excess = 1.0 * silence.gap / silence.allowed,
                         .since = now.stream - silence.gap},
                        std::move(finding), now);
  }

  void sustain(const Pattern* pattern, std::uint64_t incident, Time last_heard, Moment now) {
    scene_.incidents.sustain(incident, subject_of(pattern), {Harm::minor}, 0, now);
    Finding* shown = scene_.incidents.shown(incident, subject_of(pattern));
    const auto* rate = shown != nullptr ? std::get_if<RateEvidence>(&shown->evidence) : nullptr;
    if (rate == nullptr || rate->usual_low <= 0) return;
    word(*shown, pattern, now.stream - last_heard, Duration(std::llround(60'000 / rate->usual_low)),
         now.stream);
  }

  Scene& scene_;
  std::vector<Pattern*> heartbeats_;  // In order of id.
};

}  // namespace

std::unique_ptr<Watch> make_silence_watch(Scene& scene) { return std::make_unique<SilenceWatch>(scene); }

}  // namespace oddline
