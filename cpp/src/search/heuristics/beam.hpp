#pragma once

#include <optional>
#include <vector>

#include "search/enumerate/pareto_set.hpp"
#include "search/lagrangian/relaxation.hpp"

namespace paritree {

// What each alternative at one place of a tree would add to the tree's value, laid out as in a
// Pareto set. They ascend in relaxed cost, and the first is to change nothing.
using Alternatives = std::vector<std::vector<Cost>>;

// Picks an alternative at each place, so that a tree of value `start` comes within the constraints
// with a low objective of at most `limit`. It is a beam search that keeps `width` partial choices.
std::optional<std::vector<std::size_t>> choose_within_constraints(
    const std::vector<Cost>& start, const std::vector<Alternatives>& places,
    const Relaxation& relaxation, const ConstraintBasis& basis, Cost limit, std::size_t width,
    Worker& worker);

}  // namespace paritree
