#pragma once

#include <cstdint>
#include <span>

namespace paritree {

// The sample weights, as given and in whole units.
struct Weights {
  std::span<const double> given;  // all 1 if empty
  std::span<const std::int64_t> whole;
  double unit = 1;
  bool is_exact = true;

  std::size_t size() const { return whole.size(); }
  double operator[](std::size_t sample) const { return given.empty() ? 1 : given[sample]; }
};

// A sum whose error does not grow with the number of terms (Kahan's method).
class Sum {
 public:
  void add(double term) {
    const double next = sum_ + (term -= lost_);
    lost_ = (next - sum_) - term;
    sum_ = next;
  }
  double value() const { return sum_; }

 private:
  double sum_ = 0;
  double lost_ = 0;
};

}  // namespace paritree
