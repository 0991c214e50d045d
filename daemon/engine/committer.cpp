#include "daemon/engine/committer.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "daemon/engine/clock.h"

namespace oddline {
namespace {

using namespace std::chrono_literals;

constexpr auto kRetryPeriod = 1s;
constexpr auto kRetentionPeriod = 1min;  // Incidents expire even while nothing is submitted.

bool queues_alerts(const Submission& submission) {
  return std::ranges::any_of(submission.changes.events,
                             [](const RoutedEvent& event) { return !event.queues.empty(); });
}

}  // namespace

Committer::Committer(Store& store, StoreLimits limits, std::function<void()> on_alerts)
    : store_(store),
      on_alerts_(std::move(on_alerts)),
      limits_(limits),
      status_{.incidents = store.incident_count()},
      thread_([this] { run(); }) {}

Committer::~Committer() { stop(); }

void Committer::observe(CommitObserver& observer) {
  {
    const std::lock_guard lock(mutex_);
    observer_ = &observer;
  }
  wake();
}

bool Committer::has_room() {
  if (failing_) return false;
  if (store_.has_room()) return true;
  wake();  // The attempt will fail, and say why.
  return false;
}

void Committer::submit(Submission submission) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(submission));
  }
  wake();
}

void Committer::wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_one();
}

void Committer::set_limits(StoreLimits limits) {
  const std::lock_guard lock(mutex_);
  limits_ = limits;
}

StorageStatus Committer::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

void Committer::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void Committer::run() {
  std::vector<Submission> batch;
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, failing_ ? kRetryPeriod : kRetentionPeriod,
                      [this] { return stopping_ || (woken_ && !failing_); });
    woken_ = false;
    last = stopping_;
    std::ranges::move(waiting_, std::back_inserter(batch));
    waiting_.clear();
    const StoreLimits limits = limits_;
    CommitObserver* observer = observer_;
    lock.unlock();

    if (observer != nullptr) observer->before_attempt(batch);
    const auto start = std::chrono::steady_clock::now();
    const std::string problem = attempt(batch, limits);
    const bool was_failing = failing_;
    record_outcome(problem, std::chrono::steady_clock::now() - start);
    if (observer != nullptr) observer->after_attempt(batch, problem);
    if (!failing_ && (was_failing || std::ranges::any_of(batch, queues_alerts))) on_alerts_();
    answer(batch);
  }
}

std::string Committer::attempt(const std::vector<Submission>& batch, const StoreLimits& limits) {
  std::vector<const Changes*> changes;
  changes.reserve(batch.size());
  for (const Submission& submission : batch) changes.push_back(&submission.changes);
  try {
    store_.commit(changes, limits, wall_time());
    const std::size_t incidents = store_.incident_count();
    const std::lock_guard lock(mutex_);
    status_.incidents = incidents;
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

void Committer::record_outcome(const std::string& problem, std::chrono::duration<double> took) {
  const bool failed = !problem.empty();
  {
    const std::lock_guard lock(mutex_);
    status_.problem = problem;
    ++(failed ? status_.failures : status_.commits);
    if (!failed) status_.commit_seconds += took.count();
    if (failing_.exchange(failed) == failed) return;  // Under the lock, so that the status agrees.
  }
  if (failed) {
    spdlog::error("cannot write the state: {}. Input is paused, and resumes once writing works again",
                  problem);
  } else {
    spdlog::info("the state can be written again; input resumes");
  }
}

void Committer::answer(std::vector<Submission>& batch) {
  for (Submission& submission : batch) {
    for (const StoredReply& reply : std::exchange(submission.replies, {})) reply(!failing_);
    submission.on_attempt(!failing_);
  }
  if (!failing_) batch.clear();
}

}  // namespace oddline
