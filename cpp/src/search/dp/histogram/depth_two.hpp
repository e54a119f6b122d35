#pragma once

#include <memory>

#include "search/dp/split_search.hpp"
#include "search/dp/stump.hpp"

namespace paritree {

// The children of a node of depth two, from one histogram that follows the split.
std::unique_ptr<ChildSolver> make_depth_two_solver(const NodeData& node, const RowCosts& costs,
                                                   Worker& worker);

}  // namespace paritree
