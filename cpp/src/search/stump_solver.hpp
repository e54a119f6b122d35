#pragma once

#include <memory>
#include <span>

#include "search/split_search.hpp"

namespace paritree {

// The children of a node of depth two, from one histogram that follows the split.
std::unique_ptr<ChildSolver> make_stump_solver(const View& view, const Pricing& pricing,
                                               Worker& worker);

// The best tree of depth 0 or 1 for some of the dataset's points, with no open node. It does not
// check the clock, so it can finish a tree after a stop.
Solved best_shallow_tree(const Pricing& pricing, std::span<const std::int32_t> points, int depth,
                         std::int64_t min_leaf_rows = 1);

// Fills a solver's open nodes with the best stumps for the points, which it reorders.
Subtree close_tree(const Pricing& pricing, const Subtree& tree, std::span<std::int32_t> points);

}  // namespace paritree
