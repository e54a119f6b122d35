#pragma once

#include <functional>

#include "search/split_search.hpp"

namespace paritree {

// Searches the root's splits under one pricing, on all threads. `goal` must be safe for that.
// `on_step` gets the number of intervals still to search after each step.
void search_root(const Pricing& pricing, int depth, const Masses& masses, SplitBounds& bounds,
                 Goal& goal, int probe, bool bound_by_whole, Runtime& runtime,
                 const std::function<void(std::size_t)>& on_step);

}  // namespace paritree
