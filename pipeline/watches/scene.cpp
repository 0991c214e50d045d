#include "pipeline/watches/scene.h"

#include <cmath>

#include "pipeline/records/component.h"
#include "pipeline/text/redaction.h"

namespace oddline {

Finding Scene::finding_at(const Observation& seen, const Pattern* pattern) const {
  const Record& record = seen.record;
  return {.pattern = format_id(pattern != nullptr ? pattern->id : 0),
          .text = excerpt(record.text, kShownBytes),
          .origin = std::string(record.origin),
          .line = record.line,
          .time = seen.now.log,
          .level = std::string(name_of(pattern != nullptr ? pattern->text.level : record.level)),
          .host = excerpt(record.host, kNameBytes),
          .program = excerpt(record.program, kNameBytes),
          .before = recent.excerpts(),
          .component = component_of(record)};
}

Finding Scene::finding_of(const Pattern& pattern) const {
  return {.pattern = format_id(pattern.id),
          .text = pattern.sample.empty() ? pattern.text.example : excerpt(pattern.sample, kContextBytes),
          .origin = last.origin,
          .line = pattern.sample_line,
          .time = clock.to_log_time(pattern.sample.empty() ? pattern.last_seen : pattern.first_in_step),
          .level = std::string(name_of(pattern.text.level)),
          .component = pattern.text.component};
}

Finding Scene::finding_of_stream() const {
  Finding finding{.pattern = format_id(0),
                  .text = last.stored_text,
                  .origin = last.origin,
                  .line = last.line,
                  .time = last.time,
                  .before = recent.excerpts()};
  if (!finding.before.empty()) {
    finding.text = std::move(finding.before.back());
    finding.before.pop_back();
  }
  return finding;
}

std::uint64_t Scene::raise(const Alarm& alarm, Finding finding, Moment now) {
  finding.kind = alarm.kind;
  Sign sign{alarm.harm, alarm.excess};
  finding.subject = format_id(alarm.subject);
  if (!is_watching()) return 0;
  finding.since = now.log - std::max(Duration(), now.stream - alarm.since);
  finding.raised = finding.last_seen = now.log;
  if (const Mark* mark = marks.deciding(model, finding)) {
    if (mark->verdict == Verdict::normal) return 0;
    if (alarm.harm == Harm::none) finding.reason.append("; ").append(kMarkedAsAnomaly);
    sign.harm = Harm::wanted;
  }
  finding.count = alarm.records;
  finding.threshold = policy.threshold();
  finding.score = finding.rest = finding.threshold + std::log2(std::clamp(alarm.excess, 1.0, 4.0));
  bool is_new = false;
  const std::uint64_t incident = incidents.add({.kind = alarm.kind,
                                                .sign = sign,
                                                .score = finding.score,
                                                .subject = alarm.subject,
                                                .records = alarm.records,
                                                .stream_records = model.totals.records,
                                                .is_at_record = alarm.is_at_record,
                                                .describe =
                                                    [&] {
                                                      is_new = true;
                                                      return std::move(finding);
                                                    }},
                                               now);
  // An incident shows only the first odd session or value of a subject, but each is a finding of its own.
  if (const Finding* shown = is_new ? nullptr : incidents.shown(incident, alarm.subject))
    incidents.tell_of(incident, *shown, finding, now);
  return incident;
}

bool Scene::sustain(std::uint64_t incident, const Alarm& alarm, Moment now) {
  return incidents.sustain(incident, alarm.subject, {alarm.harm, alarm.excess}, alarm.records, now);
}

std::string Scene::quote(const Pattern& pattern) {
  constexpr std::size_t kQuotedBytes = 80;
  if (!pattern.quoted.empty()) return pattern.quoted;
  std::string_view words = pattern.text.masked;
  while (words.starts_with("level=") || words.starts_with("program=") || words.starts_with("* "))
    words.remove_prefix(std::min(words.find(' '), words.size() - 1) + 1);
  return pattern.quoted = '"' + excerpt(words, kQuotedBytes) + '"';
}

}  // namespace oddline
