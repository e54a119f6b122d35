#include "search/dp/sparse/sparse.hpp"

#include <cmath>

#include "search/dp/sparse/solver.hpp"

namespace paritree::sparse {
namespace {

Solved answer(const Known& known) {
  return {known.floor, known.is_exact() ? known.best.tree : Subtree{}};
}

}  // namespace

bool is_quicker(Size limit, RelaxedCost cap, RelaxedCost split_cost) {
  const int levels = limit.depth - tuning::kLeastSparseDepth;
  if (levels < 0) return false;
  if (limit.depth > kMaxDepth) return true;
  if (limit.splits < limit.depth + levels) return true;
  const double splits = tuning::kSparseSplits * std::pow(tuning::kSparseSplitsPerLevel, levels);
  return split_cost > 0 &&
         static_cast<double>(cap.units()) < splits * static_cast<double>(split_cost.units());
}

Solved optimal_subtree(const NodeData& node, Size limit, RelaxedCost cap, const RowCosts& costs,
                       Worker& worker) {
  return answer(Solver(node, costs, worker).solve(limit, cap));
}

Solved optimal_tree(Size limit, RelaxedCost cap, const RowCosts& costs, Runtime& runtime) {
  Solved solved;
  std::atomic<int> seats = 0;
  std::atomic<bool> done = false;
  run_on_team(runtime, [&](Worker& worker) {
    Solver solver(costs.dataset().root(), costs, worker);
    solver.race(seats++, done);
    try {
      const Known known = solver.solve(limit, cap);
      if (!done.exchange(true)) solved = answer(known);
    } catch (const Solver::Overtaken&) {
      // Another thread has the answer.
    }
  });
  return solved;
}

void search_splits(const NodeData& node, int depth, RelaxedCost whole, Goal& goal,
                   SplitBounds& bounds, const RowCosts& costs, Worker& worker) {
  const Size side = Size::at_most(depth - 1);
  Solver(node, costs, worker).settle({side, side}, whole, Size::at_most(depth), goal, bounds);
}

}  // namespace paritree::sparse
