#include "pipeline/parse/line_plans.h"

#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <utility>

#include "pipeline/parse/line_tree.h"
#include "pipeline/text/hash.h"
#include "pipeline/text/numbers.h"

namespace oddline {
namespace {

using formats::Context;
using formats::Read;
using Kind = Hole::Kind;

constexpr std::size_t kLongestLine = 4096;
constexpr std::size_t kMostBytes = 256 << 10;
constexpr std::uint32_t kMostMissesToLearn = 4096;
constexpr std::uint8_t kNoHole = UINT8_MAX;

constexpr std::array kHeaderParts = {&Record::host, &Record::program, &Record::unit, &Record::container};

struct Plan {
  struct Filled {
    std::uint16_t field = 0;
    std::uint8_t hole = 0;
    bool is_number = false;
  };

  Read read = Read::no;
  Level level = Level::unknown;
  std::uint8_t message_hole = kNoHole;
  std::string_view format;
  std::string_view message;
  std::array<std::string_view, kHeaderParts.size()> header;
  std::vector<Filled> times;  // The first is the record's.
  std::vector<Filled> filled;
  std::vector<Field> fields;
  std::string_view errors;
  std::string_view words;
};

double number_of(std::string_view text) {
  double number = 0;
  read_number(text, number);
  return number;
}

std::optional<Time> time_in(std::string_view text, bool is_epoch, TimestampParser& times, Time now) {
  if (is_epoch) return TimestampParser::from_epoch(number_of(text));
  const std::optional<Timestamp> stamp = times.parse(text, now);
  return stamp && stamp->length == text.size() ? std::optional(stamp->time) : std::nullopt;
}

// Returns false if one of them is no time.
bool read_times(const Plan& plan, auto text_of_hole, TimestampParser& times, Time now,
                std::optional<Time>& first) {
  for (const Plan::Filled filled : plan.times) {
    const std::optional<Time> time = time_in(text_of_hole(filled.hole), filled.is_number, times, now);
    if (!time) return false;
    if (!first) first = *time;
  }
  return true;
}

// Leaves those that the line bears out, in order, each with its extent.
void tidy(std::vector<Hole>& holes, std::string_view line) {
  for (Hole& hole : holes) hole.text = LineTree::extent_of(hole, line);
  std::erase_if(holes, [](const Hole& hole) { return hole.text.empty(); });
  std::ranges::stable_sort(holes, {}, [](const Hole& hole) { return hole.text.data(); });
  const auto repeats = std::ranges::unique(holes, [](const Hole& earlier, const Hole& later) {
    return later.text.data() < earlier.text.data() + earlier.text.size();
  });
  holes.erase(repeats.begin(), repeats.end());
}

// Makes the plan for one line.
class Planner {
 public:
  Planner(std::span<const Hole> holes, std::pmr::memory_resource& texts) : holes_(holes), texts_(texts) {}

