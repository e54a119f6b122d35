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
  return {fixed.values.back(), fixed.unit * weights.unit};
}

// Two billion steps in all suit the search best. A few prohibitive costs would then round the
// others away, so if a tenth of the regrets would keep under ten steps, the grid is the finest.
double rounding_unit(std::vector<double> regrets, double total, double splits) {
  const auto unit_for = [&](double steps) {
    const double least = std::max({total / steps, splits / 0x1p51, 1e-290});
    return std::pow(10.0, std::ceil(std::log10(least)));
  };
  const double usual = unit_for(2e9);
  std::erase(regrets, 0.0);
  const auto coarse = std::count_if(regrets.begin(), regrets.end(),
                                    [&](double regret) { return regret < 10 * usual; });
  return 10 * coarse > std::ssize(regrets) ? unit_for(0x1p51) : usual;
}

// Each decision gets a cell, in which a sample's amount is its regret: the cost over its cheapest.
Objective charge_samples(Cells& cells, const Rules& rules, const Weights& weights) {
  const std::size_t n_classes = cells.n_classes;
  require(rules.class_weight.empty(), "Give costs or class weights, not both.");
  require(rules.costs.size() == weights.size() * n_classes,
          "There must be a cost for each row and class.");
  std::vector<double> cheapest(weights.size()), spans(weights.size());
  Sum offset, regret;
  for (std::size_t sample = 0; sample < weights.size(); ++sample) {
    const auto own = rules.costs.subspan(sample * n_classes, n_classes);
    for (const double cost : own) require(std::isfinite(cost), "Every cost must be finite.");
    const auto [low, high] = std::minmax_element(own.begin(), own.end());
    cheapest[sample] = *low;
    offset.add(weights[sample] * *low);
    regret.add(spans[sample] = weights[sample] * (*high - *low));
  }
  const std::int64_t total = total_of(weights.whole);
  const double splits = 0x1p13 * rules.leaf_penalty * static_cast<double>(total) * weights.unit;
  require(std::abs(offset.value()) + regret.value() + splits < 1e290,
          "The costs are too large to add up.");

  const std::optional<std::int64_t> scale = decimal_scale(rules.costs);
  const double steps = scale ? static_cast<double>(*scale) : 0;
  const bool is_exact =
      scale && weights.is_exact && (regret.value() + splits) / weights.unit * steps <= 0x1p52;
  double unit =
      is_exact ? weights.unit / steps : rounding_unit(std::move(spans), regret.value(), splits);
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
  return {fixed.values[1], fixed.unit * unit, offset.value()};
}

}  // namespace

Objective write_objective(Cells& cells, const Rules& rules, const Weights& weights) {
  require(rules.leaf_penalty >= 0, "leaf_penalty must be 0 or more.");
  return (rules.costs.empty() ? charge_errors : charge_samples)(cells, rules, weights);
}

}  // namespace paritree
