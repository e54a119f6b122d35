#pragma once

#include <optional>

#include "search/dp/split_search.hpp"
#include "search/proof/pace.hpp"

namespace paritree {

// Searches the root's splits under one relaxation, on all threads. `goal` must be safe for that.
// If `whole` is given, it receives the optimum one level shallower, which bounds every split.
void search_root(const RowCosts& costs, int depth, const Masses& masses, SplitBounds& bounds,
                 Goal& goal, int probe, std::optional<RelaxedCost>* whole, Runtime& runtime,
                 Pace& pace);

}  // namespace paritree
