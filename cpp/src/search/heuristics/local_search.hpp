#pragma once

#include "search/data/candidate.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// Changes one node at a time, each to its best split with the rest of the tree held fixed, until
// that no longer lowers `objective + penalty * total excess`. No leaf becomes too small.
Candidate local_search(const Dataset& dataset, const ConstraintBasis& basis, Candidate start,
                       int depth, double penalty, Worker& worker);

}  // namespace paritree
