#include "core/exact/fraction.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

namespace paritree {

Fraction nearest_fraction(double value) {
  constexpr std::int64_t kMaxDenominator = 1'000'000;
  if (!(value >= 0 && value <= 0x1p40)) {
    throw std::invalid_argument("A fraction needs a number from 0 to 2^40.");
  }
  if (value < 0.25 / kMaxDenominator) return {};
  int exponent = 0;
  const auto mantissa = static_cast<std::int64_t>(std::ldexp(std::frexp(value, &exponent), 53));
  const Fraction exact{mantissa, BigInt(1) << (53 - exponent)};

  // The answer is the last convergent that fits, or the last mediant that leads to the next one.
  Fraction before{0, 1};
  Fraction last{1, 0};
  for (Fraction rest = exact; rest.denominator != 0;) {
    const BigInt term = floor_div(rest.numerator, rest.denominator);
    const Fraction next{before.numerator + term * last.numerator,
                        before.denominator + term * last.denominator};
    if (next.denominator > kMaxDenominator) break;
    before = std::exchange(last, next);
    rest = {rest.denominator, rest.numerator - term * rest.denominator};
  }
  const BigInt steps = floor_div(kMaxDenominator - before.denominator, last.denominator);
  const Fraction mediant{before.numerator + steps * last.numerator,
                         before.denominator + steps * last.denominator};
  const auto distance = [&](const Fraction& f) {
    const BigInt cross = f.numerator * exact.denominator - exact.numerator * f.denominator;
    return Fraction{cross.is_negative() ? -cross : cross, f.denominator};
  };
  return distance(mediant) < distance(last) ? mediant : last;
}

}  // namespace paritree
