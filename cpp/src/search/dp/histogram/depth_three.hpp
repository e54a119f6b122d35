#pragma once

#include <memory>

#include "search/dp/split_search.hpp"

namespace paritree {

// The children of a node of depth three. It keeps a histogram for each bucket of each column, and
// updates them as the node's split moves, so that a child of depth two seldom visits a row.
std::unique_ptr<ChildSolver> make_depth_three_solver(const NodeData& node, const RowCosts& costs,
                                                     Worker& worker);

}  // namespace paritree
