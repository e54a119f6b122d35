#include "search/runtime/worker.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace paritree {
namespace {

constexpr double kSecondsAlone = 0.002;

class Team {
 public:
  Team(Runtime& runtime, const std::function<void(Worker&)>& task)
      : runtime_(runtime), task_(task), start_(runtime.control.seconds()) {}

  void run() {
    work(true);
    std::unique_lock lock(mutex_);
    // The calling thread has to keep reporting while it waits.
    while (!done_.wait_for(lock, std::chrono::milliseconds(10),
                           [&] { return finished_ == threads_.size() + 1; })) {
      lock.unlock();
      runtime_.control.should_stop();
      lock.lock();
    }
    lock.unlock();
    for (std::thread& thread : threads_) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void work(bool leads) {
    std::exception_ptr failure;
    try {
      Worker worker(runtime_, [this, leads] {
        if (failed_) throw Stopped{};
        if (leads) recruit();
        if (runtime_.interlude) runtime_.interlude();
      });
      task_(worker);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    if (failure && !failed_.exchange(true)) failure_ = failure;
    ++finished_;
    done_.notify_all();
  }

  void recruit() {
    if (recruited_ || runtime_.control.seconds() < start_ + kSecondsAlone) return;
    recruited_ = true;
    try {
      while (std::ssize(threads_) + 1 < runtime_.threads) {
        threads_.emplace_back([this] { work(false); });
      }
    } catch (const std::system_error&) {
      // The threads that did start share the work.
    }
  }

  Runtime& runtime_;
  const std::function<void(Worker&)>& task_;
  double start_;
  bool recruited_ = false;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable done_;
  std::size_t finished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void Worker::poll() {
  const std::int64_t work = runtime_.work += static_cast<std::int64_t>(std::exchange(work_, 0));
  runtime_.subproblems += std::exchange(subproblems_, 0);
  runtime_.control.poll();
  if (runtime_.watch) runtime_.watch(work);
  if (on_poll_) on_poll_();
}

void run_on_team(Runtime& runtime, const std::function<void(Worker&)>& task) {
  Team(runtime, task).run();
}

}  // namespace paritree
