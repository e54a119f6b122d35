// Bounds from the best monotone decisions, which no tree need make.
#pragma once

#include "search/lagrangian/relaxation.hpp"

namespace paritree {

// The set of greatest total gain that holds the second of each pair if it holds the first.
std::vector<char> best_closure(std::vector<std::int64_t> gains,
                               const std::vector<std::pair<int, int>>& pairs);

// A lower bound on the objective of the feasible trees, without the cost of their splits. It is 0
// unless trees are monotone, pay for their splits, and could part nearly all of the rows.
Cost least_monotone_loss(const Dataset& dataset, const ConstraintBasis& basis, int depth,
                         Runtime& runtime);

}  // namespace paritree
