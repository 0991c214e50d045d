#include "pipeline/watches/rate/daily_cycle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace oddline {
namespace {

using namespace std::chrono;

constexpr Duration kSlot = 30min;
constexpr std::int64_t kSlotsOfDay = 48;
constexpr std::int64_t kDays = 7;
constexpr std::int64_t kKept = kDays * kSlotsOfDay + 3;
constexpr double kFewestSeconds = 600;  // Of a slot that is known.
constexpr double kCodesToDouble = 8;
constexpr double kDecline = 0.8;
constexpr std::size_t kFewestDays = 2;       // What came once may have been an outage.
constexpr std::int64_t kSlotsOfPlateau = 6;  // A shorter rise is a job or a rush.
constexpr double kShareOfPlateau = 0.7;      // It leaves room for the traffic's usual swings.

double seconds_of(Duration span) { return std::max(0.0, duration<double>(span).count()); }
Time start_of(std::int64_t slot) { return Time(slot * kSlot); }
std::size_t place_of(std::int64_t slot) { return static_cast<std::size_t>((slot % kKept + kKept) % kKept); }

}  // namespace

void DailyCycle::set_rate(std::int64_t slot, std::optional<double> per_second) {
  const double code = per_second ? 1 + std::round(kCodesToDouble * std::log2(1 + 3600 * *per_second)) : 0;
  rates_[place_of(slot)] = static_cast<char>(static_cast<std::uint8_t>(std::min(code, 255.0)));
}

std::optional<double> DailyCycle::rate_in(std::int64_t slot) const {
  const auto code = static_cast<std::uint8_t>(rates_[place_of(slot)]);
  return code == 0 ? std::nullopt : std::optional((std::exp2((code - 1) / kCodesToDouble) - 1) / 3600);
}

std::optional<double> DailyCycle::rate_before(std::int64_t slot) const {
  return std::max(rate_in(slot - 2), rate_in(slot - 1));
}

void DailyCycle::add(Time from, Time to, std::uint32_t records) {
  if (const std::int64_t slot = to.time_since_epoch() / kSlot; slot > slot_) {
    rates_.resize(kKept);
    seconds_ += seconds_of(start_of(slot_ + 1) - from);
    set_rate(slot_, seconds_ >= kFewestSeconds ? std::optional(records_ / seconds_) : std::nullopt);
    for (std::int64_t empty = std::max(slot_ + 1, slot - kKept); empty < slot; ++empty)
      set_rate(empty, from <= start_of(empty) ? std::optional(0.0) : std::nullopt);
    slot_ = slot;
    records_ = seconds_ = 0;
    trough_ = find_trough();
    plateau_ = find_plateau();
  }
  records_ += records;
  seconds_ += seconds_of(to - std::max(from, start_of(slot_)));
}

std::optional<double> DailyCycle::find_trough() const {
  const double today = rate_before(slot_).value_or(0);
  std::vector<double> ratios;
  for (std::int64_t day = 1; day <= kDays && today > 0; ++day) {
    const std::int64_t slot = slot_ - day * kSlotsOfDay;
    const double before = rate_before(slot).value_or(0);
    const std::optional<double> after = std::min(rate_in(slot), rate_in(slot + 1));
    if (after && 3 * before >= today) ratios.push_back(*after / before);
  }
  std::ranges::sort(ratios);
  if (ratios.size() < kFewestDays || ratios[ratios.size() / 2] > kDecline) return std::nullopt;
  return today * ratios[ratios.size() / 2];
}

double DailyCycle::find_plateau() const {
  std::array<double, kDays> rates{};
  for (std::int64_t day = 1; day <= kDays; ++day) {
    double& lowest = rates.at(day - 1) = INFINITY;
    for (std::int64_t ahead = 0; ahead < kSlotsOfPlateau; ++ahead)
      lowest = std::min(lowest, rate_in(slot_ - day * kSlotsOfDay + ahead).value_or(0));
  }
  const double week_ago = rate_in(slot_ - kDays * kSlotsOfDay) ? rates.back() : INFINITY;
  std::ranges::sort(rates);
  return kShareOfPlateau * std::min(rates[kDays / 2], week_ago);
}

}  // namespace oddline
