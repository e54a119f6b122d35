#include "search/runtime/worker.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace paritree {

class Team {
 public:
  Team(Runtime& runtime, const std::function<void(Worker&)>& task)
      : runtime_(runtime), task_(task), start_(runtime.control.seconds()) {
    runtime.team = this;
  }
  ~Team() { runtime_.team = nullptr; }

  void run() {
    work();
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

  void check_in() {
    if (failed_) throw Stopped{};
    if (std::this_thread::get_id() == leader_) recruit();
  }

 private:
  void work() {
    std::exception_ptr failure;
    try {
      Worker worker(runtime_);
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
    if (recruited_ || runtime_.control.seconds() < start_ + tuning::kSecondsAlone) return;
    recruited_ = true;
    try {
      while (std::ssize(threads_) + 1 < runtime_.threads) {
        threads_.emplace_back([this] { work(); });
      }
    } catch (const std::system_error&) {
      // The threads that did start share the work.
    }
  }

  Runtime& runtime_;
  const std::function<void(Worker&)>& task_;
  double start_;
  std::thread::id leader_ = std::this_thread::get_id();
  bool recruited_ = false;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable done_;
  std::size_t finished_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

void Worker::report() {
  runtime_.control.add_work(static_cast<Work>(std::exchange(work_, 0)));
  runtime_.subproblems += std::exchange(subproblems_, 0);
}

void Worker::poll() {
  report();
  Control& control = runtime_.control;
  control.poll();
  if (control.work() > runtime_.cutoff || (is_prompt_ && is_turn_over())) throw Stopped{Halt::turn};
  if (runtime_.team) runtime_.team->check_in();
}

void Worker::check_reach(std::size_t bytes) const {
  const auto earned = static_cast<std::uint64_t>(runtime_.control.work()) / tuning::kWorkPerSetByte;
  if (bytes > 2 * tuning::kMostBytesUnderDeadline + earned) throw Stopped{Halt::out_of_reach};
}

void run_on_team(Runtime& runtime, const std::function<void(Worker&)>& task) {
  Team(runtime, task).run();
}

}  // namespace paritree
