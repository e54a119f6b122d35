#include "core/forms/parity.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "core/require.hpp"

namespace paritree {
namespace {

// The cells that one rate is taken over.
struct Population {
  int group;
  std::vector<int> cells;
  std::int64_t weight = 0;
  bool is_rounded = false;
  std::vector<int> signs{};  // by cell
};

// One population per group: their rates are compared with each other.
using Comparison = std::vector<Population>;

enum class Labels { all, positive, negative };

// A group with no weight at all is left out.
Comparison compare_over(const Cells& cells, const Grouping& grouping, Labels labels) {
  Comparison comparison;
  for (int group = 0; group < grouping.n_groups; ++group) {
    Population population{group, {}, 0, grouping.is_rounded};
    std::int64_t group_weight = 0;
    const int n_cells = cells.n_classes * (1 + grouping.is_signed);
    for (int own = 0; own < n_cells; ++own) {
      const int cell = grouping.first_cell + group * n_cells + own, label = own % cells.n_classes;
      const Labels kind = cells.is_positive[label] ? Labels::positive : Labels::negative;
      group_weight += cells.weights[cell];
      if (cells.weights[cell] == 0 || (labels != Labels::all && labels != kind)) continue;
      population.cells.push_back(cell);
      population.signs.push_back(own == label ? 1 : -1);
      population.weight =
          grouping.is_rounded ? kRoundedTotal : population.weight + cells.weights[cell];
    }
    if (group_weight > 0) comparison.push_back(std::move(population));
  }
  return comparison;
}

std::vector<Labels> compared_labels(Fairness fairness) {
  if (fairness == Fairness::demographic_parity) return {Labels::all};
  if (fairness == Fairness::equalized_odds) return {Labels::positive, Labels::negative};
  return {fairness == Fairness::equal_opportunity ? Labels::positive : Labels::negative};
}

std::vector<Comparison> comparisons(const Cells& cells, const Grouping& grouping) {
  std::vector<Comparison> all;
  for (const Labels labels : compared_labels(grouping.fairness)) {
    for (const Population& population : all.emplace_back(compare_over(cells, grouping, labels))) {
      if (population.weight > 0) continue;
      throw std::invalid_argument("Group " + std::to_string(population.group) + " has no " +
                                  (labels == Labels::positive ? "positive" : "negative") +
                                  " label, so its rate is undefined. Merge it with another group, "
                                  "or use demographic parity.");
    }
  }
  if (all[0].size() < 2)
    throw std::invalid_argument("A fairness bound needs at least two groups to compare.");
  return all;
}

Fraction read_bound(const Share& share, const std::string& name) {
  const Fraction* exact = std::get_if<Fraction>(&share);
  const double value = exact ? exact->to_double() : std::get<double>(share);
  if (!(value >= 0 && value <= 1)) throw std::invalid_argument(name + " must be from 0 to 1.");
  return exact ? *exact : nearest_fraction(value);
}

void add_term(Constraint& constraint, const Population& population, std::int64_t coefficient) {
  constraint.cells.insert(constraint.cells.end(), population.cells.begin(), population.cells.end());
  for (const int sign : population.signs) constraint.coefficients.push_back(sign * coefficient);
}

// plus * selected(high) - minus * selected(low) <= upper, in lowest terms.
Constraint difference(const Cells& cells, const Population& high, std::int64_t plus,
                      const Population& low, std::int64_t minus, const Fraction& upper) {
  const std::int64_t divisor = std::gcd(plus, minus);
  const Fraction limit{upper.numerator, upper.denominator * divisor};
  Constraint constraint{{}, {}, floor_div(limit.numerator, limit.denominator)};
  add_term(constraint, high, plus / divisor);
  add_term(constraint, low, -minus / divisor);
  if (high.is_rounded) constraint.allow_for_rounding(cells, limit.to_double());
  return constraint;
}

// With a reference, only its rate has to stay near the others'.
template <class Visit>
void for_each_pair(const Comparison& comparison, int reference, Visit visit) {
  for (const Population& high : comparison) {
    for (const Population& low : comparison) {
      if (&high != &low && (reference < 0 || high.group == reference)) visit(high, low);
    }
  }
}

void bound_disparity(const Cells& cells, const Comparison& comparison, int reference,
                     const Fraction& bound, bool strict, std::vector<Constraint>& constraints) {
  for_each_pair(comparison, reference, [&](const Population& high, const Population& low) {
    const BigInt scaled = bound.numerator * high.weight * low.weight - (strict ? 1 : 0);
    constraints.push_back(
        difference(cells, high, low.weight, low, high.weight, {scaled, bound.denominator}));
  });
}

void bound_ratio(const Cells& cells, const Comparison& comparison, int reference,
                 const Fraction& ratio, std::vector<Constraint>& constraints) {
  if (ratio.numerator != 0) {
    for_each_pair(comparison, reference, [&](const Population& high, const Population& low) {
      constraints.push_back(difference(cells, high, ratio.numerator.to_int64() * low.weight, low,
                                       ratio.denominator.to_int64() * high.weight, {}));
    });
  }
  // The ratio is undefined unless its denominator is above 0.
  Constraint somebody{{}, {}, -1};
  for (const Population& population : comparison) {
    if (reference < 0 || population.group == reference) add_term(somebody, population, -1);
  }
  constraints.push_back(std::move(somebody));
}

Grouping add_estimated(Cells& cells, const Parity& parity, std::span<const std::int32_t> labels) {
  require(parity.shares.size() == labels.size() * parity.n_groups,
          "There must be one share for each row and group.");
  const Grouping grouping{cells.size(), parity.n_groups, parity.fairness, true, true};
  for (int group = 0; group < parity.n_groups; ++group) {
    std::vector<std::int32_t> own;
    std::vector<double> amounts;
    Sum size;
    for (std::size_t sample = 0; sample < labels.size(); ++sample) {
      const double share = parity.shares[sample * parity.n_groups + group];
      own.push_back(labels[sample] + (share < 0 ? cells.n_classes : 0));
      amounts.push_back(std::abs(share) * kRoundedTotal);
      size.add(amounts.back());
    }
    require(size.value() < 0x1p53, "A group's rate is too uncertain to be estimated.");
    cells.add(2 * cells.n_classes, round_amounts(std::move(own), std::move(amounts)));
  }
  return grouping;
}

}  // namespace

Fairness parse_fairness(std::string_view name) {
  if (name == "demographic_parity") return Fairness::demographic_parity;
  if (name == "equal_opportunity") return Fairness::equal_opportunity;
  if (name == "predictive_equality") return Fairness::predictive_equality;
  if (name == "equalized_odds") return Fairness::equalized_odds;
  throw std::invalid_argument("Unknown fairness rule '" + std::string(name) + "'.");
}

Grouping add_grouping(Cells& cells, const Parity& parity, std::span<const std::int32_t> labels,
                      const Weights& weights) {
  if (!parity.shares.empty()) return add_estimated(cells, parity, labels);
  const int n_cells = parity.n_groups * cells.n_classes;
  std::vector<std::int32_t> own(labels.begin(), labels.end());
  for (std::size_t sample = 0; sample < parity.groups.size(); ++sample) {
    const int group = parity.groups[sample];
    own[sample] = group < 0 ? -1 : group * cells.n_classes + labels[sample];
  }
  Grouping grouping{cells.size(), parity.n_groups, parity.fairness, !weights.is_exact};
  if (weights.is_exact) {
    cells.add(n_cells, {std::move(own), {weights.whole.begin(), weights.whole.end()}, {}});
    return grouping;
  }
  const auto rate_of = [&](std::size_t sample) {
    const bool by_label = parity.fairness != Fairness::demographic_parity;
    return own[sample] / cells.n_classes * 2 + (by_label && cells.is_positive[labels[sample]]);
  };
  std::vector<Sum> totals(2 * parity.n_groups);
  for (std::size_t sample = 0; sample < own.size(); ++sample) {
    if (own[sample] >= 0) totals[rate_of(sample)].add(weights[sample]);
  }
  std::vector<double> amounts(own.size(), 0);
  for (std::size_t sample = 0; sample < own.size(); ++sample) {
    if (own[sample] < 0 || weights[sample] == 0) continue;
    amounts[sample] = weights[sample] / totals[rate_of(sample)].value() * kRoundedTotal;
  }
  cells.add(n_cells, round_amounts(std::move(own), std::move(amounts)));
  return grouping;
}

void bound_parity(const Cells& cells, const Grouping& grouping, const Parity& parity,
                  std::vector<Constraint>& constraints) {
  if (!parity.max_disparity && !parity.min_ratio) return;
  const std::vector<Comparison> all = comparisons(cells, grouping);
  const auto is_reference = [&](const Population& one) { return one.group == parity.reference; };
  if (parity.reference != -1 && std::none_of(all[0].begin(), all[0].end(), is_reference)) {
    throw std::invalid_argument("The reference group has no rows. Name one that has, or -1.");
  }
  if (parity.max_disparity) {
    const Fraction bound = read_bound(*parity.max_disparity, "max_disparity");
    for (const Comparison& one : all)
      bound_disparity(cells, one, parity.reference, bound, false, constraints);
  }
  if (parity.min_ratio) {
    const Fraction ratio = read_bound(*parity.min_ratio, "min_ratio");
    for (const Comparison& one : all) bound_ratio(cells, one, parity.reference, ratio, constraints);
  }
}

void bound_selection_rate(const Cells& cells, const Grouping& grouping,
                          std::pair<double, double> range, std::vector<Constraint>& constraints) {
  const Fraction low = read_bound(range.first, "selection_rate");
  const Fraction high = read_bound(range.second, "selection_rate");
  if (high < low) throw std::invalid_argument("selection_rate must be (low, high), in that order.");
  const Comparison groups = compare_over(cells, grouping, Labels::all);
  std::int64_t weight = 0;
  for (const Population& group : groups) weight += group.weight;
  for (const auto& [sign, rate] : {std::pair{-1, low}, std::pair{1, high}}) {
    const Fraction limit{rate.numerator * weight * sign, rate.denominator};
    Constraint constraint{{}, {}, floor_div(limit.numerator, limit.denominator)};
    for (const Population& group : groups) add_term(constraint, group, sign);
    if (grouping.is_rounded) constraint.allow_for_rounding(cells, limit.to_double());
    constraints.push_back(std::move(constraint));
  }
}

std::vector<Constraint> disparity_below(const Cells& cells, const Grouping& grouping,
                                        const Fraction& bound) {
  std::vector<Constraint> constraints;
  for (const Comparison& one : comparisons(cells, grouping))
    bound_disparity(cells, one, -1, bound, true, constraints);
  for (Constraint& constraint : constraints)
    constraint.upper += std::exchange(constraint.slack, 0) * -3;
  return constraints;
}

std::optional<Gaps> gaps(const Cells& cells, const Grouping& grouping,
                         std::span<const std::int64_t> selected) {
  Gaps widest{{}, Fraction{1, 1}};
  for (const Labels labels : compared_labels(grouping.fairness)) {
    std::vector<Fraction> rates;
    for (const Population& population : compare_over(cells, grouping, labels)) {
      if (population.weight == 0) return std::nullopt;
      std::int64_t weight = 0;
      for (const int cell : population.cells) weight += selected[cell];
      rates.push_back({weight, population.weight});
    }
    if (rates.size() < 2) return std::nullopt;
    const auto [low, high] = std::minmax_element(rates.begin(), rates.end());
    const Fraction ratio{low->numerator * high->denominator, high->numerator * low->denominator};
    widest.disparity = std::max(widest.disparity, Fraction{ratio.denominator - ratio.numerator,
                                                           high->denominator * low->denominator});
    if (ratio.denominator == 0) widest.ratio.reset();
    if (widest.ratio) widest.ratio = std::min(*widest.ratio, ratio);
  }
  return widest;
}

}  // namespace paritree
