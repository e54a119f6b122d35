#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "search/dp/sparse/node.hpp"
#include "search/dp/sparse/set_cache.hpp"
#include "search/dp/split_search.hpp"

namespace paritree::sparse {

// What all the solvers under one set of costs share.
struct Shared {
  Shared(const RowCosts& costs, Worker& worker)
      : table(costs, worker), cache(worker.control(), table.n_words(), costs.split_cost()) {}

  PackedRows table;
  SetCache cache;
};

// Calls `visit({left, right})` for limits on the two sides that together allow each tree within
// `limit` that costs less than `cap`.
template <class Visit>
void for_each_division(Size limit, RelaxedCost cap, RelaxedCost split_cost, Visit visit) {
  const Size side = Size::at_most(limit.depth - 1);
  if (limit.splits == Size::full(limit.depth) ||
      cost_of_splits(limit.splits + 1, split_cost) >= cap) {
    return visit(std::array{side, side});
  }
  const int below = limit.splits - 1;
  // Even divisions are the quickest, and find good trees for the others to beat.
  for (int more = (below + 1) / 2; more <= std::min(below, side.splits); ++more) {
    const Size large = Size::at_most(side.depth, more);
    const Size small = Size::at_most(side.depth, below - more);
    visit(std::array{small, large});
    if (small != large) visit(std::array{large, small});
  }
}

// Branch and bound below one node, on one thread.
class Solver {
 public:
  Solver(const NodeData& data, const RowCosts& costs, Worker& worker);

  // The optimum within the limit if that is below the cap, or else a floor of at least the cap.
  Known solve(Size limit, RelaxedCost cap);
  // Settles each split that the goal wants. `whole` is a floor for all the rows within `limit`.
  void settle(std::array<Size, 2> sides, RelaxedCost whole, Size limit, Goal& goal,
              SplitBounds& bounds);

  // Makes this one of several solvers of one problem, which help each other through the cache.
  // Each takes the upper splits in another order, and throws Overtaken once `done` is set.
  void race(int seat, const std::atomic<bool>& done) { seat_ = seat, done_ = &done; }
  struct Overtaken {};

 private:
  class Cheapest;
  class Wanted;
  struct Pending {
    Run run;
    float purity;
  };
  struct Level {
    Node node;
    std::vector<Pending> pending;
    std::vector<char> is_outdone;  // by split
  };

  Level& level(std::size_t index);
  Known solve_part(int index, Part part, Size limit, RelaxedCost floor, RelaxedCost cap);
  void glance(const Node& parent, Part part, Size limit, Known& known);
  void expand(int index, Size limit, RelaxedCost cap, Known& known);
  template <class Aim>
  void search(int index, Aim& aim);
  template <class Aim>
  void visit(int index, Run run, int split, Aim& aim);
  int middle_of(const Node& node, Run run) const;

  const NodeData& root_;
  RelaxedCost split_cost_;
  Worker& worker_;
  Shared& shared_;
  std::vector<std::unique_ptr<Level>> levels_;
  std::vector<int> bins_;  // of the top node's splits
  int seat_ = 0;
  const std::atomic<bool>* done_ = nullptr;
};

}  // namespace paritree::sparse
