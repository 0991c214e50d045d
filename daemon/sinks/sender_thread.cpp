#include "daemon/sinks/sender_thread.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>

namespace oddline {
namespace {

// A closed pipe or a file size limit is then an error of that one write.
void block_write_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

void SenderThread::start() {
  thread_ = std::jthread([this](const std::stop_token& cancel) { run(cancel); });
}

void SenderThread::wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_all();
}

void SenderThread::drain() {
  const std::lock_guard lock(mutex_);
  draining_ = true;
  woken_ = true;
  changed_.notify_all();
}

void SenderThread::cancel_at(Instant deadline) {
  {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [&] { return ended_; });
  }
  thread_.request_stop();
}

void SenderThread::join() {
  if (thread_.joinable()) thread_.join();
}

void SenderThread::run(const std::stop_token& cancel) {
  pthread_setname_np(pthread_self(), "oddline-sink");
  block_write_signals();
  std::unique_lock lock(mutex_);
  while (!cancel.stop_requested()) {
    woken_ = false;
    lock.unlock();
    const Instant next = step(cancel);
    lock.lock();
    const Instant now = std::chrono::steady_clock::now();
    if (woken_ || next <= now) continue;
    if (draining_) break;
    changed_.wait_until(lock, cancel, std::min(next, now + std::chrono::hours(24)), [&] { return woken_; });
  }
  ended_ = true;
  changed_.notify_all();
}

Instant SenderThread::step(const std::stop_token& cancel) {
  try {
    return sender_.step(cancel);
  } catch (const std::exception& error) {
    health_.record(Outcome::failure(std::string("cannot use the outbox: ") + error.what()));
    return health_.retry_at();
  }
}

}  // namespace oddline
