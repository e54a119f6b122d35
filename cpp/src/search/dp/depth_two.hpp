#pragma once

#include <memory>
#include <span>

#include "search/dp/split_search.hpp"

namespace paritree {

// The children of a node of depth two, from one histogram that follows the split.
std::unique_ptr<ChildSolver> make_depth_two_solver(const NodeData& node, const RowCosts& costs,
                                                   Worker& worker);

// The best tree of depth 0 or 1 for some of the dataset's rows, with no open node. It does not
// check the clock, so it can finish a tree after a stop.
Solved best_shallow_tree(const RowCosts& costs, std::span<const std::int32_t> rows, int depth,
                         const TreeSpace& space = {});

// Fills a solver's open nodes with the best stumps for the rows, which it reorders.
Subtree complete_tree(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows);

}  // namespace paritree
