#pragma once

#include <random>
#include <vector>

#include "search/dp/row_costs.hpp"

namespace paritree {

// Grows good trees under fixed multipliers, without proof. Effort 0 is CART with the best last
// split. From effort 1 the last two levels are exact, and the k-th most promising split above them
// is tried with 1/k of the effort. With enough effort, deeper subtrees are solved exactly too.
class Greedy {
 public:
  // With `random`, the order of promise is shaken.
  Greedy(const RowCosts& costs, Worker& worker, std::mt19937_64* random = nullptr);

  // The tree's last level may be open. Nothing is promised of a result at or above the cap.
  Solved grow(const NodeData& node, int depth, int effort, RelaxedCost cap = kNoRelaxedCost);
  Solved grow_from(const NodeData& node, int bin, int depth, int effort, RelaxedCost cap);

  // Up to `count` bins: first each column's purest split, then the purest in each of its ranges.
  std::vector<int> rank_splits(const NodeData& node, int count);

 private:
  bool solves_exactly(int depth, int effort) const;

  const RowCosts& costs_;
  const Dataset& dataset_;

  Worker& worker_;
  std::mt19937_64* random_;
  std::vector<double> savings_;  // by cell and class, over the cell's dearest class
};

}  // namespace paritree
