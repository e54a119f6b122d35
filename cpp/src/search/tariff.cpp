#include "search/tariff.hpp"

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

// The objective is multiplied by `scale`, and the prices by nearly the same `factor`.
struct Rounding {
  Cost scale;
  double factor;
  double loss;  // how far the rounding can lower the bound
};

// The smaller the scale, the narrower the lanes that hold the sums. Among neighbouring scales
// some round every cell's price far better than others.
Rounding choose_rounding(const Dataset& dataset, const std::vector<double>& cell_prices,
                         Cost max_objective) {
  auto mass = static_cast<double>(dataset.total_cost());
  double anchor = 0;
  double anchor_mass = 0;
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    const double own =
        std::abs(cell_prices[cell]) * static_cast<double>(dataset.cells()[cell].weight);
    mass += own;
    if (own > anchor_mass)
      std::tie(anchor, anchor_mass) = std::pair(std::abs(cell_prices[cell]), own);
  }
  const double widest = std::max(1.0, 0x1p58 / (mass + static_cast<double>(max_objective) + 1));
  Rounding best{static_cast<Cost>(widest), std::floor(widest), std::numeric_limits<double>::max()};
  const double medium = std::min(widest, 0.9 * 0x1p31 / (mass + 1));
  if (medium < 64 || anchor == 0) return best;

  const Rounding wide = best;
  const auto row_cost = static_cast<double>(dataset.row_cost());
  const double least = std::clamp(static_cast<double>(dataset.n_rows()) / 16, 24.0, medium / 2);
  const int tries = std::max(8, 8192 / dataset.n_cells());
  for (double scale = std::ceil(least); scale < std::min(medium, least + tries); ++scale) {
    const double factor = std::max(1.0, std::round(scale * anchor)) / anchor;
    if (std::abs(factor - scale) > 0.04 * scale) continue;
    double loss = 0;
    for (int cell = 0; cell < dataset.n_cells(); ++cell) {
      const double price = factor * cell_prices[cell];
      loss +=
          std::abs(price - std::round(price)) * static_cast<double>(dataset.cells()[cell].weight);
    }
    if (loss / scale < best.loss) best = {static_cast<Cost>(scale), factor, loss / scale};
    if (best.loss < 0.05 * row_cost) return best;
  }
  const double bearable_rows = 0.5 + 1e-5 * static_cast<double>(dataset.n_rows());
  return best.loss < bearable_rows * row_cost ? best : wide;
}

}  // namespace

Tariff::Tariff(const Dataset& dataset, const Limits& limits, Prices prices, Cost max_objective)
    : dataset_(dataset),
      n_classes_(dataset.n_classes()),
      prices_(std::move(prices)),
      cell_prices_(dataset.n_cells(), 0) {
  if (std::any_of(prices_.begin(), prices_.end(), [](double price) { return price > 0; })) {
    round_prices(limits, max_objective);
  }
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    for (int decision = 0; decision < n_classes_; ++decision) {
      cell_costs_.push_back(scale_ * dataset.error_cost(cell, decision) +
                            (dataset.selects(decision) ? cell_prices_[cell] : 0));
    }
  }
}

void Tariff::round_prices(const Limits& limits, Cost max_objective) {
  std::vector<double> cell_prices(dataset_.n_cells(), 0);
  for (int index = 0; index < limits.n_constraints(); ++index) {
    const Constraint& constraint = limits.constraints()[index];
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      cell_prices[dataset_.cell_index(constraint.cells[term])] +=
          prices_[index] / limits.span(index) * static_cast<double>(constraint.coefficients[term]);
    }
  }
  const Rounding rounding = choose_rounding(dataset_, cell_prices, max_objective);
  scale_ = rounding.scale;
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    cell_prices_[cell] = std::llround(rounding.factor * cell_prices[cell]);
  }
  for (int index = 0; index < limits.n_constraints(); ++index) {
    if (prices_[index] <= 0) continue;
    multipliers_.emplace_back(
        index, to_fixed_point(rounding.factor * prices_[index] / limits.span(index)));
  }
}

// A tree within the limits meets any sum of the constraints with multipliers of 0 or more. Where
// a cell's rounded price is above that sum's, it pays the difference at most on the whole cell.
Cost Tariff::allowance(const Limits& limits) const {
  if (is_free()) return 0;
  BigInt total;
  std::vector<BigInt> surplus;
  for (const Cost price : cell_prices_) surplus.push_back(BigInt(price) << kFractionBits);
  for (const auto& [index, multiplier] : multipliers_) {
    const Constraint& constraint = limits.constraints()[index];
    total += multiplier * constraint.upper;
    for (std::size_t term = 0; term < constraint.cells.size(); ++term) {
      surplus[dataset_.cell_index(constraint.cells[term])] +=
          -multiplier * constraint.coefficients[term];
    }
  }
  BigInt most;  // what any tree at all can pay
  BigInt least;
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    const std::int64_t weight = dataset_.cells()[cell].weight;
    if (surplus[cell] > 0) total += surplus[cell] * weight;
    (cell_prices_[cell] > 0 ? most : least) += BigInt(cell_prices_[cell]) * weight;
  }
  const BigInt allowed = floor_div(total, BigInt(1) << kFractionBits);
  return std::clamp(allowed, least - (BigInt(1) << 59), most).to_int64();
}

Cost Tariff::priced_cost(Cost objective, std::span<const std::int64_t> selected) const {
  Cost cost = scale_ * objective;
  for (std::size_t cell = 0; cell < selected.size(); ++cell)
    cost += cell_prices_[cell] * selected[cell];
  return cost;
}

}  // namespace paritree
