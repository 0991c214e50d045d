#include "daemon/engine/worker_pool.h"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <thread>

namespace oddline {
namespace {

namespace asio = boost::asio;

class Strand : public TaskQueue {
 public:
  explicit Strand(asio::thread_pool& pool) : strand_(pool.get_executor()) {}

  void post(Task task) override { asio::post(strand_, std::move(task)); }

  void post_after(Duration delay, Task task) override {
    auto timer = std::make_shared<asio::steady_timer>(strand_, delay);
    timer->async_wait([timer, task = std::move(task)](boost::system::error_code) { task(); });
  }

 private:
  asio::strand<asio::thread_pool::executor_type> strand_;
};

}  // namespace

struct WorkerPool::Threads : asio::thread_pool {
  using thread_pool::thread_pool;
};

WorkerPool::WorkerPool(std::size_t threads)
    : threads_(std::make_unique<Threads>(
          threads != 0 ? threads : std::clamp(std::thread::hardware_concurrency(), 2U, 16U))) {}

WorkerPool::~WorkerPool() = default;

std::shared_ptr<TaskQueue> WorkerPool::make_queue() { return std::make_shared<Strand>(*threads_); }

void WorkerPool::stop() {
  threads_->stop();
  threads_->join();
}

}  // namespace oddline
