#pragma once

#include <vector>

#include "search/data/candidate.hpp"
#include "search/lagrangian/relaxation.hpp"

namespace paritree {

// What known trees say about multipliers. Each tree caps the lower bound that any multipliers can
// give, at its objective plus its relaxed excess. This only steers: no proof rests on its floating
// point.
class CuttingPlaneModel {
 public:
  CuttingPlaneModel(const std::vector<CandidatePtr>& trees, const ConstraintBasis& basis,
                    Cost total_cost);

  double value(const Multipliers& multipliers) const;
  // The multipliers with the highest value.
  Multipliers best() const;

 private:
  int n_constraints_;
  double unit_;                              // the total cost
  std::vector<int> active_;                  // the constraints worth a multiplier
  std::vector<double> objectives_;           // by tree, in units
  std::vector<std::vector<double>> excess_;  // by tree, then active constraint
};

// Steps towards the model's best multipliers, no further than it has earned trust.
class TrustRegion {
 public:
  TrustRegion(Multipliers start, Cost total_cost);

  const Multipliers& centre() const { return centre_; }
  Multipliers propose(const Multipliers& target);
  // `value` is the lower bound that the multipliers turned out to give.
  void report(const Multipliers& multipliers, double value);

 private:
  Multipliers centre_;
  double centre_value_;
  double radius_;
  bool clipped_ = false;
};

}  // namespace paritree
