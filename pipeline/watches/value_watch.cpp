#include "pipeline/watches/value_watch.h"

#include <fmt/core.h>

#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace tuning;

constexpr double kMost = 0.75;  // Of the values.
constexpr double kManyDigits = 1e6;

std::optional<Quantity> measurement_in(const Variable& variable) {
  if (variable.sort != Variable::Sort::number) return std::nullopt;
  std::optional<Quantity> quantity = quantity_of(variable);
  if (quantity && variable.role == Field::Role::duration) quantity->is_time = true;
  return quantity;
}

std::string format_value(double value) {
  const double size = std::abs(value);
  return size >= 99.5 ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, size >= 10 ? 3 : 2);
}

std::string unit_of(const Quantity& quantity, const Variable& variable) {
  if (!quantity.unit.empty()) return std::string(quantity.unit);
  if (!quantity.is_time) return variable.role == Field::Role::size ? "bytes" : "";
  // Only seconds have fractions as small as a request's time.
  if (variable.unit == TimeUnit::unknown) return quantity.value < 1 ? "s" : "";
  return quantity.scale >= 1 ? "s" : quantity.scale >= 1e-3 ? "ms" : quantity.scale >= 1e-6 ? "µs" : "ns";
}

std::string with_unit(const std::string& number, const Range& range) {
  return range.unit.empty() ? number : number + ' ' + range.unit;
}

std::string range_in_words(double low, double high, const Range& range) {
  const std::string from = format_value(low / range.scale);
  const std::string to = format_value(high / range.scale);
  return with_unit(from == to ? from : from + " to " + to, range);
}

bool is_odd(const Range& range, double value) {
  return range.is_outside(value) || (range.is_time && value > range.usual_high);
}

ValueEvidence evidence_of(const std::string& name, const Range& range, double observed,
                          std::span<const double> recent) {
  ValueEvidence value{
      name,       observed / range.scale, range.usual_low / range.scale, range.usual_high / range.scale, {},
      range.scale};
  for (const double each : recent) value.recent.push_back(each / range.scale);
  return value;
}

bool has_alarm(const Series& high, const Series* low) {
  return high.run.is_alarm() || (low != nullptr && low->run.is_alarm());
}

bool is_at_rest(const Series& high, const Series* low) {
  return !high.run.is_open() && high.open.count == 0 &&
         (low == nullptr || (!low->run.is_open() && low->open.count == 0));
}

bool is_seldom(const Series& high) {
  return high.usual.seconds > high.usual.exposure * seconds_of(kSeasonSlack);
}

bool is_far_out(const Series& high, const Series* low, double value) {
  const Range& range = *high.range;
  if (!range.is_ready || range.lone_above <= 0 || has_alarm(high, low)) return false;
  if (high.family == 0 && is_seldom(high)) return range.is_outside(value);
  return range.is_time && !range.is_wait && is_at_rest(high, low) && value > range.lone_above &&
         range.usual.count() >= 2 * kFewestSamples;
}

// One value is news where all have been alike, unless that has often been proved wrong.
bool is_news_alone(const Series& high, const Series* low, double value) {
  return is_far_out(high, low, value) && high.range->lone < 4 + high.range->usual.count() / 100;
}

// One slow request hurts nobody. One empty backup does, since the next value is far off.
Harm harm_alone(const Series& high) {
  return is_seldom(high) && !high.range->is_time ? Harm::minor : Harm::none;
}

void plot_means(Chart& chart, const Series& high, const StreamClock& clock) {
  for (const History::Minute& minute : high.history.minutes())
    plot(chart, clock.to_log_time(minute.time()), minute.sum / minute.samples / high.range->scale);
}

void word_lone(Finding& finding, const Series& high, double value) {
  const Range& range = *high.range;
  finding.reason = fmt::format("{}, usually {}", with_unit(format_value(value / range.scale), range),
                               range_in_words(range.usual_low, range.usual_high, range));
  finding.title = high.name + ": " + finding.reason;
  finding.evidence = evidence_of(high.name, range, value, {&value, 1});
}

}  // namespace

