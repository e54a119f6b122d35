#pragma once

#include "stream/control/controller.hpp"
#include "stream/learner.hpp"
#include "stream/tree/tree.hpp"

namespace paritree::stream {

// Version 1 saved only each group's counts, and worked its multiplier out from them. This starts
// the multipliers at that one, and the group model at what the leaves know, so that the bound stays
// in force.
void start_from_version_1(Controller& controller, const Tree& tree);

// Before version 3 the multipliers had no age. It is the number of decisions.
void count_age(Controller& controller, std::span<const Outcomes> outcomes);

}  // namespace paritree::stream
