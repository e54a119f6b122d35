#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "search/runtime/control.hpp"
#include "simd/kernels.hpp"

namespace paritree {

// What all of a search's threads share.
struct Runtime {
  Control& control;
  simd::KernelTable kernels;
  int threads = 1;
  std::atomic<std::int64_t> subproblems = 0;
  // Every thread of a proof calls this now and then, so that the search for better trees can
  // borrow its time without the proof losing its place.
  std::function<void()> interlude = {};
  // Every worker calls this now and then, with the work that all have done. It may throw.
  std::function<void(std::int64_t)> watch = {};
  std::atomic<std::int64_t> work = 0;
  std::atomic<std::int64_t> interlude_microseconds = 0;  // over all threads
};

// One thread's handle on the runtime.
class Worker {
 public:
  explicit Worker(Runtime& runtime, std::function<void()> on_poll = {})
      : runtime_(runtime), on_poll_(std::move(on_poll)) {}
  Worker(const Worker&) = delete;
  ~Worker() { runtime_.subproblems += subproblems_; }

  Control& control() const { return runtime_.control; }
  const simd::KernelTable& kernels() const { return runtime_.kernels; }
  void count_subproblem() { ++subproblems_; }

  // Reports about `work` steps of an inner loop. Throws Stopped when the search must stop.
  void tick(std::size_t work) {
    if ((work_ += work) >= kWorkPerPoll) poll();
  }
  void poll();

 private:
  static constexpr std::size_t kWorkPerPoll = 200'000;

  Runtime& runtime_;
  std::function<void()> on_poll_;
  std::size_t work_ = 0;
  std::int64_t subproblems_ = 0;
};

// Runs `task` on the calling thread, and on the other threads too once it has lasted long enough
// to pay for starting them. The first exception ends all of them and is thrown again here.
void run_on_team(Runtime& runtime, const std::function<void(Worker&)>& task);

}  // namespace paritree
