#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "search/runtime/control.hpp"
#include "simd/kernels.hpp"

namespace paritree {

class Team;
class Watch;

// What a team's threads do now and then, without their task losing its place.
class Interlude {
 public:
  virtual ~Interlude() = default;
  virtual void take_turn() = 0;
};

// What all of a search's threads share.
struct Runtime {
  Control& control;
  simd::KernelTable kernels;
  int threads = 1;
  std::atomic<std::int64_t> subproblems = 0;
  Interlude* interlude = nullptr;
  const Watch* watch = nullptr;
  std::uint64_t seed = 0;  // of the heuristics, so that the shares of a proof try different trees
  std::atomic<std::int64_t> work_limit = INT64_MAX;
  std::atomic<std::int64_t> work = 0;
  std::atomic<std::int64_t> interlude_microseconds = 0;  // over all threads
};

// One thread's handle on the runtime.
class Worker {
 public:
  explicit Worker(Runtime& runtime, double deadline = INFINITY, Team* team = nullptr)
      : runtime_(runtime), deadline_(deadline), team_(team) {}
  Worker(const Worker&) = delete;
  ~Worker() {
    runtime_.subproblems += subproblems_;
    runtime_.control.add_work(static_cast<Work>(work_));
  }

  Control& control() const { return runtime_.control; }
  const simd::KernelTable& kernels() const { return runtime_.kernels; }
  const Watch* watch() const { return runtime_.watch; }
  void count_subproblem() { ++subproblems_; }

  // Reports about `work` steps of an inner loop. Throws Stopped when the search must stop.
  void tick(std::size_t work) {
    if ((work_ += work) >= tuning::kWorkPerPoll) poll();
  }
  void poll();

 private:
  Runtime& runtime_;
  double deadline_;
  Team* team_;
  std::size_t work_ = 0;
  std::int64_t subproblems_ = 0;
};

// Runs `task` on the calling thread, and on the other threads too once it has lasted long enough
// to pay for starting them. The first exception ends all of them and is thrown again here.
void run_on_team(Runtime& runtime, const std::function<void(Worker&)>& task);

}  // namespace paritree
