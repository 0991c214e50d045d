#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "pipeline/time.h"

namespace oddline {

using Task = std::function<void()>;

// Runs tasks one at a time, in the order posted. Thread-safe.
class TaskQueue {
 public:
  virtual ~TaskQueue() = default;
  virtual void post(Task task) = 0;
  virtual void post_after(Duration delay, Task task) = 0;
};

// Threads that serve any number of task queues in turn, so that busy streams spread over the cores.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t threads);  // 0: as many as there are cores, within reason.
  ~WorkerPool();

  // It must not be used once the pool is destroyed.
  std::shared_ptr<TaskQueue> make_queue();

  // Waits for the tasks that are running. No other will start.
  void stop();

 private:
  struct Threads;
  std::unique_ptr<Threads> threads_;
};

}  // namespace oddline
