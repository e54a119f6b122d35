#pragma once

#include <atomic>

#include "search/runtime/worker.hpp"

namespace paritree {

// How fast the proof's work in hand is going. Any thread may use it.
class Pace {
 public:
  explicit Pace(const Runtime& runtime) : runtime_(runtime) {}

  void start(std::size_t steps) {
    started_ = own_seconds();
    done_ = 0;
    left_ = steps;
  }
  void step(std::size_t steps_left) {
    ++done_;
    left_ = steps_left;
  }
  // The first steps also pay for setting up, so a short while says nothing.
  bool misses_deadline() const {
    const double spent = own_seconds() - started_;
    const double left = runtime_.control.seconds_left();
    return spent > tuning::kLeastPaceShare * left &&
           spent * static_cast<double>(left_) >
               tuning::kPaceMargin * left * static_cast<double>(done_ + 1);
  }

 private:
  // The time so far, less what the interludes took of it.
  double own_seconds() const {
    return runtime_.control.seconds() -
           1e-6 * static_cast<double>(runtime_.interlude_microseconds) / runtime_.threads;
  }

  const Runtime& runtime_;
  std::atomic<double> started_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> left_ = 0;
};

}  // namespace paritree
