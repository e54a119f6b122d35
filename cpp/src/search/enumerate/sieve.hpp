// A bound that keeps the rules on a tree's shape: monotone columns, the leaves' size and number,
// and column budgets. Those rules ask little of a subtree but its outline, and outlines are few. So
// both sides' outlines are listed and paired, on coarse thresholds and then on ever finer ones.
#pragma once

#include "search/enumerate/demand.hpp"

namespace paritree {

// What is left of the trees that start with a run of root splits. Costs are shifted.
struct Sieve {
  // Nothing is known yet, but the mass of all the rows.
  static Sieve over(RelaxedCost mass);
  // Whether to sift a run with this mass now. Otherwise it is better halved, or listed.
  bool can_refine(RelaxedCost mass, RelaxedCost budget) const;

  // The most mass between two thresholds that were taken as one. By default nothing is sifted.
  RelaxedCost doubt = RelaxedCost::of(-1);
  RelaxedCost grain = 0;  // the most that the next sieve allows for that, below the root
  RelaxedCost least = 0;
  std::array<OutlinesPtr, 2> sides{};  // each with its cheapest partner's cost; null if unknown
};

bool has_sieve(const Dataset& dataset, int depth);
// Whether the listing keeps them. If not, the search must branch on the columns.
bool keeps_column_budgets(const Dataset& dataset);

// Refines a sieve for the fork's splits, or some more. `mass` lies between the first and the last.
Sieve sift(Fork fork, const Sieve& coarse, RelaxedCost mass, const RowCosts& costs, Worker& worker);

}  // namespace paritree