Series* ValueWatch::find_or_start(std::uint64_t id, const std::string& route, const Variable& variable,
                                  const Quantity& quantity, const Pattern& pattern) {
  Series* series = table.find(id);
  if (series == nullptr) series = table.create(id, Measure::high_values, pattern.key());
  // One that an earlier release stored has a range, and no name yet.
  if (series == nullptr || !series->name.empty()) return series;
  // In prose, the word before a time is seldom its name: "captured in 20 ms".
  const bool is_nameless =
      variable.role != Field::Role::duration && quantity.is_time && variable.name.size() <= 3;
  const std::string name = excerpt(is_nameless ? "time" : variable.name, kTitleBytes);
  series->name =
      excerpt(name + (route.empty() ? " in " + Scene::quote(pattern) : " of " + route), kTitleBytes);
  // That release may have taken the unit of a time for another.
  const bool is_kept = series->range && (!quantity.is_time || quantity.value <= 0 ||
                                         100 * quantity.value >= series->range->usual_low);
  Range& range = is_kept ? *series->range : series->range.emplace();
  range.is_time = quantity.is_time;
  range.is_size = variable.role == Field::Role::size && (pattern.text.status != 0 || !route_.empty());
  if (route_.empty()) return series;
  series->family = hash_text("routes", variable.name_hash);
  for (const Measure measure : {Measure::high_values, Measure::low_values}) {
    const std::uint64_t all = measure == Measure::high_values ? series->family : low_id(series->family);
    Series* const family = table.find(all) == nullptr ? table.create(all, measure) : nullptr;
    if (family == nullptr) continue;
    family->name = name;
    family->usual = {0, kFewestSamples, seconds_of(kWarmUp)};
  }
  return series;
}

bool ValueWatch::observe(const Observation& seen, const Pattern& pattern,
                         std::span<const Variable> variables) {
  // A failure's numbers are part of its own story.
  if (pattern.text.tone >= Tone::failure && pattern.text.level != Level::info &&
      (pattern.text.level != Level::unknown || pattern.text.status >= 500))
    return false;
  bool any = false;
  for (const Variable& variable : variables) {
    const std::optional<Quantity> quantity = measurement_in(variable);
    if (!quantity) continue;
    if (!std::exchange(any, true)) route_of(variables, route_);
    const auto take = [&](std::uint64_t id, const std::string& route) {
      Series* const series = find_or_start(id, route, variable, *quantity, pattern);
      if (series == nullptr) return false;
      if (Range& range = *series->range; range.scale != quantity->scale || range.resolution == 0) {
        range.unit = unit_of(*quantity, variable);
        range.scale = quantity->scale;
      }
      const bool was_ready = series->range->is_ready;
      measure(*series, *quantity, seen, pattern);
      return was_ready;
    };
    // Routes that are too rare to have a range of their own share one.
    const std::uint64_t id = hash_pair(pattern.key(), variable.name_hash);
    if (route_.empty() || !take(hash_text(route_, id), route_)) take(id, "");
  }
  return any;
}

void ValueWatch::measure_wait(std::uint64_t id, const Observation& seen, const Pattern& pattern,
                              std::uint64_t before, Duration wait) {
  Series* series = table.find(id);
  if (series == nullptr) {
    const Pattern* earlier = this->pattern(before);
    series = earlier != nullptr ? table.create(id, Measure::high_values, pattern.key()) : nullptr;
    if (series == nullptr) return;
    series->name = fmt::format("time from {} to {}", Scene::quote(*earlier), Scene::quote(pattern));
    // Many logs count whole seconds.
    series->range = {.unit = "s", .is_time = true, .resolution = 0.5, .is_wait = true};
  }
  measure(*series, {seconds_of(wait), "s", 1, true}, seen, pattern);
}

void ValueWatch::count(Series& series, bool is_outside, const Observation& seen, const Pattern& pattern) {
  table.count(series, is_outside ? 1 : 0, 1);
  if (is_outside) keep_example(series, seen, pattern);
  slices.note_value(series.id, is_outside);
  if (Series* family = series.family != 0 ? table.find(series.family) : nullptr)
    count(*family, is_outside, seen, pattern);
}

