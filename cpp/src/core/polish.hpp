#pragma once

#include "core/problem.hpp"
#include "core/tree.hpp"

namespace paritree {

// The same training decisions in their most readable form: no split whose removal would leave
// them unchanged, round thresholds, and the heavier branch for a gap that a node never saw.
// A monotone tree stays so, even if that keeps an idle split.
Tree polish(const Problem& problem, const Tree& tree);

// The number in [below, above) with the fewest significant digits, and nearest the middle.
double roundest_between(double below, double above);

}  // namespace paritree
