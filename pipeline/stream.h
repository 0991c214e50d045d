#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/reports.h"

namespace oddline {

// The lines that share one model, as those who ask about it and answer it see them. A Pipeline owns its
// streams, and they may be used only on its thread. A `text` is one record, header and all.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual const std::string& name() const = 0;
  virtual StreamStatus status() const = 0;
  virtual Activity activity(const ActivityQuery& query) const = 0;

  // What would become of the text if it came now. Of several records, it explains the gravest.
  virtual Explanation explain(std::string_view text) = 0;
  // The series that came nearest to a finding within a few minutes of that log time, the nearest first.
  virtual std::vector<NearMiss> near_misses(Time at) = 0;
  virtual std::vector<TermReport> terms(std::size_t limit) = 0;  // Learned weights first, then the commonest.
  virtual std::vector<PatternReport> patterns(const PatternQuery& query) = 0;
  virtual std::vector<PatternReport> similar_patterns(std::string_view text, std::size_t limit) = 0;
  // The cosine between `text` and each of `others`, under this stream's frequencies.
  virtual std::vector<double> similarities(std::string_view text, const std::vector<std::string>& others) = 0;

  // Makes a mark, whose verdict and end are set, about the finding too, at the size that this has had.
  virtual void add_to(Mark& mark, const Finding& finding) = 0;
  // Takes effect at once; "normal" also resolves the open incidents that it covers. One without an id gets
  // one, and one with the id of an earlier mark replaces that.
  virtual Mark add_mark(Mark mark) = 0;
  virtual bool remove_mark(std::string_view id) = 0;
  virtual std::vector<Mark> marks() const = 0;
  // The mark or mute that decides such a finding now.
  virtual std::optional<Mark> mark_in_force(const Finding& finding) = 0;
  // The `always` rule that makes such a line alert whatever a mark says, or an empty string.
  virtual std::string always_rule(std::string_view text) const = 0;
  // These two ask what `mark` would decide, and change nothing.
  virtual std::vector<bool> covered_by(const Mark& mark, const std::vector<const Finding*>& findings) = 0;
  virtual Traffic traffic_of(const Mark& mark) = 0;

  // Until that arrival time, incidents open muted. A time in the past ends the mute.
  virtual void mute_until(Time until) = 0;
};

}  // namespace oddline
