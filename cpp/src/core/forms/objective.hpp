#pragma once

#include "core/forms/cells.hpp"
#include "core/forms/weights.hpp"
#include "core/rules.hpp"

namespace paritree {

// In the caller's terms, a tree's objective is `offset + unit * (cells' costs + splits' costs)`.
struct Objective {
  Cost split_cost = 0;
  double unit = 1;
  double offset = 0;

  double value(Cost units) const { return offset + unit * static_cast<double>(units); }
};

// Gives the cells their costs, while they are only those of the first partition. Throws
// std::invalid_argument, naming the cause.
Objective write_objective(Cells& cells, const Rules& rules, const Weights& weights);

}  // namespace paritree
