// The optimal tree under fixed multipliers, with no constraint. All costs here are shifted.
#pragma once

#include <memory>

#include "search/dp/split_search.hpp"

namespace paritree {

// The best tree for a node. Its last level may be open.
Solved optimal_subtree(const NodeData& node, int depth, RelaxedCost cap, const RowCosts& costs,
                       Worker& worker);

// Bounds in which every split that costs less than `cap` is settled. The depth is 2 or more.
// `caps`, if given, are lower ones by bin.
SplitBounds settle_splits(const NodeData& node, int depth, RelaxedCost cap, const RowCosts& costs,
                          Worker& worker, std::span<const RelaxedCost> caps = {});

// Settles the splits that the goal wants, but for runs of thresholds whose rows have less mass than
// `grain`. Returns the node's optimum one level shallower.
RelaxedCost search_splits(const NodeData& node, int depth, Goal& goal, SplitBounds& bounds,
                          const RowCosts& costs, Worker& worker, RelaxedCost grain = 0);

// Makes solvers for the children of one node of depth 2 or more. They understand each other's
// hints, since the kind is chosen once.
class ChildSolverFactory {
 public:
  ChildSolverFactory(const NodeData& node, int depth, const RowCosts& costs,
                     const simd::KernelTable& kernels, std::size_t bytes_free);
  std::unique_ptr<ChildSolver> make(Worker& worker) const;

 private:
  const NodeData& node_;
  int depth_;
  const RowCosts& costs_;
  bool use_bitsets_;
};

}  // namespace paritree
