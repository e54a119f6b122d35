#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "search/dp/row_costs.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// One for each constraint, in units of objective per unit of its excess.
using Multipliers = std::vector<double>;

inline double sum(const Multipliers& multipliers) {
  return std::accumulate(multipliers.begin(), multipliers.end(), 0.0);
}

// The problem with its constraints replaced by multipliers, in exact integers:
//
//   relaxed cost = scale * objective + sum(multiplier of a cell * its selected weight)
//
// Rounding the multipliers is safe, since allowance() accounts for it exactly.
class Relaxation {
 public:
  Relaxation(const Dataset& dataset, const ConstraintBasis& basis, Multipliers multipliers,
             Cost max_objective);

  const Dataset& dataset() const { return dataset_; }
  const Multipliers& multipliers() const { return multipliers_; }
  bool is_free() const {
    return exact_multipliers_.empty();
  }  // then the relaxed cost is the objective
  Cost scale() const { return scale_; }
  RelaxedCost scaled(Cost objective) const { return RelaxedCost::of(scale_ * objective); }
  RelaxedCost split_cost() const {
    const int cell = dataset_.split_cell();
    return scaled(dataset_.problem().split_cost()) +
           RelaxedCost::of(cell < 0 ? 0 : cell_penalties_[cell]);
  }

  // No tree within the constraints pays more than this for what it selects.
  RelaxedCost allowance(const ConstraintBasis& basis) const;
  RelaxedCost relaxed_cost(Cost objective, std::span<const std::int64_t> selected) const;
  // For one unit of a cell's weight, by decision.
  const RelaxedCost* cell_costs(int cell) const {
    return &cell_costs_[std::size_t{1} * cell * n_classes_];
  }

  RowCosts row_costs(Worker& worker) const { return {dataset_, cell_costs_, split_cost(), worker}; }

 private:
  void round_penalties(const ConstraintBasis& basis, Cost max_objective);

  const Dataset& dataset_;
  int n_classes_;
  Multipliers multipliers_;
  Cost scale_ = 1;
  std::vector<std::pair<int, BigInt>> exact_multipliers_;  // by constraint, in fixed point
  std::vector<Cost> cell_penalties_;
  std::vector<RelaxedCost> cell_costs_;
};

// A relaxation with its cost for each row, ready for the dynamic program.
struct RelaxedProblem : Relaxation {
  RelaxedProblem(Relaxation relaxation, Worker& worker)
      : Relaxation(std::move(relaxation)), costs(row_costs(worker)) {}

  RowCosts costs;
};

}  // namespace paritree
