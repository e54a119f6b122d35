#pragma once

#include "core/exact/big_int.hpp"

namespace paritree {

struct Fraction {
  BigInt numerator = 0;
  BigInt denominator = 1;  // positive

  double to_double() const { return numerator.to_double() / denominator.to_double(); }
  friend bool operator<(const Fraction& a, const Fraction& b) {
    return a.numerator * b.denominator < b.numerator * a.denominator;
  }
};

// The nearest fraction with a denominator up to a million, for a value from 0 to 2^40.
Fraction nearest_fraction(double value);

}  // namespace paritree
