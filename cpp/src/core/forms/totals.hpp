#pragma once

#include "core/forms/cells.hpp"
#include "core/forms/weights.hpp"
#include "core/rules.hpp"

namespace paritree {

// Writes the bounds as linear constraints, over new cells for the positive and negative terms.
// Throws std::invalid_argument for a value or bound that is not finite.
void bound_total(Cells& cells, const Total& total, const Weights& weights,
                 std::vector<Constraint>& constraints);

}  // namespace paritree
