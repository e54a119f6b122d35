#pragma once

#include <span>

#include "search/path_cache.hpp"
#include "search/tariff.hpp"

namespace paritree {

// A tariff applied to each point, with the subproblems solved under it.
//
// The solvers work with shifted costs, in which each point's cheapest decision costs 0. A set's
// optimum then never falls when points are added, and rises by at most their mass.
class Pricing : public Tariff {
 public:
  Pricing(Tariff tariff, Worker& worker);

  // With two classes there is one plane: the second's cost minus the first's, and the base is the
  // first's shifted cost. With more, each plane is what its class saves on the dearest, the base.
  int n_planes() const { return n_classes_ == 2 ? 1 : n_classes_; }
  const Cost* weights(int point) const {  // the planes, then the base
    return &weights_[static_cast<std::size_t>(point) * (n_planes() + 1)];
  }
  // The best class and its shifted cost, given the summed planes and base of some points.
  Solved best_leaf(const Cost* sums) const;
  // The least that a point loses by any decision but its best.
  Cost regret(int point) const;

  std::span<const Cost> shifts() const { return shifts_; }
  std::span<const Cost> masses() const { return masses_; }  // a point's dearest shifted cost
  Cost total_shift() const { return total_shift_; }

  struct Known {
    Solved solved;
    bool exact = false;
  };
  PathCache<Known>& cache() const { return cache_; }

 private:
  Buffer<Cost> weights_;
  Buffer<Cost> shifts_;
  Buffer<Cost> masses_;
  Cost total_shift_ = 0;
  mutable PathCache<Known> cache_;
  Reservation memory_;
};

}  // namespace paritree
