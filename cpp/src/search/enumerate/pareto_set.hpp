// Pareto sets: the values that a node's subtrees can take within a budget of relaxed cost.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "search/dp/relaxed_cost.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// A subtree's value is an array: its relaxed cost (not shifted), its objective, then its activity.
inline constexpr int kRelaxed = 0;
inline constexpr int kObjective = 1;
inline constexpr int kActivity = 2;

inline RelaxedCost relaxed_cost(const auto& value) { return RelaxedCost::of(value[kRelaxed]); }

class ParetoSet;
using ParetoPtr = std::shared_ptr<const ParetoSet>;

// Listed values, in order of relaxed cost, and sums that are too many to list.
class ParetoSet {
 public:
  // A split with any value from each set.
  using Sum = std::array<ParetoPtr, 2>;

  ParetoSet(Control& control, std::size_t width, std::vector<Cost> values,
            std::vector<Sum> sums = {}, RelaxedCost split_cost = 0);

  bool empty() const { return size_ == 0 && sums_.empty(); }
  RelaxedCost cheapest() const { return cheapest_; }
  std::size_t size() const { return size_; }  // of the list
  const Cost* operator[](std::size_t index) const { return &values_[index * width_]; }
  const std::vector<Sum>& sums() const { return sums_; }
  std::size_t n_held() const { return n_held_; }  // listed here or within the sums

 private:
  Reservation memory_;
  std::size_t width_;
  std::size_t size_;
  std::size_t n_held_;
  std::vector<Cost> values_;
  std::vector<Sum> sums_;
  RelaxedCost cheapest_;
};

// How many pairs of listed values are within a budget.
std::size_t affordable_pairs(const ParetoSet& a, const ParetoSet& b, RelaxedCost budget);

// Collects values, and keeps enough of them that whatever completes a dropped value to a feasible
// tree also completes a kept one, at no higher objective.
class ParetoBuilder {
 public:
  ParetoBuilder(const ConstraintBasis& basis, RelaxedCost budget, Worker& worker);

  // With no activity only the best value matters, so the budget falls as values come in.
  RelaxedCost budget() const { return budget_; }
  void add(const Cost* value);
  // Adds each sum of a value from both, and a split's, that is within the budget.
  void add_sums(const ParetoPtr& lefts, const ParetoPtr& rights, const Cost* split);
  ParetoPtr finish();

 private:
  std::size_t size() const { return values_.size() / width_; }
  Cost* at(std::size_t index) { return &values_[index * width_]; }
  std::int32_t& slot_for(const Cost* value);
  void insert(const Cost* value);
  void make_room();
  std::vector<std::int32_t> survivors();

  Worker& worker_;
  int width_;
  RelaxedCost budget_;
  int bucket_bits_ = 0;
  std::vector<Cost> values_;
  std::vector<std::int32_t> slots_;
  std::size_t n_keys_ = 0;
  std::vector<Cost> sum_;
  std::vector<ParetoSet::Sum> sums_;
  std::size_t n_in_sums_ = 0;
  RelaxedCost split_cost_ = 0;
  Reservation memory_;
};

// Counts the memory of a growing set. Under a time limit, one too large to use halts the proof.
void reserve_set(Reservation& memory, std::size_t bytes, Worker& worker);

}  // namespace paritree
