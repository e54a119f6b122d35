#pragma once

#include <span>
#include <vector>

#include "search/dataset.hpp"
#include "search/limits.hpp"
#include "search/path_cache.hpp"

namespace paritree {

// One for each constraint, in units of objective per unit of its excess.
using Prices = std::vector<double>;

// The problem with its constraints replaced by prices, in exact integers:
//
//   priced cost = scale * objective + sum(price of a cell * its selected weight)
//
// Rounding the prices is safe, since allowance() accounts for it exactly.
//
// The solvers work with shifted costs, in which each point's cheapest decision costs 0. A set's
// optimum then never falls when points are added, and rises by at most their mass.
class Pricing {
 public:
  Pricing(const Dataset& dataset, const Limits& limits, Prices prices, Cost max_objective,
          Worker& worker);

  const Dataset& dataset() const { return dataset_; }
  const Prices& prices() const { return prices_; }
  bool is_free() const { return multipliers_.empty(); }  // then the priced cost is the objective
  Cost scale() const { return scale_; }
  Cost split_cost() const { return scale_ * dataset_.problem().split_cost(); }

  // No tree within the limits pays more than this for what it selects.
  Cost allowance(const Limits& limits) const;
  Cost priced_cost(Cost objective, std::span<const std::int64_t> selected) const;
  // For one unit of a cell's weight, by decision.
  const Cost* cell_costs(int cell) const {
    return &cell_costs_[std::size_t{1} * cell * n_classes_];
  }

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

  const std::vector<Cost>& shifts() const { return shifts_; }
  const std::vector<Cost>& masses() const { return masses_; }  // a point's dearest shifted cost
  Cost total_shift() const { return total_shift_; }

  struct Known {
    Solved solved;
    bool exact = false;
  };
  PathCache<Known>& cache() const { return cache_; }

 private:
  void round_prices(const Limits& limits, Cost max_objective);
  void weigh_points(Worker& worker);

  const Dataset& dataset_;
  int n_classes_;
  Prices prices_;
  Cost scale_ = 1;
  std::vector<std::pair<int, BigInt>> multipliers_;  // by constraint, in fixed point
  std::vector<Cost> cell_prices_;
  std::vector<Cost> cell_costs_;
  std::vector<Cost> weights_;
  std::vector<Cost> shifts_;
  std::vector<Cost> masses_;
  Cost total_shift_ = 0;
  mutable PathCache<Known> cache_;
  Reservation memory_;
};

}  // namespace paritree
