#pragma once

#include <random>
#include <vector>

#include "search/data/region.hpp"
#include "search/dp/row_costs.hpp"

namespace paritree {

// In (0, 1]. The standard distributions differ between libraries, and a run must be repeatable.
inline double uniform(std::mt19937_64& random) {
  return static_cast<double>((random() >> 11) + 1) * 0x1p-53;
}

// Grows good trees under fixed multipliers, without proof. Effort 0 is CART with the best last
// split. From effort 1 the last two levels are exact, and the k-th most promising split above them
// is tried with 1/k of the effort. With enough effort, deeper subtrees are solved exactly too.
// Grown subtrees have no small leaf, and each is monotone in itself.
class Greedy {
 public:
  // With `random`, the order of promise is shaken.
  Greedy(const RowCosts& costs, Worker& worker, std::mt19937_64* random = nullptr);

  // The tree's last level may be open. Nothing is promised of a result at or above the cap.
  Solved grow(Region region, int depth, int effort, RelaxedCost cap = kNoRelaxedCost);
  Solved grow_from(const Region& region, int bin, int depth, int effort,
                   RelaxedCost cap = kNoRelaxedCost);

  // Grows each subtree of the last `levels` levels anew, and keeps the cheaper of old and new. When
  // the turn is over it returns what it has.
  Subtree regrow_bottom(const Subtree& tree, Region region, int depth, int levels, int effort);

  // Up to `count` bins: each column's purest split, the purest first.
  std::vector<int> rank_splits(const Region& region, int count);

 private:
  struct Scan {
    Solved shallow;  // the best leaf or, if no split is ranked, the best stump
    std::vector<int> ranked;
  };

  bool solves_exactly(const NodeData& node, int depth, int effort) const;
  bool close_within_space(Subtree& tree, const Region& region) const;
  bool allows_split(const Region& region, int bin) const;
  double lean(const std::int64_t* sums) const;
  Scan scan(const Region& region, int n_ranked);

  const RowCosts& costs_;
  const Dataset& dataset_;
  Worker& worker_;
  std::mt19937_64* random_;
};

}  // namespace paritree
