#include "core/forms/totals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/exact/fixed_point.hpp"

namespace paritree {
namespace {

// sum(weight * (value - centre)) over the selected, against a limit.
struct WeightedSum {
  const Total& total;
  const Weights& weights;
  double centre;
  double limit;

  double weight(std::size_t sample) const {
    return total.weighted ? weights[sample] : weights[sample] > 0;
  }
  double term(std::size_t sample) const { return weight(sample) * (total.values[sample] - centre); }
};

// Cell 0 holds the positive terms, and cell 1 the negative ones.
struct Written {
  Partition partition;
  Fraction limit;
  std::optional<double> unrounded_limit{};
};

std::optional<Written> write_exactly(const WeightedSum& sum) {
  const Weights& weights = sum.weights;
  const std::optional<std::int64_t> scale = decimal_scale(sum.total.values);
  const std::optional<Fraction> centre = as_fraction(sum.centre);
  const std::optional<Fraction> unit = as_fraction(sum.total.weighted ? weights.unit : 1);
  if (!scale || !centre || !unit || (sum.total.weighted && !weights.is_exact)) return std::nullopt;

  // Whole numbers below 2^53 are exact as doubles, and so is this arithmetic on them.
  const double steps = static_cast<double>(*scale), denominator = centre->denominator.to_double();
  const double offset = centre->numerator.to_double() * steps;
  Written written;
  double size = 0;
  std::int64_t divisor = 0;
  for (std::size_t sample = 0; sample < weights.size(); ++sample) {
    const double value = std::nearbyint(sum.total.values[sample] * steps) * denominator;
    const double weight =
        sum.total.weighted ? static_cast<double>(weights.whole[sample]) : sum.weight(sample);
    if ((size += weight * (std::abs(value) + std::abs(offset))) >= 0x1p53) return std::nullopt;
    written.partition.cells.push_back(value < offset);
    written.partition.amounts.push_back(std::llround(weight * std::abs(value - offset)));
    if (divisor != 1) divisor = std::gcd(divisor, written.partition.amounts.back());
  }
  divisor = std::max<std::int64_t>(divisor, 1);
  for (std::int64_t& amount : written.partition.amounts) amount /= divisor;
  // Here every sum is whole, so any limit between the same two whole numbers serves.
  const double limit = sum.limit * steps * unit->denominator.to_double();
  if (!(std::abs(limit) < 0x1p61)) return std::nullopt;
  written.limit = {is_nearly(limit, std::nearbyint(limit))
                       ? 2 * std::llround(limit)
                       : 2 * std::llround(std::floor(limit)) + 1,
                   unit->numerator * divisor * 2};
  return written;
}

Written write_rounded(const WeightedSum& sum) {
  Sum size;
  for (std::size_t sample = 0; sample < sum.weights.size(); ++sample)
    size.add(std::abs(sum.term(sample)));
  if (!std::isfinite(size.value())) throw std::invalid_argument("A total is too large to add up.");
  // Some sums reach any limit within this, and none one beyond it.
  const double reach = size.value() > 0 ? size.value() : sum.limit != 0 ? std::abs(sum.limit) : 1;
  std::vector<std::int32_t> cells;
  std::vector<double> amounts;
  for (std::size_t sample = 0; sample < sum.weights.size(); ++sample) {
    cells.push_back(sum.term(sample) < 0);
    amounts.push_back(std::abs(sum.term(sample)) / reach * kRoundedTotal);
  }
  const double limit = std::clamp(sum.limit / reach, -2.0, 2.0) * kRoundedTotal;
  return {round_amounts(std::move(cells), std::move(amounts)), {std::llround(limit), 1}, limit};
}

}  // namespace

// A mean is within a bound when the sum of the differences from it is on the right side of 0.
void bound_total(Cells& cells, const Total& total, const Weights& weights,
                 std::vector<Constraint>& constraints) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (total.values.size() != weights.size() ||
      !std::all_of(total.values.begin(), total.values.end(), is_finite) ||
      !is_finite(total.at_most.value_or(0)) || !is_finite(total.at_least.value_or(0))) {
    throw std::invalid_argument("A total needs one finite value for each row, and finite bounds.");
  }
  int first = -1;
  for (const auto& [sign, bound] : {std::pair{-1, total.at_least}, std::pair{1, total.at_most}}) {
    if (!bound) continue;
    const WeightedSum sum{total, weights, total.mean ? *bound : 0, total.mean ? 0 : *bound};
    std::optional<Written> written = write_exactly(sum);
    if (!written) written = write_rounded(sum);
    // The two bounds of a sum share their cells, so that they are one dimension of the search.
    const Partition& last = cells.partitions.back();
    if (first < 0 || total.mean || last.amounts != written->partition.amounts ||
        last.unrounded != written->partition.unrounded) {
      first = cells.add(2, std::move(written->partition));
    }
    const BigInt upper = floor_div(written->limit.numerator * sign, written->limit.denominator);
    const BigInt beyond_any_sum = BigInt(1) << 54;
    Constraint constraint{
        {first, first + 1}, {sign, -sign}, std::clamp(upper, -beyond_any_sum, beyond_any_sum)};
    if (const auto limit = written->unrounded_limit)
      constraint.allow_for_rounding(cells, *limit * sign);
    constraints.push_back(std::move(constraint));
  }
}

}  // namespace paritree
