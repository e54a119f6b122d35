#pragma once

#include <optional>

#include "search/data/candidate.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// Changes one node at a time, each to its best split with the rest of the tree held fixed, where
// that lowers `objective + penalty * total excess`. The tree stays within its space. Returns
// nothing if no node changed.
std::optional<Candidate> improve_each_node(const Dataset& dataset, const ConstraintBasis& basis,
                                           const Candidate& start, int depth, double penalty,
                                           Worker& worker);

}  // namespace paritree