void ValueWatch::measure(Series& high, const Quantity& quantity, const Observation& seen,
                         const Pattern& pattern) {
  Range& range = *high.range;
  const double value = quantity.value;
  const Time now = seen.now.stream;
  const bool teaches = table.setting.teaches;
  Series* low = range.has_low ? table.find(low_id(high.id)) : nullptr;
  const bool is_alarm = has_alarm(high, low);
  const bool is_calm = is_at_rest(high, low);
  const bool is_lone = !teaches && is_news_alone(high, low, value);
  range.lone += !teaches && is_far_out(high, low, value) ? 1 : 0;
  if (is_lone || (!is_alarm && is_marked(high.id, value))) report_lone(high, value, seen, pattern);
  if (pattern.this_step > Step::kSample) return;

  const double written = value / quantity.scale;
  const double digit = std::abs(written - std::round(written)) > 1e-9 ? quantity.scale / 100 : quantity.scale;
  if (!range.is_wait)
    range.resolution = std::max(std::min(digit, range.resolution > 0 ? range.resolution : digit),
                                range.is_time ? kUnnoticedSeconds : 0);
  // No measurement repeats to so many digits, so it is one thing's id or limit, and counts once.
  const bool is_repeat =
      value >= kManyDigits && !range.is_time && std::ranges::count(range.outside, value) != 0;
  if (range.is_ready && !is_repeat) {
    count(high, value > range.high, seen, pattern);
    if (low == nullptr && value < range.low && !range.is_time) {
      low = table.create(low_id(high.id), Measure::low_values, high.pattern,
                         high.family != 0 ? low_id(high.family) : 0);
      if (low != nullptr) low->usual = range.share_beyond(false);
      range.has_low = low != nullptr;
    }
    if (low != nullptr) count(*low, value < range.low, seen, pattern);
  }
  high.seen = now;
  high.history.add(now, value);
  range.note(value, is_calm);
  if (is_alarm) {
    range.unusual.add(value);
  } else if (!is_lone) {
    range.learn(value, now);
  }
  if (((is_calm && high.open.count == 0) || teaches) && !is_alarm && range.review(now, teaches)) {
    high.usual = range.share_beyond(true, high.usual);
    if (low != nullptr) low->usual = range.share_beyond(false, low->usual);
  }
  table.note_change(high);
}

void ValueWatch::on_end(Series& series, bool is_adopted) {
  Series* const high = table.find(series.measure == Measure::low_values ? low_id(series.id) : series.id);
  if (high == nullptr || !high->range) return;
  if (is_adopted) high->range->adopt(table.setting.now);
  high->range->unusual = {};
}

bool ValueWatch::is_marked(std::uint64_t id, double value) const {
  const Mark* mark = scene.marks.empty() ? nullptr : scene.marks.on_subject(~id, value);
  return mark != nullptr && mark->verdict == Verdict::anomaly;
}

// A value that is marked as an anomaly must alert even if it comes once.
bool ValueWatch::wants_all_of(const Pattern& pattern) {
  if (scene.marks.empty()) return false;
  if (std::exchange(marks_revision_, scene.marks.revision()) != scene.marks.revision()) {
    marked_patterns_.clear();
    for (const auto& [id, series] : table.all()) {
      if (series.range && (is_marked(id, -HUGE_VAL) || is_marked(id, HUGE_VAL)))
        marked_patterns_.push_back(series.pattern);
    }
  }
  return std::ranges::count(marked_patterns_, pattern.key()) != 0;
}

void ValueWatch::report_lone(const Series& high, double value, const Observation& seen,
                             const Pattern& pattern) {
  if (!scene.is_watching()) return;
  Finding finding = scene.finding_at(seen, &pattern);
  word_lone(finding, high, value);
  const Range& range = *high.range;
  finding.chart = {range.unit, range.usual_low / range.scale, range.usual_high / range.scale};
  plot_means(finding.chart, high, scene.clock);
  plot(finding.chart, seen.now.log, value / range.scale);
  const Scene::Alarm alarm{.kind = Kind::value,
                           .harm = harm_alone(high),
                           .subject = ~high.id,
                           .since = seen.now.stream,
                           .is_at_record = true};
  scene.raise(alarm, std::move(finding), seen.now);
}

// The routes that have had values beyond their ranges during the excursion, that with the most first.
std::vector<Series*> ValueWatch::parts_of(const Series& family) const {
  std::vector<Series*> parts;
  for (auto& [id, series] : table.all()) {
    if (series.family == family.id && series.run.counts.count > 0 && series.run.last_sign > family.run.since)
      parts.push_back(&series);
  }
  std::ranges::sort(parts, std::greater(),
                    [](const Series* part) { return std::pair(part->run.counts.count, part->id); });
  return parts;
}

// The series whose range stands for it, or null.
Series* ValueWatch::range_holder(Series& series) const {
  const std::vector<Series*> parts = series.pattern == 0 ? parts_of(series) : std::vector{&series};
  if (parts.empty()) return nullptr;
  return series.measure == Measure::low_values ? table.find(low_id(parts.front()->id)) : parts.front();
}

