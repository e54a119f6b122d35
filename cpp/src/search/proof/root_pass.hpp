#pragma once

#include <functional>
#include <optional>

#include "search/dp/split_search.hpp"

namespace paritree {

// Searches the root's splits under one relaxation, on all threads. `goal` must be safe for that.
// `on_step` gets a guess of the steps left after each step.
// If `whole` is given, it receives the optimum one level shallower, which bounds every split.
void search_root(const RowCosts& costs, int depth, const Masses& masses, SplitBounds& bounds,
                 Goal& goal, int probe, std::optional<Cost>* whole, Runtime& runtime,
                 const std::function<void(std::size_t)>& on_step);

}  // namespace paritree
