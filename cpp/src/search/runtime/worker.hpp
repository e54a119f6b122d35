#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "search/runtime/control.hpp"
#include "simd/kernels.hpp"

namespace paritree {

class Team;
class Watch;

// What all of a search's threads share.
struct Runtime {
  Control& control;
  simd::KernelTable kernels;
  int threads = 1;
  std::atomic<std::int64_t> subproblems = 0;
  const Watch* watch = nullptr;
  std::uint64_t seed = 0;  // of the heuristics, so that the shares of a proof try different trees
  Team* team = nullptr;    // while one is at work
  // Both are values of Control::work(). From the first a task should return where it loses nothing
  // by that, and at the second it is halted.
  Work turn_end = kEndlessWork;
  Work cutoff = kEndlessWork;

  bool is_turn_over() const { return control.work() >= turn_end; }
};

// One thread's handle on the runtime.
class Worker {
 public:
  explicit Worker(Runtime& runtime, bool is_prompt = false)
      : runtime_(runtime), is_prompt_(is_prompt) {}
  Worker(const Worker&) = delete;
  ~Worker() { report(); }

  // One that is halted as soon as the turn is over, for work that loses nothing by it.
  Worker prompt() const { return Worker(runtime_, true); }

  Control& control() const { return runtime_.control; }
  const simd::KernelTable& kernels() const { return runtime_.kernels; }
  const Watch* watch() const { return runtime_.watch; }
  bool is_turn_over() const { return runtime_.is_turn_over(); }
  void count_subproblem() { ++subproblems_; }

  // Reports about `work` steps of an inner loop. Throws Stopped when the task must stop.
  void tick(std::size_t work) {
    if ((work_ += work) >= tuning::kWorkPerPoll) poll();
  }
  void poll();
  // Adds what it has counted to the totals.
  void report();
  // Halts a task that asks for a set this large, until the search has done enough work to match it.
  void check_reach(std::size_t bytes) const;

 private:
  Runtime& runtime_;
  bool is_prompt_;
  std::size_t work_ = 0;
  std::int64_t subproblems_ = 0;
};

// Runs `task` on the calling thread, and on the other threads too once it has lasted long enough
// to pay for starting them. The first exception ends all of them and is thrown again here.
void run_on_team(Runtime& runtime, const std::function<void(Worker&)>& task);

}  // namespace paritree
