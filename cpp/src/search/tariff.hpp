#pragma once

#include <span>
#include <vector>

#include "search/dataset.hpp"
#include "search/limits.hpp"

namespace paritree {

// One for each constraint, in units of objective per unit of its excess.
using Prices = std::vector<double>;

// The problem with its constraints replaced by prices, in exact integers:
//
//   priced cost = scale * objective + sum(price of a cell * its selected weight)
//
// Rounding the prices is safe, since allowance() accounts for it exactly.
class Tariff {
 public:
  Tariff(const Dataset& dataset, const Limits& limits, Prices prices, Cost max_objective);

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

 protected:
  const Dataset& dataset_;
  int n_classes_;

 private:
  void round_prices(const Limits& limits, Cost max_objective);

  Prices prices_;
  Cost scale_ = 1;
  std::vector<std::pair<int, BigInt>> multipliers_;  // by constraint, in fixed point
  std::vector<Cost> cell_prices_;
  std::vector<Cost> cell_costs_;
};

}  // namespace paritree
