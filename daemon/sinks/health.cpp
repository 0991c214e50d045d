#include "daemon/sinks/health.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "pipeline/state/codec.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirstBackoff = 500ms;
constexpr Duration kLongestBackoff = 30s;
constexpr Duration kLongestRetryAfter = 1h;
constexpr const char* kNote = "health";

struct Kept {
  DestinationStatus& status;

  void fields(auto& field) {
    field(1, status.problem);
    field(2, status.last_delivery);
  }
};

}  // namespace

Outcome Outcome::system_failure(const std::string& action) {
  return failure(action + ": " + std::generic_category().message(errno));
}

DeliveryHealth::DeliveryHealth(std::string queue, std::string type, const DeliveryClock& clock, Outbox* notes)
    : clock_(clock), notes_(notes), status_{.queue = std::move(queue), .type = std::move(type)} {
  Kept kept{status_};
  if (notes_ != nullptr) decode(notes_->notes(status_.queue, kNote)[kNote], kept);
}

void DeliveryHealth::keep() {
  if (notes_ != nullptr) notes_->put_note(status_.queue, kNote, encode(Kept{status_}));
}

void DeliveryHealth::record(const Outcome& outcome, std::uint64_t alerts) {
  const std::lock_guard lock(mutex_);
  backoff_ = outcome.failed() ? std::clamp(backoff_ * 2, kFirstBackoff, kLongestBackoff) : 0ms;
  switch (outcome.result) {
    case Outcome::Result::delivered:
      if (!status_.problem.empty() && outcome.problem.empty())
        spdlog::info("sink {} is delivering again", status_.queue);
      status_.delivered += alerts;
      status_.last_delivery = clock_.wall();
      break;
    case Outcome::Result::failed:
      if (outcome.problem != status_.problem) {
        spdlog::warn("sink {}: {}; its alerts stay queued", status_.queue, outcome.problem);
      }
      ++status_.failures;
      retry_at_ = clock_.steady() + std::clamp(outcome.retry_after, backoff_, kLongestRetryAfter);
      break;
    case Outcome::Result::rejected:
      spdlog::error("sink {}: {}; it will not be sent again", status_.queue, outcome.problem);
      status_.rejected += alerts;
      break;
  }
  const bool changed = status_.problem != outcome.problem;
  status_.problem = outcome.problem;
  if (changed || (alerts > 0 && !outcome.failed())) keep();
}

void DeliveryHealth::note_test(const std::string& problem) {
  const std::lock_guard lock(mutex_);
  if (problem.empty()) status_.last_delivery = clock_.wall();
  // While deliveries fail, their own problem says more.
  if (backoff_ == 0ms) status_.problem = problem.empty() ? "" : "test-alert failed: " + problem;
  keep();
}

void DeliveryHealth::count_condensed(std::uint64_t alerts) {
  const std::lock_guard lock(mutex_);
  status_.condensed += alerts;
}

void DeliveryHealth::set_held(std::uint64_t entries) {
  const std::lock_guard lock(mutex_);
  status_.held = entries;
}

void DeliveryHealth::forget_problem() {
  const std::lock_guard lock(mutex_);
  status_.problem.clear();
  status_.held = 0;
  backoff_ = 0ms;
  retry_at_ = {};
  keep();
}

Instant DeliveryHealth::retry_at() const {
  const std::lock_guard lock(mutex_);
  return retry_at_;
}

DestinationStatus DeliveryHealth::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

}  // namespace oddline
