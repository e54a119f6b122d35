#pragma once

#include <condition_variable>
#include <mutex>

#include "search/dp/recursion.hpp"
#include "search/proof/root/duals.hpp"
#include "search/runtime/pace.hpp"

namespace paritree {

// A goal that would also like some splits ruled out that it does not need to know.
class RootGoal : public Goal {
 public:
  // At or above the cap. A split that costs this much is never searched again, under any
  // multipliers.
  virtual RelaxedCost closing_cap(int bin) const = 0;
};

// Searches the root's splits under one dual point, on all threads. `goal` must be safe for that.
// Wide intervals are searched up to the closing cap, and narrow ones only up to the cap.
class RootSweep final : Goal {
 public:
  // With `by_whole` it first finds the optimum one level shallower, which bounds every split.
  RootSweep(DualPoint& dual, int depth, RootGoal& goal, int probe, bool by_whole, Runtime& runtime,
            Pace& pace);

  void run();  // for one turn
  bool is_finished() const { return entries_.empty() && n_taken_ == 0; }

 private:
  struct Entry {
    Interval interval;
    std::int64_t rank;   // the lowest goes first
    Reservation memory;  // of its hints
  };
  // A thread's solver outlasts the turn, since its tables follow the split.
  struct Seat {
    std::optional<Worker> worker;
    std::unique_ptr<ChildSolver> solver;
    int column = -1;
  };

  RelaxedCost cap(int bin) const override { return goal_.closing_cap(bin); }
  void found(int bin, RelaxedCost cost, Subtree left, Subtree right) override {
    goal_.found(bin, cost, std::move(left), std::move(right));
  }
  void raised(int first, int last) override { goal_.raised(first, last); }

  std::vector<Interval> first_intervals() const;
  SplitSearch* search_for(Interval& interval);
  std::int64_t rank(const Interval& interval) const;
  std::size_t put(std::vector<Interval> intervals, int finished_column);
  std::optional<Interval> take(Seat& seat);
  void work(Seat& seat);

  DualPoint& dual_;
  const NodeData& root_;
  int depth_;
  RootGoal& goal_;
  int probe_;
  bool by_whole_;
  Runtime& runtime_;
  Pace& pace_;
  SplitSearch needed_{root_, dual_.masses, dual_.relaxed.costs.split_cost(), dual_.bounds, goal_};
  SplitSearch closing_{root_, dual_.masses, dual_.relaxed.costs.split_cost(), dual_.bounds, *this};
  ChildSolverFactory factory_{root_, depth_, dual_.relaxed.costs, runtime_.kernels,
                              runtime_.control.bytes_free() / runtime_.threads};
  std::vector<Seat> seats_;
  bool is_filled_ = false;

  std::mutex mutex_;  // guards all below
  std::condition_variable changed_;
  std::vector<Entry> entries_;  // the intervals that no thread has taken
  std::vector<int> users_;      // by column
  std::size_t n_taken_ = 1;     // at first, all the intervals are with the leading thread
};

}  // namespace paritree
