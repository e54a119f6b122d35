// Changes to a tree that need only its leaves' totals. The tree has no open node, and the rows are
// reordered.
#pragma once

#include <span>

#include "search/dp/row_costs.hpp"

namespace paritree {

bool is_monotone(const Dataset& dataset, const Subtree& tree);

// The tree with the cheapest classes in its leaves that leave it monotone. For a large tree under a
// monotone rule they are only cheap.
Solved label_leaves(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows);

// The cheapest tree of at most `most_leaves` that comes from turning subtrees into leaves.
Solved prune(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows,
             std::size_t most_leaves);

}  // namespace paritree
