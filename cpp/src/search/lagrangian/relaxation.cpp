#include "search/lagrangian/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace paritree {
namespace {

constexpr int kFractionBits = 100;  // of a multiplier

BigInt to_fixed_point(double value) {
  int exponent = 0;
  const double mantissa = std::frexp(value, &exponent);
  const int bits = std::clamp(exponent + kFractionBits, 0, 53);
  return BigInt(static_cast<std::int64_t>(std::ldexp(mantissa, bits)))
         << std::max(0, exponent + kFractionBits - bits);
}

// The objective is multiplied by `scale`, and the multipliers by nearly the same `factor`.
struct Rounding {
  Cost scale;
  double factor;
  double loss;  // how far the rounding can lower the bound
};

// The smaller the scale, the narrower the lanes that hold the sums. Among neighbouring scales
// some round every cell's multiplier far better than others.
Rounding choose_rounding(const Dataset& dataset, const std::vector<double>& cell_penalties,
                         Cost max_objective) {
  auto mass = static_cast<double>(dataset.total_cost());
  double anchor = 0;
  double anchor_mass = 0;
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    const double own =
        std::abs(cell_penalties[cell]) * static_cast<double>(dataset.cells()[cell].weight);
    mass += own;
    if (own > anchor_mass)
      std::tie(anchor, anchor_mass) = std::pair(std::abs(cell_penalties[cell]), own);
  }
  const double widest = std::max(1.0, 0x1p58 / (mass + static_cast<double>(max_objective) + 1));
  Rounding best{static_cast<Cost>(widest), std::floor(widest), std::numeric_limits<double>::max()};
  const double medium = std::min(widest, 0.9 * 0x1p31 / (mass + 1));
  // A cell of large amounts has a small penalty, which is exact at this factor.
  if (anchor > 0 && anchor * widest > 1024) best.factor = std::floor(widest * anchor) / anchor;
  if (medium < 64 || anchor == 0) return best;

  const Rounding wide = best;
  const auto sample_cost = static_cast<double>(dataset.sample_cost());
  const double least = std::clamp(static_cast<double>(dataset.n_samples()) / 16, 24.0, medium / 2);
  const int tries = std::max(8, 8192 / dataset.n_cells());
  for (double scale = std::ceil(least); scale < std::min(medium, least + tries); ++scale) {
    const double factor = std::max(1.0, std::round(scale * anchor)) / anchor;
    if (std::abs(factor - scale) > 0.04 * scale) continue;
    double loss = 0;
    for (int cell = 0; cell < dataset.n_cells(); ++cell) {
      const double penalty = factor * cell_penalties[cell];
      loss += std::abs(penalty - std::round(penalty)) *
              static_cast<double>(dataset.cells()[cell].weight);
    }
    if (loss / scale < best.loss) best = {static_cast<Cost>(scale), factor, loss / scale};
    if (best.loss < 0.05 * sample_cost) return best;
  }
  const double bearable_samples = 0.5 + 1e-5 * static_cast<double>(dataset.n_samples());
  return best.loss < bearable_samples * sample_cost ? best : wide;
}

}  // namespace

Relaxation::Relaxation(const Dataset& dataset, const ConstraintBasis& basis,
                       Multipliers multipliers, Cost max_objective)
    : dataset_(dataset),
      n_classes_(dataset.n_classes()),
      multipliers_(std::move(multipliers)),
      cell_penalties_(dataset.n_cells(), 0) {
  if (std::any_of(multipliers_.begin(), multipliers_.end(),
                  [](double penalty) { return penalty > 0; })) {
    round_penalties(basis, max_objective);
  }
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    for (int decision = 0; decision < n_classes_; ++decision) {
      cell_costs_.push_back(scaled(dataset.error_cost(cell, decision)) +
                            RelaxedCost::of(dataset.selects(decision) ? cell_penalties_[cell] : 0));
    }
  }
}

void Relaxation::round_penalties(const ConstraintBasis& basis, Cost max_objective) {
  std::vector<double> cell_penalties(dataset_.n_cells(), 0);
  for (int index = 0; index < basis.n_constraints(); ++index) {
    const Constraint& constraint = basis.constraints()[index];
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      cell_penalties[constraint.cells[term]] += multipliers_[index] / basis.span(index) *
                                                static_cast<double>(constraint.coefficients[term]);
    }
  }
  const Rounding rounding = choose_rounding(dataset_, cell_penalties, max_objective);
  scale_ = rounding.scale;
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    cell_penalties_[cell] = std::llround(rounding.factor * cell_penalties[cell]);
  }
  for (int index = 0; index < basis.n_constraints(); ++index) {
    if (multipliers_[index] <= 0) continue;
    exact_multipliers_.emplace_back(
        index, to_fixed_point(rounding.factor * multipliers_[index] / basis.span(index)));
  }
}

// A tree within the constraints meets any sum of the constraints with multipliers of 0 or more.
// Where a cell's rounded multiplier is above that sum's, it pays the difference at most on the
// whole cell.
RelaxedCost Relaxation::allowance(const ConstraintBasis& basis) const {
  if (is_free()) return 0;
  BigInt total;
  std::vector<BigInt> surplus;
  for (const Cost penalty : cell_penalties_) surplus.push_back(BigInt(penalty) << kFractionBits);
  for (const auto& [index, multiplier] : exact_multipliers_) {
    const Constraint& constraint = basis.constraints()[index];
    total += multiplier * constraint.upper;
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      surplus[constraint.cells[term]] += -multiplier * constraint.coefficients[term];
    }
  }
  BigInt most;  // what any tree at all can pay
  BigInt least;
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    const std::int64_t weight = dataset_.cells()[cell].weight;
    if (surplus[cell] > 0) total += surplus[cell] * weight;
    (cell_penalties_[cell] > 0 ? most : least) += BigInt(cell_penalties_[cell]) * weight;
  }
  const BigInt allowed = floor_div(total, BigInt(1) << kFractionBits);
  return RelaxedCost::of(std::clamp(allowed, least - (BigInt(1) << 59), most).to_int64());
}

RelaxedCost Relaxation::relaxed_cost(Cost objective, std::span<const std::int64_t> selected) const {
  Cost cost = scale_ * objective;
  for (std::size_t cell = 0; cell < selected.size(); ++cell)
    cost += cell_penalties_[cell] * selected[cell];
  return RelaxedCost::of(cost);
}

}  // namespace paritree