Watch::Ruling ValueWatch::rule_on(Series& series) {
  const Series* const holder = range_holder(series);
  if (holder == nullptr) return {series.run.harm, "none of its routes is out of range"};
  const Range& range = *holder->range;
  const double median = range.median_outside();
  const bool is_large = series.run.counts.mean() >= kLargeShare;
  const bool is_most = series.run.counts.mean() >= kMost;
  const bool is_of_requests = series.pattern == 0 || series.family != 0;
  // A creep starts with few values, and must be told before it becomes the usual range.
  const bool has_lasted = table.setting.now - series.run.alarmed >= kSeasonSlack;
  Harm harm = is_large || has_lasted ? Harm::minor : Harm::none;
  if (series.measure == Measure::low_values) {
    // Smaller answers are a matter of what is asked for, until there is nothing in them.
    const bool is_empty = is_most && median <= kAlmostNone * range.usual_low;
    if (range.is_size)
      harm = !is_empty                 ? Harm::none
             : !series.run.is_sudden() ? Harm::none
             : series.pattern == 0     ? Harm::internal
                                       : Harm::minor;
  } else if (range.is_time) {
    if (median >= kFeltSeconds && (is_large || is_of_requests))
      harm = !is_large                           ? Harm::minor
             : is_of_requests                    ? Harm::users
             : is_most && series.run.is_sudden() ? Harm::internal
                                                 : Harm::minor;
  } else if (range.is_size) {
    harm = Harm::none;
  } else if (range.climb >= History::kKept / 2 && is_most && range.last >= kWidening * range.high) {
    harm = Harm::users;  // A queue that only grows.
  }
  if (harm == Harm::none)
    return {harm, range.is_size ? "sizes follow what is asked for" : "too few values were affected"};
  // Sessions that were held up together come in one step, or a few.
  if (range.is_wait && series.run.signs < kStepsToLast) return {harm, "it has not lasted"};
  const bool is_one_route =
      series.pattern == 0 && parts_of(series).front()->run.counts.count >= kMost * series.run.counts.count;
  return {harm, is_one_route ? "one route accounts for it" : "", is_one_route};
}

void ValueWatch::word(Series& series, Finding& finding) {
  const Series* const holder = range_holder(series);
  if (holder == nullptr) return;
  Range range = *holder->range;
  std::string name = holder->name;
  const double share = series.run.counts.mean();
  if (series.pattern == 0) {
    name = fmt::format("{} of {}", series.name, share >= kMost ? "every route" : "several routes");
    for (Series* part : parts_of(series)) {
      const Series* other = range_holder(*part);
      if (other == nullptr) continue;
      range.usual_low = std::min(range.usual_low, other->range->usual_low);
      if (other->range->usual_high < range.median_outside())
        range.usual_high = std::max(range.usual_high, other->range->usual_high);
    }
  }
  const std::string how_many = share > kMost ? "median" : fmt::format("{:.0f}% at about", 100 * share);
  finding.reason = fmt::format("{} {}, usually {}", how_many,
                               with_unit(format_value(range.median_outside() / range.scale), range),
                               range_in_words(range.usual_low, range.usual_high, range));
  finding.title =
      name + ": " + finding.reason + where(series, [&](const Slices::Sighting& seen) {
        const std::uint64_t bit = Slices::bit_of(series.id);
        return (seen.measured & bit) != 0 ? std::optional((seen.outside & bit) != 0) : std::nullopt;
      });
  finding.evidence = evidence_of(name, range, range.median_outside(), range.outside);
  finding.chart.unit = range.unit;
  plot_means(finding.chart, *holder, scene.clock);
}

// Visits the range that judges each number of a record.
void ValueWatch::for_each_range(const Pattern& pattern, std::span<const Variable> variables,
                                const std::function<void(const Series&, double)>& visit) const {
  std::string route;
  route_of(variables, route);
  for (const Variable& variable : variables) {
    const std::optional<Quantity> quantity = measurement_in(variable);
    const std::uint64_t id = hash_pair(pattern.key(), variable.name_hash);
    for (const Series* series :
         {route.empty() ? nullptr : table.find(hash_text(route, id)), table.find(id)}) {
      if (!quantity || series == nullptr || !series->is_ready() || series->name.empty()) continue;
      visit(*series, quantity->value);
      break;
    }
  }
}

void ValueWatch::explain(const Pattern& pattern, std::span<const Variable> variables,
                         std::vector<std::string>& sentences) const {
  for_each_range(pattern, variables, [&](const Series& series, double value) {
    const Range& range = *series.range;
    sentences.push_back(
        fmt::format("{}, usually {}{}", series.name, range_in_words(range.usual_low, range.usual_high, range),
                    is_odd(range, value) ? "; here " + format_value(value / range.scale) : ""));
  });
}

void ValueWatch::find_odd_values(const Pattern& pattern, std::span<const Variable> variables,
                                 std::vector<Finding>& findings) const {
  for_each_range(pattern, variables, [&](const Series& series, double value) {
    if (!is_odd(*series.range, value)) return;
    findings.push_back({.kind = Kind::value, .subject = format_id(~series.id)});
    word_lone(findings.back(), series, value);
    if (is_news_alone(series, table.find(low_id(series.id)), value))
      findings.back().sign = {harm_alone(series), 1};
  });
}

}  // namespace oddline
