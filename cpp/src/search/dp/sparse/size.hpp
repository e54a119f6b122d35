#pragma once

#include <algorithm>

#include "search/dp/relaxed_cost.hpp"

namespace paritree::sparse {

// The depth and the number of splits of a subtree, or the most that it may have.
struct Size {
  static constexpr int kAny = 1 << 30;

  // The limit, with each number as low as the other makes it. Depths near kAnyDepth are none.
  static Size at_most(int depth, int splits = kAny) {
    if (depth > kAnyDepth / 2) depth = kAny;
    return {std::min(depth, splits), std::min(splits, full(depth))};
  }
  static int full(int depth) { return depth < 30 ? (1 << depth) - 1 : kAny; }

  bool fits(Size limit) const { return depth <= limit.depth && splits <= limit.splits; }
  bool operator==(const Size&) const = default;

  int depth = kAny;
  int splits = kAny;
};

// The cost of so many splits, or kNoRelaxedCost if that is less.
inline RelaxedCost cost_of_splits(int splits, RelaxedCost split_cost) {
  const bool huge = static_cast<double>(split_cost.units()) * splits >= 0x1p60;
  return huge ? kNoRelaxedCost : splits * split_cost;
}

// How far a bound on the trees within `proved` holds for those within `wanted`. A tree that breaks
// a limit has more splits than that limit, and costs at least as much as they do.
inline RelaxedCost reach(Size proved, Size wanted, RelaxedCost split_cost) {
  if (wanted.fits(proved)) return kNoRelaxedCost;
  return cost_of_splits(1 + (wanted.depth > proved.depth ? proved.depth : proved.splits),
                        split_cost);
}

// A subtree and its cost. One of a single split or none is left open.
struct Attained {
  RelaxedCost cost = kNoRelaxedCost;
  Size size;
  Subtree tree = {};
};

// What is known of a subproblem's optimum.
struct Known {
  bool is_exact() const { return best.cost <= floor; }

  RelaxedCost floor = 0;
  Attained best = {};
};

}  // namespace paritree::sparse
