#include "pipeline/watches/value_watch.h"

#include <fmt/core.h>

#include "pipeline/text/card_numbers.h"
#include "pipeline/text/redaction.h"

namespace oddline {
namespace {

using namespace tuning;

// A range would store it, and a finding would show it.
bool is_card_number(const Variable& variable) {
  const std::string digits =
      variable.text.empty() && variable.number < 0x1p64
          ? std::to_string(static_cast<std::uint64_t>(variable.number) + variable.remainder)
          : std::string(variable.text);
  std::vector<std::string_view> cards;
  find_card_numbers(digits, cards);
  return !cards.empty();
}

std::optional<Quantity> measurement_in(const Variable& variable) {
  if (variable.sort != Variable::Sort::number) return std::nullopt;
  std::optional<Quantity> quantity = quantity_of(variable);
  if (quantity && variable.role == Field::Role::duration) quantity->is_time = true;
  return quantity && quantity->value >= kManyDigits * kManyDigits && is_card_number(variable) ? std::nullopt
                                                                                              : quantity;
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

std::uint64_t range_id(const Sighting& seen, const Variable& variable, std::string_view route) {
  const std::uint64_t id = hash_pair(seen.pattern.key(), variable.name_hash);
  return route.empty() ? id : hash_text(route, id);
}

// Routes that are too rare to have a range of their own share a wider one. `take` says whether one had a
// range.
void widen_until(std::string_view route, const auto& take) {
  while (!take(route) && !route.empty()) route = wider_than(route);
}

void look_closely(const Sighting& seen) { seen.pattern.handles.closely_until = seen.now.stream + 2 * kStep; }

void plot_means(Chart& chart, const Series& high, const StreamClock& clock) {
  for (const History::Minute& minute : high.history.minutes)
    plot(chart, clock.to_log_time(minute.time), minute.sum / minute.samples / high.range->scale);
}

void word_lone(Finding& finding, const Series& high, double value) {
  const Range& range = *high.range;
  finding.reason = fmt::format("{}, usually {}", with_unit(format_value(value / range.scale), range),
                               range_in_words(range.usual_low, range.usual_high, range));
  finding.title = high.name + ": " + finding.reason;
  finding.evidence = evidence_of(high.name, range, value, {&value, 1});
}

}  // namespace

void ValueWatch::name(Series& series, std::string_view route, const Variable& variable,
                      const Quantity& quantity, Sighting& seen) {
  // In prose, the word before a time is seldom its name: "captured in 20 ms".
  const bool is_nameless =
      variable.role != Field::Role::duration && quantity.is_time && variable.name.size() <= 3;
  const std::string name = excerpt(is_nameless ? "time" : variable.name, kTitleBytes);
  series.name =
      excerpt(name + (route.empty() ? " in " + Scene::quote(seen.pattern) : " of " + std::string(route)),
              kTitleBytes);
  // One that an earlier release stored has a range, but it may have taken the unit of a time for another.
  const bool is_kept = series.range && (!quantity.is_time || quantity.value <= 0 ||
                                        100 * quantity.value >= series.range->usual_low);
  Range& range = is_kept ? *series.range : series.range.emplace();
  const bool has_route = !slices.route(seen).empty();
  range.is_time = quantity.is_time;
  range.is_size = variable.role == Field::Role::size && (seen.pattern.text.status != 0 || has_route);
  if (!has_route) return;
  series.family = hash_text("routes", variable.name_hash);
  for (const SeriesKey& key :
       {SeriesKey{series.family, Measure::high_values}, {low_id(series.family), Measure::low_values}}) {
    table.obtain(key, [&](Series& family) {
      family.name = name;
      family.usual = {0, kFewestSamples, seconds_of(kWarmUp)};
    });
  }
}

bool ValueWatch::observe(Sighting& seen) {
  // A failure's numbers are part of its own story.
  const PatternText& text = seen.pattern.text;
  if (text.tone >= Tone::failure && text.level != Level::info &&
      (text.level != Level::unknown || text.status >= 500))
    return false;
  bool any = false;
  for (const Variable& variable : slices.variables(seen)) {
    const std::optional<Quantity> quantity = measurement_in(variable);
    if (!quantity) continue;
    any = true;
    // Returns whether it has a range to judge by.
    const auto take = [&](std::string_view route) {
      Series* const series = table.obtain(
          {range_id(seen, variable, route), Measure::high_values, seen.pattern.key()}, [](Series&) {});
      if (series == nullptr) return false;
      if (series->name.empty()) name(*series, route, variable, *quantity, seen);
      if (Range& range = *series->range; range.scale != quantity->scale || range.resolution == 0) {
        range.unit = unit_of(*quantity, variable);
        range.scale = quantity->scale;
      }
      const bool was_ready = series->range->is_ready;
      measure(*series, *quantity, seen);
      return was_ready;
    };
    widen_until(slices.route(seen), take);
  }
  return any;
}

void ValueWatch::measure_wait(std::uint64_t id, Sighting& seen, std::uint64_t before, Duration wait) {
  Series* const series = table.obtain({id, Measure::high_values, seen.pattern.key()}, [&](Series& started) {
    started.name = fmt::format("time from {} to {}", quote(before), Scene::quote(seen.pattern));
    // Many logs count whole seconds.
    started.range.emplace({.unit = "s", .is_time = true, .resolution = 0.5, .is_wait = true});
  });
  if (series != nullptr) measure(*series, {seconds_of(wait), "s", 1, true}, seen);
}

void ValueWatch::count(Series& series, bool is_outside, Sighting& seen) {
  table.count(series, is_outside ? 1 : 0, 1);
  if (is_outside) keep_example(series, seen);
  if (is_outside) slices.blame(series, seen);
  if (series.run.is_notable() || series.open.count > 1) look_closely(seen);
  if (Series* family = series.family != 0 ? table.find(series.family) : nullptr) {
    count(*family, is_outside, seen);
    if (is_outside) family->example.part = series.id;
  }
}

// A slice that has a small share of the requests would be lost among all of them.
void ValueWatch::count_slices(const Series& high, Sighting& seen) {
  const Series* const whole = high.family != 0 ? table.find(high.family) : &high;
  for (const Label& label : slices.labels(seen)) {
    const double share = slices.share_of(label, &seen.pattern);
    if (whole == nullptr || label.sort == Label::Sort::route || share == 0 || share > kMost) continue;
    const SeriesKey key{hash_pair(whole->id, label.hash()), Measure::high_values, high.pattern, whole->id};
    Series* const slice = table.obtain(key, [&](Series& series) {
      series.name = label.phrase(seen.record.text);
      series.exposed = whole->exposed;
      // Until it knows better, all the values that are usually beyond the range are its own.
      series.usual = {kFewestSamples * std::min(1.0, high.usual.mean() / share), kFewestSamples,
                      seconds_of(kWarmUp)};
    });
    if (slice == nullptr) continue;
    slice->share = share;
    table.count(*slice, 1);
    keep_example(*slice, seen);
  }
}

void ValueWatch::measure(Series& high, const Quantity& quantity, Sighting& seen) {
  Range& range = *high.range;
  const double value = quantity.value;
  const Time now = seen.now.stream;
  const bool teaches = table.setting.teaches;
  Series* low = range.has_low ? table.find(low_id(high.id)) : nullptr;
  const bool is_alarm = has_alarm(high, low);
  const bool is_calm = is_at_rest(high, low);
  const bool is_far = !teaches && range.lone_above > 0 && is_far_out(high, low, value);
  const bool is_lone = is_far && is_news_alone(high, low, value);
  range.lone += is_far ? 1 : 0;
  if (is_lone || (!is_alarm && !scene.marks.empty() && is_marked(high.id, value)))
    report_lone(high, value, seen);
  if (!seen.is_measured) return;
  // A young range needs values, and a slow one may be the first of many.
  if (range.is_ready ? range.is_time && (value > range.high || range.lone_above > 0)
                     : now - scene.began < 2 * kWarmUp)
    look_closely(seen);

  if (!range.is_wait && (range.resolution == 0 || range.resolution > quantity.scale / 100)) {
    const double written = value / quantity.scale;
    const double digit =
        std::abs(written - std::rint(written)) > 1e-9 ? quantity.scale / 100 : quantity.scale;
    range.resolution = std::max(std::min(digit, range.resolution > 0 ? range.resolution : digit),
                                range.is_time ? kUnnoticedSeconds : 0);
  }
  // No measurement repeats to so many digits, so it is one thing's id or limit, and counts once.
  const bool is_repeat =
      value >= kManyDigits && !range.is_time && std::ranges::count(range.outside, value) != 0;
  if (range.is_ready && !is_repeat) {
    count(high, value > range.high, seen);
    if (value > range.high && range.is_time && !range.is_wait) count_slices(high, seen);
    if (low == nullptr && value < range.low && !range.is_time) {
      low = table.obtain(
          {low_id(high.id), Measure::low_values, high.pattern, high.family != 0 ? low_id(high.family) : 0},
          [&](Series& series) { series.usual = range.share_beyond(false); });
      range.has_low = low != nullptr;
    }
    if (low != nullptr) count(*low, value < range.low, seen);
  }
  high.seen = now;
  high.history.add(now, value);
  range.note(value, is_calm);
  if (is_alarm) range.unusual.add(value);
  if (!is_alarm && !is_lone) range.learn(value, now);
  if (((is_calm && high.open.count == 0) || teaches) && !is_alarm && range.review(now, teaches)) {
    high.usual = range.share_beyond(true, high.usual);
    if (low != nullptr) low->usual = range.share_beyond(false, low->usual);
  }
  table.note_change(high);
}

void ValueWatch::on_end(const Series& series, bool is_adopted, Finding* shown) {
  if (const Series* holder = shown != nullptr ? range_holder(series) : nullptr)
    plot_means(shown->chart, *holder, scene.clock);
  Series* const high = table.find(series.measure == Measure::low_values ? low_id(series.id) : series.id);
  if (high == nullptr || !high->range) return;
  if (is_adopted) high->range->adopt(table.setting.now);
  high->range->unusual = {};
}

bool ValueWatch::is_marked(std::uint64_t id, double value) const {
  const Mark* mark = scene.marks.on_subject(~id, value);
  return mark != nullptr && mark->verdict == Verdict::anomaly;
}

bool ValueWatch::has_marked_value(const Pattern& pattern) {
  if (std::exchange(marks_revision_, scene.marks.revision()) != scene.marks.revision()) {
    marked_patterns_.clear();
    for (const Series& series : table.all()) {
      if (series.range && (is_marked(series.id, -HUGE_VAL) || is_marked(series.id, HUGE_VAL)))
        marked_patterns_.push_back(series.pattern);
    }
  }
  return std::ranges::count(marked_patterns_, pattern.key()) != 0;
}

void ValueWatch::report_lone(const Series& high, double value, const Sighting& seen) {
  if (!scene.is_watching()) return;
  Finding finding = scene.finding_at(seen, &seen.pattern);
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

// The series whose range stands for it, or null. For all routes, it is that with the most values beyond it.
const Series* ValueWatch::range_holder(const Series& series) const {
  if (series.pattern != 0 && series.share == 0)
    return table.find(series.measure == Measure::low_values ? low_id(series.id) : series.id);
  const Series* other = table.find(series.share > 0 ? series.family : series.example.part);
  for (const Series* part : table.notable()) {
    if (part->family == series.id && part->share == 0 &&
        (other == nullptr || part->run.counts.count > other->run.counts.count))
      other = part;
  }
  return other != nullptr && other->id != 0 ? range_holder(*other) : nullptr;
}

Watch::Ruling ValueWatch::rule_on(const Series& series) {
  const Series* const holder = range_holder(series);
  if (holder == nullptr) return {series.run.harm, "none of its routes is out of range"};
  const Range& range = *holder->range;
  const double median = range.median_outside();
  const bool is_large = series.run.counts.mean() >= kLargeShare;
  // A slice's total is a guess.
  const bool is_most = series.run.counts.mean() >= (series.share > 0 ? 0.5 : kMost);
  const bool is_of_requests = holder->family != 0;
  // A creep starts with few values, and must be told before it becomes the usual range.
  const bool has_lasted = table.setting.now - series.run.alarmed >= kSeasonSlack;
  Harm harm = is_large || has_lasted ? Harm::minor : Harm::none;
  if (range.is_size) {
    // The size of an answer is a matter of what is asked for, until there is nothing in it.
    const bool is_empty = is_most && median <= kAlmostNone * range.usual_low && series.run.is_sudden();
    harm = !is_empty || series.measure != Measure::low_values ? Harm::none
           : series.pattern == 0                              ? Harm::internal
                                                              : Harm::minor;
  } else if (range.is_time && median >= kFeltSeconds && is_of_requests) {
    harm = is_large ? Harm::users : Harm::minor;
  } else if (range.is_time && median >= kFeltSeconds && is_most && series.run.is_sudden()) {
    harm = Harm::internal;
  } else if (!range.is_time && range.climb >= History::kKept / 2 && is_most &&
             range.last >= kWidening * range.high) {
    harm = Harm::users;  // A queue that only grows.
  }
  if (harm == Harm::none)
    return {harm, range.is_size ? "sizes follow what is asked for" : "too few values were affected"};
  if (series.share > 0) harm = std::min(harm, is_most ? Harm::internal : Harm::minor);
  // Sessions that were held up together come in one step, or a few.
  if ((range.is_wait || series.share > 0) && series.run.signs < kStepsToLast) return {harm, kTooBrief};
  // A part that accounts for it says more, and knows how grave it is.
  const bool has_one_part = std::ranges::any_of(table.notable(), [&](const Series* part) {
    return part->family == series.id && part->run.counts.count >= kMost * series.run.counts.count &&
           (part->share == 0 || !is_large);
  });
  return {harm, has_one_part ? "one route or slice accounts for it" : "", has_one_part};
}

void ValueWatch::word(const Series& series, Finding& finding) const {
  const Series* const holder = range_holder(series);
  if (holder == nullptr) return;
  const Range& range = *holder->range;
  const Series& whole = series.share > 0 ? *table.find(series.family) : series;
  const double share = series.run.counts.mean();
  ValueEvidence value = evidence_of(holder->name, range, range.median_outside(), range.outside);
  if (whole.pattern == 0) {
    value.name = whole.name + (series.share > 0 ? ""
                               : share >= kMost ? " of every route"
                                                : " of several routes");
    for (const Series* part : table.notable()) {
      const Series* other = part->family == whole.id && part->share == 0 ? range_holder(*part) : nullptr;
      if (other == nullptr) continue;
      value.usual_low = std::min(value.usual_low, other->range->usual_low / range.scale);
      if (other->range->usual_high < range.median_outside())
        value.usual_high = std::max(value.usual_high, other->range->usual_high / range.scale);
    }
  }
  const std::string how_many =
      share > kMost || series.share > 0 ? "median" : fmt::format("{:.0f}% at about", 100 * share);
  finding.reason =
      fmt::format("{} {}, usually {}", how_many, with_unit(format_value(value.observed), range),
                  range_in_words(value.usual_low * range.scale, value.usual_high * range.scale, range));
  finding.title = value.name + ": " + finding.reason +
                  (series.share > 0 ? "; all of them " + series.name : where(series));
  finding.chart = {range.unit, value.usual_low, value.usual_high, std::move(finding.chart.points)};
  finding.evidence = std::move(value);
  plot_means(finding.chart, *holder, scene.clock);
}

// Visits the range that judges each number of a record.
void ValueWatch::for_each_range(Sighting& seen,
                                const std::function<void(const Series&, double)>& visit) const {
  for (const Variable& variable : slices.variables(seen)) {
    const std::optional<Quantity> quantity = measurement_in(variable);
    const auto take = [&](std::string_view route) {
      const Series* const series = table.find(range_id(seen, variable, route));
      const bool is_ready = series != nullptr && series->is_ready() && !series->name.empty();
      if (is_ready) visit(*series, quantity->value);
      return is_ready;
    };
    if (quantity) widen_until(slices.route(seen), take);
  }
}

void ValueWatch::explain(Sighting& seen, std::vector<std::string>& sentences) const {
  for_each_range(seen, [&](const Series& series, double value) {
    const Range& range = *series.range;
    sentences.push_back(
        fmt::format("{}, usually {}{}", series.name, range_in_words(range.usual_low, range.usual_high, range),
                    is_odd(range, value) ? "; here " + format_value(value / range.scale) : ""));
  });
}

void ValueWatch::find_odd_values(Sighting& seen, std::vector<Finding>& findings) const {
  for_each_range(seen, [&](const Series& series, double value) {
    if (!is_odd(*series.range, value)) return;
    findings.push_back({.kind = Kind::value, .subject = format_id(~series.id)});
    word_lone(findings.back(), series, value);
    if (is_news_alone(series, table.find(low_id(series.id)), value))
      findings.back().sign = {harm_alone(series), 1};
  });
}

}  // namespace oddline
