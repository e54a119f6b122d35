#pragma once

#include <atomic>

#include "search/runtime/control.hpp"

namespace paritree {

// How much work a job of many steps still needs, to judge by those that are done.
class Pace {
 public:
  // `doubt` multiplies the forecast until a step has ended.
  void start(std::size_t steps, double doubt = 1) {
    started_at_ = total_;
    doubt_ = doubt;
    done_ = 0;
    left_ = steps;
  }
  // Any thread may call these two.
  void expect(std::size_t steps_left) { left_ = steps_left; }
  void step(std::size_t steps_left) {
    ++done_;
    left_ = steps_left;
  }
  void charge(Work work, std::int64_t subproblems) {
    total_ += work;
    subproblems_ += subproblems;
  }

  // Both count all the jobs.
  Work total() const { return total_; }
  std::int64_t subproblems() const { return subproblems_; }
  double forecast() const {
    constexpr Work kLeastStep = 1'000'000;
    const auto spent = static_cast<double>(total_ - started_at_ + kLeastStep);
    return spent * static_cast<double>(left_) * (done_ ? 1 / static_cast<double>(done_) : doubt_);
  }

 private:
  Work total_ = 0;
  std::int64_t subproblems_ = 0;
  Work started_at_ = 0;
  double doubt_ = 1;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> left_ = 0;
};

}  // namespace paritree
