#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/exact/fraction.hpp"

namespace paritree {

// Whole numbers with no common factor, each standing for `unit` times itself.
struct FixedPoint {
  std::vector<std::int64_t> values;
  double unit = 1;
  bool is_exact = true;
};

// Whether a number differs from another only in its last digit.
inline bool is_nearly(double value, double other) {
  return std::abs(value - other) <= 1e-15 * std::abs(value);
}

// The fraction that a number was typed as, if it is whole or has a denominator up to a million.
std::optional<Fraction> as_fraction(double value);

// The least power of ten, up to a billion, that makes all the values whole and below 2^53.
std::optional<std::int64_t> decimal_scale(std::span<const double> values);

// Whole weights with a total up to 2^40 stay exact. Others are rounded to the finest power of ten
// that keeps the total within two billion steps, and a positive weight to at least one step.
FixedPoint round_weights(std::span<const double> weights);

// The cost of one unit of each class's weight, then of one split, on a grid that keeps every
// objective near 2^52 or below. Fractions with denominators up to a million stay exact if they fit.
FixedPoint round_costs(std::span<const double> class_weight,
                       std::span<const std::int64_t> class_totals, double leaf_penalty,
                       std::int64_t total_weight);

}  // namespace paritree
