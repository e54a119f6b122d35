#pragma once

#include <compare>
#include <cstdint>
#include <type_traits>

#include "search/data/subtree.hpp"

namespace paritree {

// A cost under some multipliers. It is on their own scale, so it does not mix with a plain Cost.
class RelaxedCost {
 public:
  RelaxedCost() = default;
  consteval RelaxedCost(int zero) : units_(zero == 0 ? 0 : throw "Only 0 is on every scale.") {}
  static constexpr RelaxedCost of(std::int64_t units) {
    RelaxedCost cost = 0;
    cost.units_ = units;
    return cost;
  }

  constexpr std::int64_t units() const { return units_; }
  RelaxedCost& operator+=(RelaxedCost other) { return *this = *this + other; }
  RelaxedCost& operator-=(RelaxedCost other) { return *this = *this - other; }
  friend constexpr RelaxedCost operator+(RelaxedCost a, RelaxedCost b) {
    return of(a.units_ + b.units_);
  }
  friend constexpr RelaxedCost operator-(RelaxedCost a, RelaxedCost b) {
    return of(a.units_ - b.units_);
  }
  friend constexpr RelaxedCost operator*(std::int64_t n, RelaxedCost a) { return of(n * a.units_); }
  friend constexpr bool operator==(RelaxedCost, RelaxedCost) = default;
  friend constexpr auto operator<=>(RelaxedCost, RelaxedCost) = default;

 private:
  std::int64_t units_;
};
static_assert(std::is_trivial_v<RelaxedCost> && sizeof(RelaxedCost) == sizeof(Cost));

inline constexpr RelaxedCost kNoRelaxedCost = RelaxedCost::of(kNoCost);
inline constexpr RelaxedCost kRelaxedUnit = RelaxedCost::of(1);

// A subproblem's answer under a cap. Below the cap, `cost` is the optimum and `tree` attains it.
// Otherwise `cost` is only a lower bound.
struct Solved {
  RelaxedCost cost = 0;
  Subtree tree;
};

}  // namespace paritree
