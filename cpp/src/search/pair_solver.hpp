#pragma once

#include <memory>

#include "search/split_search.hpp"

namespace paritree {

// The children of a node of depth three. It keeps a histogram for each bucket of each column, and
// updates them as the node's split moves, so that a child of depth two seldom visits a point.
std::unique_ptr<ChildSolver> make_pair_solver(const View& view, const Pricing& pricing,
                                              Worker& worker);

// The most memory that such a solver's tables can take.
std::size_t pair_solver_bytes(const View& view, const Pricing& pricing);

}  // namespace paritree
