// The optimal tree under fixed costs, where it is the cost or the number of splits that keeps a
// tree small, more than its depth. The work follows the splits that a cap can pay for.
#pragma once

#include "search/dp/sparse/size.hpp"
#include "search/dp/split_search.hpp"

namespace paritree::sparse {

// Whether this search is likely to be quicker than the one that goes by depth.
bool is_quicker(Size limit, RelaxedCost cap, RelaxedCost split_cost);

// The best tree for a node. Its last level may be open.
Solved optimal_subtree(const NodeData& node, Size limit, RelaxedCost cap, const RowCosts& costs,
                       Worker& worker);
// The same for the root, on all threads.
Solved optimal_tree(Size limit, RelaxedCost cap, const RowCosts& costs, Runtime& runtime);

// Settles each of the node's splits that the goal wants. `whole` is a lower bound for the node.
void search_splits(const NodeData& node, int depth, RelaxedCost whole, Goal& goal,
                   SplitBounds& bounds, const RowCosts& costs, Worker& worker);

}  // namespace paritree::sparse
