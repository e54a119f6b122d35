#pragma once

#include <span>

#include "search/dp/row_costs.hpp"

namespace paritree {

// The best tree of depth 0 or 1 for some of the dataset's rows, with no open node; of equals, the
// first. It does not check the clock, so it can finish a tree after a stop.
Solved best_shallow_tree(const RowCosts& costs, std::span<const std::int32_t> rows, int depth,
                         const TreeSpace& space = {});

// Fills a solver's open nodes with the best stumps for the rows, which it reorders.
Subtree complete_tree(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows);

}  // namespace paritree
