#include "pipeline/learning/evaluation/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "pipeline/learning/training/shuffle.h"
#include "pipeline/records/reader.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {
namespace {

class TimeFinder : public RecordConsumer {
 public:
  std::optional<Time> time_in(std::string_view text, Time now) {
    found_.reset();
    reader_.feed_message(text, now, *this);
    return found_;
  }

  void consume(const Record& record) override { found_ = record.time; }

 private:
  Reader reader_{{}, ""};
  std::optional<Time> found_;
};

}  // namespace

Ordering sort_by_time(std::vector<Example>& examples, Time now) {
  TimeFinder finder;
  std::vector<std::pair<Time, Example*>> timed;
  std::size_t with_time = 0;
  for (Time latest; Example & example : examples) {
    const std::optional<Time> own = finder.time_in(example.text, now);
    with_time += own ? 1 : 0;
    latest = own.value_or(latest);
    timed.emplace_back(latest, &example);
  }
  if (with_time * 10 < examples.size() * 9) {
    std::ranges::stable_sort(examples, {}, &Example::position);
    return Ordering::by_row;
  }
  std::ranges::stable_sort(timed, {},
                           [](const auto& entry) { return std::pair(entry.first, entry.second->position); });
  std::vector<Example> sorted;
  sorted.reserve(timed.size());
  for (const auto& [time, example] : timed) sorted.push_back(std::move(*example));
  examples = std::move(sorted);
  return Ordering::by_own_time;
}

void shuffle_within_classes(std::vector<Example>& examples, std::uint32_t seed) {
  std::mt19937 random(seed);
  seeded_shuffle(examples, random);
  std::map<std::uint32_t, double> sizes;
  for (Example& example : examples) example.position = sizes[example.label]++ + 0.5;
  for (Example& example : examples) example.position /= sizes[example.label];
  std::ranges::stable_sort(examples, {}, &Example::position);
}

Split split_off_end(std::span<const Example> examples, double test_share) {
  const auto tested = static_cast<std::size_t>(std::round(static_cast<double>(examples.size()) * test_share));
  if (tested == 0 || tested >= examples.size()) {
    fail("a test share of {} of {} rows leaves nothing to {}", test_share, examples.size(),
         tested == 0 ? "test" : "train on");
  }
  return {examples.first(examples.size() - tested), examples.last(tested)};
}

}  // namespace oddline::learning