  // Nothing if some view of the record is neither all of a hole nor clear of them.
  std::optional<Plan> plan(const Record& record, const Members::Settled& members) {
    Plan plan{.level = record.level, .format = record.format};
    plan.message_hole = hole_of(record.message);
    if (plan.message_hole == kNoHole) plan.message = copy(record.message);
    for (std::size_t i = 0; i < kHeaderParts.size(); ++i) plan.header[i] = copy(record.*kHeaderParts[i]);
    for (Field field : members.fields) {
      const std::uint8_t hole = hole_of(field.text);
      if (hole != kNoHole)
        plan.filled.push_back(
            {static_cast<std::uint16_t>(plan.fields.size()), hole, !std::isnan(field.number)});
      field.key_hash = hash_text(field.key);
      field.key = copy(field.key);
      field.text = hole == kNoHole ? copy(field.text) : "";
      plan.fields.push_back(field);
    }
    for (std::size_t i = 0; i < holes_.size(); ++i) {
      if (holes_[i].kind == Kind::time || holes_[i].kind == Kind::epoch)
        plan.times.push_back({0, static_cast<std::uint8_t>(i), holes_[i].kind == Kind::epoch});
    }
    plan.errors = copy(members.errors);
    plan.words = copy(members.words);
    bytes_ += sizeof(Plan) + plan.fields.capacity() * sizeof(Field);
    return is_sound_ ? std::optional(std::move(plan)) : std::nullopt;
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::uint8_t hole_of(std::string_view view) const {
    const auto hole = std::ranges::find_if(holes_, [&](const Hole& each) {
      return each.text.data() == view.data() &&
             (view.empty() ? each.kind == Kind::json_number : each.text.size() == view.size());
    });
    return hole == holes_.end() ? kNoHole : static_cast<std::uint8_t>(hole - holes_.begin());
  }

  std::string_view copy(std::string_view view) {
    if (view.empty()) return view.data() == nullptr ? view : "";
    const std::less<> precedes;
    for (const Hole& hole : holes_)
      is_sound_ &= !precedes(view.begin(), hole.text.end()) || !precedes(hole.text.begin(), view.end());
    bytes_ += view.size();
    char* const place = static_cast<char*>(texts_.allocate(view.size(), 1));
    return {place, view.copy(place, view.size())};
  }

  std::span<const Hole> holes_;
  std::pmr::memory_resource& texts_;
  std::size_t bytes_ = 0;
  bool is_sound_ = true;
};

}  // namespace

struct LinePlans::Plans {
  std::array<LineTree, 2> trees;  // For records without a wrapper's time, and with one.
  std::vector<Plan> all;
  std::pmr::monotonic_buffer_resource texts;
  std::size_t bytes = 0;
};

LinePlans::LinePlans() = default;
LinePlans::~LinePlans() = default;

Read LinePlans::follow_plan(Record& record, Context& context) const {
  LineTree::Fillings fillings;
  const std::uint32_t found = plans_->trees[record.time ? 1 : 0].find(record.text, fillings);
  if (found == LineTree::kNone) return Read::no;
  const Plan& plan = plans_->all[found];
  const auto text_of_hole = [&](std::size_t hole) { return fillings[hole].text(); };
  std::optional<Time> time;
  if (!read_times(plan, text_of_hole, context.times, record.arrival, time)) return Read::no;
  if (!record.time && time) record.time = *time;
  record.format = plan.format;
  record.level = plan.level;
  record.message = plan.message_hole == kNoHole ? plan.message : fillings[plan.message_hole].text();
  for (std::size_t i = 0; i < kHeaderParts.size(); ++i) record.*kHeaderParts[i] = plan.header[i];
  const std::span<Field> fields = context.members.restore({plan.fields, plan.errors, plan.words});
  for (const Plan::Filled filled : plan.filled) {
    const std::string_view text = fillings[filled.hole].text();
    if (filled.is_number) {
      fields[filled.field].number = number_of(text);
      std::uint64_t integer = 0;
      const bool is_long =
          text.size() > 15 && std::from_chars(text.begin(), text.end(), integer).ptr == text.end();
      fields[filled.field].remainder = is_long ? remainder_of(integer) : std::int16_t{0};
    } else {
      fields[filled.field].text = text;
    }
  }
  return plan.read;
}

void LinePlans::learn(const Record& record, bool had_time, Read read, Context& context) {
  if (misses_++ < misses_to_learn_) return;
  misses_ = 0;
  if (record.text.size() > kLongestLine || ascii::has_any<'\n'>(record.text) ||
      context.members.has_later_lines())
    return;
  std::vector<Hole>& holes = context.members.holes.all();
  tidy(holes, record.text);
  if (holes.size() > LineTree::kMostHoles) return;

  if (plans_ && plans_->bytes > kMostBytes) {
    retired_ = std::move(plans_);
    misses_to_learn_ = std::min(2 * misses_to_learn_, kMostMissesToLearn);
  }
  if (!plans_) plans_ = std::make_unique<Plans>();
  Planner planner(holes, plans_->texts);
  std::optional<Plan> plan = planner.plan(record, context.members.settled());
  plans_->bytes += planner.bytes();
  const auto text_of_hole = [&](std::size_t hole) { return holes[hole].text; };
  std::optional<Time> time;
  if (!plan || !read_times(*plan, text_of_hole, context.times, record.arrival, time) ||
      (!had_time && time != record.time))
    return;
  plan->read = read;
  plans_->bytes +=
      plans_->trees[had_time ? 1 : 0].add(record.text, holes, static_cast<std::uint32_t>(plans_->all.size()));
  plans_->all.push_back(std::move(*plan));
}

std::size_t LinePlans::memory_bytes() const {
  return (plans_ ? plans_->bytes : 0) + (retired_ ? retired_->bytes : 0);
}

}  // namespace oddline
