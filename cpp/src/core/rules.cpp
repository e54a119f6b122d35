#include "core/rules.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

namespace paritree {
namespace {

// The cells that one rate is taken over.
struct Population {
  std::vector<int> cells;
  std::int64_t weight = 0;
};

// One population per group: their rates are compared with each other.
using Comparison = std::vector<Population>;

enum class Labels { all, positive, negative };

Comparison compare_over(const Cells& cells, Labels labels) {
  Comparison comparison;
  for (int group = 0; group < cells.n_groups; ++group) {
    Population population;
    std::int64_t group_weight = 0;
    for (int label = 0; label < cells.n_classes; ++label) {
      const int cell = group * cells.n_classes + label;
      const Labels kind = cells.is_positive[label] ? Labels::positive : Labels::negative;
      group_weight += cells.weights[cell];
      if (cells.weights[cell] == 0 || (labels != Labels::all && labels != kind)) continue;
      population.cells.push_back(cell);
      population.weight += cells.weights[cell];
    }
    if (group_weight == 0) continue;
    if (population.weight == 0) {
      throw std::invalid_argument("Group " + std::to_string(group) + " has no " +
                                  (labels == Labels::positive ? "positive" : "negative") +
                                  " label, so its rate is undefined. Merge it with another group, "
                                  "or use demographic parity.");
    }
    comparison.push_back(std::move(population));
  }
  if (comparison.size() < 2) {
    throw std::invalid_argument("A fairness bound needs at least two groups to compare.");
  }
  return comparison;
}

std::vector<Comparison> comparisons(const Cells& cells, Fairness fairness) {
  switch (fairness) {
    case Fairness::demographic_parity:
      return {compare_over(cells, Labels::all)};
    case Fairness::equal_opportunity:
      return {compare_over(cells, Labels::positive)};
    case Fairness::predictive_equality:
      return {compare_over(cells, Labels::negative)};
    case Fairness::equalized_odds:
      return {compare_over(cells, Labels::positive), compare_over(cells, Labels::negative)};
  }
  throw std::invalid_argument("Unknown fairness rule.");
}

Fraction read_bound(double value, const std::string& name) {
  if (!(value >= 0 && value <= 1)) throw std::invalid_argument(name + " must be from 0 to 1.");
  return nearest_fraction(value);
}

void add_term(Constraint& constraint, const Population& population, std::int64_t coefficient) {
  for (const int cell : population.cells) {
    constraint.cells.push_back(cell);
    constraint.coefficients.push_back(coefficient);
  }
}

// plus * selected(high) - minus * selected(low) <= upper, in lowest terms.
Constraint difference(Rule rule, const Population& high, std::int64_t plus, const Population& low,
                      std::int64_t minus, const BigInt& upper) {
  const std::int64_t divisor = std::gcd(plus, minus);
  Constraint constraint{rule, {}, {}, floor_div(upper, divisor)};
  add_term(constraint, high, plus / divisor);
  add_term(constraint, low, -minus / divisor);
  return constraint;
}

template <class Visit>
void for_each_pair(const Comparison& comparison, Visit visit) {
  for (const Population& high : comparison) {
    for (const Population& low : comparison) {
      if (&high != &low) visit(high, low);
    }
  }
}

std::vector<Constraint> bound_disparity(const Cells& cells, Fairness fairness,
                                        const Fraction& bound, bool strict) {
  std::vector<Constraint> constraints;
  for (const Comparison& comparison : comparisons(cells, fairness)) {
    for_each_pair(comparison, [&](const Population& high, const Population& low) {
      const BigInt scaled = bound.numerator * high.weight * low.weight - (strict ? 1 : 0);
      constraints.push_back(difference(Rule::max_disparity, high, low.weight, low, high.weight,
                                       floor_div(scaled, bound.denominator)));
    });
  }
  return constraints;
}

void bound_ratio(const Comparison& comparison, const Fraction& ratio,
                 std::vector<Constraint>& constraints) {
  if (ratio.numerator != 0) {
    for_each_pair(comparison, [&](const Population& high, const Population& low) {
      constraints.push_back(difference(Rule::min_ratio, high,
                                       ratio.numerator.to_int64() * low.weight, low,
                                       ratio.denominator.to_int64() * high.weight, 0));
    });
  }
  // The ratio is undefined unless somebody is selected.
  Constraint somebody{Rule::min_ratio, {}, {}, -1};
  for (const Population& population : comparison) add_term(somebody, population, -1);
  constraints.push_back(std::move(somebody));
}

void bound_selection_rate(const Cells& cells, std::pair<double, double> range,
                          std::vector<Constraint>& constraints) {
  const Fraction low = read_bound(range.first, "selection_rate");
  const Fraction high = read_bound(range.second, "selection_rate");
  if (high < low) throw std::invalid_argument("selection_rate must be (low, high), in that order.");
  Population everyone;
  for (int cell = 0; cell < cells.size(); ++cell) {
    if (cells.weights[cell] > 0) everyone.cells.push_back(cell);
    everyone.weight += cells.weights[cell];
  }
  for (const auto& [sign, rate] : {std::pair{-1, low}, std::pair{1, high}}) {
    const BigInt upper = floor_div(rate.numerator * everyone.weight * sign, rate.denominator);
    constraints.push_back({Rule::selection_rate, {}, {}, upper});
    add_term(constraints.back(), everyone, sign);
  }
}

}  // namespace

Fairness parse_fairness(std::string_view name) {
  if (name == "demographic_parity") return Fairness::demographic_parity;
  if (name == "equal_opportunity") return Fairness::equal_opportunity;
  if (name == "predictive_equality") return Fairness::predictive_equality;
  if (name == "equalized_odds") return Fairness::equalized_odds;
  throw std::invalid_argument("Unknown fairness rule '" + std::string(name) + "'.");
}

std::vector<Constraint> make_constraints(const Cells& cells, const Rules& rules) {
  std::vector<Constraint> constraints;
  if (rules.max_disparity) {
    const Fraction bound = read_bound(*rules.max_disparity, "max_disparity");
    constraints = bound_disparity(cells, rules.fairness, bound, false);
  }
  if (rules.min_ratio) {
    const Fraction ratio = read_bound(*rules.min_ratio, "min_ratio");
    for (const Comparison& comparison : comparisons(cells, rules.fairness)) {
      bound_ratio(comparison, ratio, constraints);
    }
  }
  if (rules.selection_rate) bound_selection_rate(cells, *rules.selection_rate, constraints);
  return constraints;
}

std::vector<Constraint> disparity_below(const Cells& cells, Fairness fairness,
                                        const Fraction& bound) {
  return bound_disparity(cells, fairness, bound, true);
}

Fraction disparity(const Cells& cells, Fairness fairness, std::span<const std::int64_t> selected) {
  Fraction widest;
  for (const Comparison& comparison : comparisons(cells, fairness)) {
    std::vector<Fraction> rates;
    for (const Population& population : comparison) {
      std::int64_t weight = 0;
      for (const int cell : population.cells) weight += selected[cell];
      rates.push_back({weight, population.weight});
    }
    const auto [low, high] = std::minmax_element(rates.begin(), rates.end());
    const Fraction gap{high->numerator * low->denominator - low->numerator * high->denominator,
                       high->denominator * low->denominator};
    widest = std::max(widest, gap);
  }
  return widest;
}

}  // namespace paritree
