#include "core/exact/fixed_point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>

#include "core/exact/fraction.hpp"

namespace paritree {
namespace {

constexpr double kMaxObjective = 0x1p52;

FixedPoint in_lowest_terms(FixedPoint fixed) {
  std::int64_t divisor = 0;
  for (const std::int64_t value : fixed.values) {
    divisor = std::gcd(divisor, value);
    if (divisor == 1) break;
  }
  if (divisor > 1) {
    for (std::int64_t& value : fixed.values) value /= divisor;
    fixed.unit *= static_cast<double>(divisor);
  }
  return fixed;
}

FixedPoint on_grid(std::span<const double> values, double steps_per_one) {
  FixedPoint fixed{{}, 1 / steps_per_one};
  fixed.values.reserve(values.size());
  for (const double value : values) {
    fixed.values.push_back(value > 0 ? std::max(std::llround(value * steps_per_one), 1LL) : 0);
    fixed.is_exact &= is_nearly(value * steps_per_one, static_cast<double>(fixed.values.back()));
  }
  return in_lowest_terms(std::move(fixed));
}

// `factors` times `costs` over their common denominator, if every term is small enough.
std::optional<FixedPoint> exact_costs(std::span<const double> costs,
                                      std::span<const std::int64_t> factors) {
  std::vector<Fraction> fractions;
  std::int64_t common = 1;
  for (const double cost : costs) {
    const std::optional<Fraction> fraction = as_fraction(cost);
    if (!fraction || common > std::int64_t{1} << 42) return std::nullopt;
    common = std::lcm(common, fraction->denominator.to_int64());
    fractions.push_back(*fraction);
  }
  FixedPoint fixed{{}, 1 / static_cast<double>(common)};
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const BigInt value =
        fractions[i].numerator * (common / fractions[i].denominator.to_int64()) * factors[i];
    if (!value.fits_int64()) return std::nullopt;
    fixed.values.push_back(value.to_int64());
  }
  return in_lowest_terms(std::move(fixed));
}

}  // namespace

std::optional<Fraction> as_fraction(double value) {
  const double size = std::abs(value);
  if (size < 0x1p62 && size == std::floor(size))
    return Fraction{static_cast<std::int64_t>(value), 1};
  if (!(size <= 0x1p40)) return std::nullopt;
  const Fraction fraction = nearest_fraction(size);
  if (!is_nearly(size, fraction.to_double())) return std::nullopt;
  return Fraction{value < 0 ? -fraction.numerator : fraction.numerator, fraction.denominator};
}

std::optional<std::int64_t> decimal_scale(std::span<const double> values) {
  double scale = 1;
  double largest = 0;
  for (const double value : values) {
    while (!is_nearly(value * scale, std::nearbyint(value * scale))) {
      if ((scale *= 10) > 1e9) return std::nullopt;
    }
    largest = std::max(largest, std::abs(value));
  }
  return largest * scale < 0x1p53 ? std::optional(static_cast<std::int64_t>(scale)) : std::nullopt;
}

FixedPoint round_weights(std::span<const double> weights) {
  double total = 0;
  bool whole = true;
  for (const double weight : weights) {
    if (!(weight >= 0)) throw std::invalid_argument("Sample weights must be 0 or more.");
    total += weight;
    whole = whole && weight == std::floor(weight);
  }
  if (total == 0) throw std::invalid_argument("Every sample weight is zero, so no row is left.");
  if (!(total > 1e-290 && total < 1e290)) {
    throw std::invalid_argument("The sample weights must add up to between 1e-290 and 1e290.");
  }
  if (whole && total <= 0x1p40) return on_grid(weights, 1);
  // The nudge keeps a total of exactly 2 on one grid, whatever the order of the sum.
  return on_grid(weights, std::pow(10.0, std::floor(std::log10(2e9 / total) + 1e-9)));
}

FixedPoint round_costs(std::span<const double> class_weight,
                       std::span<const std::int64_t> class_totals, double leaf_penalty,
                       std::int64_t total) {
  std::vector<double> costs(class_weight.begin(), class_weight.end());
  costs.push_back(leaf_penalty);
  std::vector<std::int64_t> factors(class_weight.size(), 1);
  factors.push_back(total);

  // With room for 2^13 splits here, the deepest tree's splits still cost under 2^59.
  double worst = 0x1p13 * leaf_penalty * static_cast<double>(total);
  for (std::size_t label = 0; label < class_weight.size(); ++label) {
    worst +=
        class_weight[label] * static_cast<double>(std::max<std::int64_t>(class_totals[label], 1));
  }
  if (!(worst < 1e290) || (worst > 0 && worst < 1e-290)) {
    throw std::invalid_argument("class_weight or leaf_penalty is too large or too small.");
  }
  const std::optional<FixedPoint> exact = exact_costs(costs, factors);
  if (exact && worst / exact->unit <= kMaxObjective) return *exact;
  costs.back() *= static_cast<double>(total);
  return on_grid(costs, std::exp2(std::floor(std::log2(kMaxObjective / worst))));
}

}  // namespace paritree
