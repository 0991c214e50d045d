#include "pipeline/series/profile.h"

#include <algorithm>
#include <array>
#include <boost/container/static_vector.hpp>
#include <cmath>

#include "pipeline/series/tuning.h"

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kSlot = 30min;
constexpr std::int64_t kSlotsOfDay = 24h / kSlot;
constexpr std::int64_t kSlack = tuning::kSeasonSlack / kSlot;
constexpr std::int64_t kKept = 14 * kSlotsOfDay + kSlack;
constexpr double kCodesToDouble = 8;
constexpr double kCodeScale = 3600;  // So that one event an hour has a code of its own.

using Values = boost::container::static_vector<double, 8>;  // Of a few days or hours.

double quieter(Profile::Of of, double one, double other) {
  return of == Profile::Of::rates ? std::min(one, other) : std::max(one, other);
}

// Of an even number, the busier of the middle two, so that one outage is never the usual.
double median(Profile::Of of, Values values) {
  std::ranges::sort(values);
  return values[(values.size() - (of == Profile::Of::rates ? 0 : 1)) / 2];
}

}  // namespace

void Profile::add(Of of, Time from, Time to, double amount) {
  const std::int64_t last = to.time_since_epoch() / kSlot;
  if (last - open_ > kKept) {
    *this = {};
    open_ = std::max(last - kKept, from.time_since_epoch() / kSlot);
  }
  for (;; close_slot(of)) {
    const Duration overlap = std::min(to, Time((open_ + 1) * kSlot)) - std::max(from, Time(open_ * kSlot));
    if (overlap > 0s) seconds_ += duration<double>(overlap).count();
    if (of == Of::gaps && overlap >= 0s) amount_ = std::max(amount_, amount);
    if (open_ >= last) break;
  }
  if (of == Of::rates) amount_ += amount;
}

void Profile::close_slot(Of of) {
  const bool is_known = of == Of::rates ? 3 * seconds_ >= duration<double>(kSlot).count() : amount_ > 0;
  const double value = of == Of::rates ? amount_ / std::max(1.0, seconds_) : amount_;
  const double code = !is_known    ? 0
                      : value == 0 ? 1
                                   : 1 + std::round(kCodesToDouble * std::log2(1 + kCodeScale * value));
  if (std::ssize(slots_) >= kKept + kSlotsOfDay) slots_.erase(0, kSlotsOfDay);
  slots_ += static_cast<char>(static_cast<std::uint8_t>(std::min(code, 255.0)));
  ++open_;
  amount_ = seconds_ = 0;
  outlook_.reset();
}

std::optional<double> Profile::in(std::int64_t slot) const {
  const std::int64_t place = std::ssize(slots_) - (open_ - slot);
  const auto code = static_cast<std::uint8_t>(place >= 0 ? slots_[place] : 0);
  if (code == 0) return std::nullopt;
  static const auto values = [] {
    std::array<double, 256> all{};
    for (int each = 1; each < std::ssize(all); ++each)
      all[each] = (std::exp2((each - 1) / kCodesToDouble) - 1) / kCodeScale;
    return all;
  }();
  return values[code];
}

std::optional<double> Profile::quietest_near(Of of, std::int64_t days_ago) const {
  const std::int64_t then = open_ - days_ago * kSlotsOfDay;
  std::optional<double> quietest = in(then);
  for (std::int64_t slot = then - 1; quietest && slot <= then + kSlack; ++slot)
    quietest = quieter(of, *quietest, in(slot).value_or(*quietest));
  return quietest;
}

const Profile::Outlook& Profile::outlook(Of of) const {
  if (outlook_) return *outlook_;
  const auto on_days = [&](std::initializer_list<int> days_ago) {
    Values values;
    for (const int ago : days_ago) {
      if (const auto value = quietest_near(of, ago)) values.push_back(*value);
    }
    return values;
  };
  Outlook outlook{.yesterday = quietest_near(of, 1)};
  if (const auto days = on_days({1, 2, 3, 4, 5, 6, 7}); days.size() >= 2) {
    const auto weeks = on_days({7, 14});
    outlook.usual = quieter(of, median(of, days), median(of, weeks.empty() ? days : weeks));
  }
  Values late;
  for (std::int64_t ago = 1; ago <= (of == Of::rates ? 3h / kSlot : 2 * kSlotsOfDay); ++ago) {
    const std::optional<double> value = in(open_ - ago);
    if (value && of == Of::rates) late.push_back(*value);
    if (value && of == Of::gaps) outlook.of_late = std::max(*value, outlook.of_late.value_or(*value));
  }
  if (!late.empty()) outlook.of_late = median(of, late);
  return outlook_.emplace(outlook);
}

}  // namespace oddline
