// The optimal tree under fixed prices, with no constraint. All costs here are shifted.
#pragma once

#include <memory>

#include "search/split_search.hpp"

namespace paritree {

// The best tree for a view. Its last level may be open.
Solved solve_priced(const View& view, int depth, Cost cap, const Pricing& pricing, Worker& worker);

// Bounds in which every split that costs less than `cap` is settled. The depth is 2 or more.
SplitBounds settle_splits(const View& view, int depth, Cost cap, const Pricing& pricing,
                          Worker& worker);

// Makes solvers for the children of one node of depth 2 or more. They understand each other's
// hints, since the kind is chosen once.
class ChildSolverFactory {
 public:
  ChildSolverFactory(const View& view, int depth, const Pricing& pricing, std::size_t bytes_free);
  std::unique_ptr<ChildSolver> make(Worker& worker) const;

 private:
  const View& view_;
  int depth_;
  const Pricing& pricing_;
  bool use_pairs_;
};

}  // namespace paritree
