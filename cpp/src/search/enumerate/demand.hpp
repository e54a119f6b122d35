// What the rest of a tree leaves to one of its subtrees.
#pragma once

#include "search/enumerate/tree_list.hpp"

namespace paritree {

// The least relaxed cost of each side of a split.
using Floors = std::array<RelaxedCost, 2>;

struct Demand {
  // The most that such a subtree may cost. It is below any cost if the subtree is ruled out.
  RelaxedCost budget_for(ListedTree tree) const;
  bool affords(std::uint64_t more_columns) const;
  // One bit for each, or none if their budgets are left to others.
  std::uint64_t columns_of(ListedTree tree) const;
  // `beside` has the outlines that the subtree may take, each with the least cost of the rest.
  void restrict_to(OutlinesPtr beside, RelaxedCost whole_budget);

  const Dataset* dataset;
  int depth;
  int splits;
  RelaxedCost budget;
  bool counts_columns;
  std::uint64_t columns = 0;  // of the splits above
  // Those above that test sets of categories. The subtree need only be monotone within them.
  std::vector<Path::Test> sets{};
  OutlinesPtr outlines{};
  RelaxedCost whole = 0;
};

// A split at a node, and what it leaves to its two sides.
struct Fork {
  Fork(const Demand& demand, ListedNode root, Floors floors, RelaxedCost split_cost);

  bool is_hopeless() const { return floors[kLeft] + floors[kRight] > budget; }
  bool is_sifted() const { return demand.outlines || outlines[kLeft]; }
  Demand side(Side side, Worker& worker, int other_splits = 0) const;

  const Demand& demand;
  ListedNode root;
  Floors floors;
  RelaxedCost split_cost;
  RelaxedCost budget;  // for both sides together
  // At the tree's root, as for restrict_to(). The whole budget is without the side's shift.
  std::array<OutlinesPtr, 2> outlines{};
  Floors wholes{};

 private:
  std::vector<std::size_t> matches_;  // the demand's outlines that start with this split
};

}  // namespace paritree
