#pragma once

#include <optional>

#include "search/dp/split_search.hpp"
#include "search/proof/pace.hpp"

namespace paritree {

// A goal that would also like some splits ruled out that it does not need to know.
class RootGoal : public Goal {
 public:
  // At or above the cap. A split that costs this much is never searched again, under any
  // multipliers.
  virtual RelaxedCost closing_cap(int bin) const = 0;
};

// Searches the root's splits under one relaxation, on all threads. `goal` must be safe for that.
// If `whole` is given, it receives the optimum one level shallower, which bounds every split.
void search_root(const RowCosts& costs, int depth, const Masses& masses, SplitBounds& bounds,
                 RootGoal& goal, int probe, std::optional<RelaxedCost>* whole, Runtime& runtime,
                 Pace& pace);

}  // namespace paritree
