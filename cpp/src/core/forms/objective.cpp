#include "core/forms/objective.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/exact/fixed_point.hpp"
#include "core/require.hpp"

namespace paritree {
namespace {

std::int64_t total_of(std::span<const std::int64_t> values) {
  return std::accumulate(values.begin(), values.end(), std::int64_t{0});
}

Objective charge_errors(Cells& cells, const Rules& rules, const Weights& weights) {
  std::vector<double> class_weight = rules.class_weight;
  if (class_weight.empty()) class_weight.assign(cells.n_classes, 1);
  require(std::ssize(class_weight) == cells.n_classes, "There must be one weight for each class.");
  require(std::all_of(class_weight.begin(), class_weight.end(), [](double w) { return w >= 0; }),
          "Class weights must be 0 or more.");
  const double heaviest = *std::max_element(class_weight.begin(), class_weight.end());
  require(heaviest == 0 || rules.leaf_penalty <= 1000 * heaviest,
          "leaf_penalty is a share of the total weight, so 1 already outweighs every error. Use a "
          "smaller one.");

  std::vector<std::int64_t> totals(cells.n_classes, 0);
  for (int cell = 0; cell < cells.size(); ++cell)
    totals[cell % cells.n_classes] += cells.weights[cell];
  const FixedPoint fixed = round_costs(class_weight, totals, rules.leaf_penalty, total_of(totals));
  for (int cell = 0; cell < cells.size(); ++cell) {
    const int label = cell % cells.n_classes;
    for (int decision = 0; decision < cells.n_classes; ++decision)
      cells.cost(cell, decision) = decision == label ? 0 : fixed.values[label];
  }
  return {{fixed.values.begin(), fixed.values.end() - 1},
          fixed.values.back(),
          fixed.unit * weights.unit};
}

// Each decision gets a cell, in which a sample's amount is its regret: the cost over its cheapest.
Objective charge_samples(Cells& cells, const Rules& rules, const Weights& weights) {
  const std::size_t n_classes = cells.n_classes;
  require(rules.class_weight.empty(), "Give costs or class weights, not both.");
  require(rules.costs.size() == weights.size() * n_classes,
          "There must be a cost for each row and class.");
  std::vector<double> cheapest(weights.size());
  Sum offset, regret;
  for (std::size_t sample = 0; sample < weights.size(); ++sample) {
    const auto own = rules.costs.subspan(sample * n_classes, n_classes);
    for (const double cost : own) require(std::isfinite(cost), "Every cost must be finite.");
    const auto [low, high] = std::minmax_element(own.begin(), own.end());
    cheapest[sample] = *low;
    offset.add(weights[sample] * *low);
    regret.add(weights[sample] * (*high - *low));
  }
  const std::int64_t total = total_of(weights.whole);
  const double splits = 0x1p13 * rules.leaf_penalty * static_cast<double>(total) * weights.unit;
  require(std::abs(offset.value()) + regret.value() + splits < 1e290,
          "The costs are too large to add up.");

  const std::optional<std::int64_t> scale = decimal_scale(rules.costs);
  const double steps = scale ? static_cast<double>(*scale) : 0;
  const bool is_exact =
      scale && weights.is_exact && (regret.value() + splits) / weights.unit * steps <= 0x1p52;
  const double coarsest = std::max({regret.value() / 2e9, splits / 0x1p51, 1e-290});
  double unit = is_exact ? weights.unit / steps : std::pow(10.0, std::ceil(std::log10(coarsest)));
  std::vector<Partition> regrets(n_classes, {std::vector<std::int32_t>(weights.size(), 0), {}, {}});
  std::int64_t divisor = 0;
  for (std::size_t i = 0; i < rules.costs.size(); ++i) {
    const std::size_t sample = i / n_classes;
    const double cost = rules.costs[i], least = cheapest[sample];
    const std::int64_t amount =
        is_exact
            ? weights.whole[sample] * (std::llround(cost * steps) - std::llround(least * steps))
            : std::llround(weights[sample] * (cost - least) / unit);
    regrets[i % n_classes].amounts.push_back(amount);
    if (divisor != 1) divisor = std::gcd(divisor, amount);
  }
  divisor = std::max<std::int64_t>(divisor, 1);
  unit *= static_cast<double>(divisor);

  const std::int64_t worst[] = {std::llround(regret.value() / unit)};
  const FixedPoint fixed =
      round_costs(std::vector{1.0}, worst, rules.leaf_penalty * weights.unit / unit, total);
  for (int decision = 0; decision < cells.n_classes; ++decision) {
    for (std::int64_t& amount : regrets[decision].amounts) amount /= divisor;
    cells.cost(cells.add(1, std::move(regrets[decision])), decision) = fixed.values[0];
  }
  return {std::vector<Cost>(n_classes, 0), fixed.values[1], fixed.unit * unit, offset.value()};
}

}  // namespace

Objective write_objective(Cells& cells, const Rules& rules, const Weights& weights) {
  require(rules.leaf_penalty >= 0, "leaf_penalty must be 0 or more.");
  return (rules.costs.empty() ? charge_errors : charge_samples)(cells, rules, weights);
}

}  // namespace paritree
