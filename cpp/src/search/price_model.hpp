#pragma once

#include <vector>

#include "search/incumbent.hpp"
#include "search/pricing.hpp"

namespace paritree {

// What known trees say about prices. Each tree caps the lower bound that any prices can give, at
// its objective plus its priced excess. This only steers: no proof rests on its floating point.
class PriceModel {
 public:
  PriceModel(const std::vector<CandidatePtr>& trees, const Limits& limits, Cost total_cost);

  double value(const Prices& prices) const;
  // The prices with the highest value.
  Prices best() const;

 private:
  int n_constraints_;
  double unit_;                              // the total cost
  std::vector<int> active_;                  // the constraints worth a price
  std::vector<double> objectives_;           // by tree, in units
  std::vector<std::vector<double>> excess_;  // by tree, then active constraint
};

// Steps towards the model's best prices, no further than it has earned trust.
class PriceWalk {
 public:
  PriceWalk(Prices start, Cost total_cost);

  const Prices& centre() const { return centre_; }
  Prices propose(const Prices& target);
  // `value` is the lower bound that the prices turned out to give.
  void report(const Prices& prices, double value);

 private:
  Prices centre_;
  double centre_value_;
  double radius_;
  bool clipped_ = false;
};

}  // namespace paritree
