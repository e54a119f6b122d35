// Pareto sets: the values that a node's subtrees can take within a budget of relaxed cost.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "search/dp/relaxed_cost.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// A subtree's value is an array: its relaxed cost (not shifted), its objective, then its activity.
inline constexpr int kRelaxed = 0;
inline constexpr int kObjective = 1;
inline constexpr int kActivity = 2;

inline RelaxedCost relaxed_cost(const auto& value) { return RelaxedCost::of(value[kRelaxed]); }

// Values in order of relaxed cost.
class ParetoSet {
 public:
  ParetoSet(Control& control, int width, std::vector<Cost> values)
      : memory_(control, values.capacity() * sizeof(Cost) + sizeof(ParetoSet)),
        width_(width),
        size_(values.size() / width),
        values_(std::move(values)) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Cost* operator[](std::size_t index) const { return &values_[index * width_]; }
  RelaxedCost cheapest() const { return empty() ? kNoRelaxedCost : relaxed_cost(values_); }

 private:
  Reservation memory_;
  std::size_t width_;
  std::size_t size_;
  std::vector<Cost> values_;
};

using ParetoPtr = std::shared_ptr<const ParetoSet>;

// Collects values, and keeps enough of them that whatever completes a dropped value to a feasible
// tree also completes a kept one, at no higher objective.
class ParetoBuilder {
 public:
  ParetoBuilder(const ConstraintBasis& basis, RelaxedCost budget, Worker& worker);

  // With no activity only the best value matters, so the budget falls as values come in.
  RelaxedCost budget() const { return budget_; }
  void add(const Cost* value);
  // Adds each sum of a value from both, and `extra`, that is within the budget.
  void add_sums(const ParetoSet& a, const ParetoSet& b, const Cost* extra);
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
  Reservation memory_;
};

// Counts the memory of a growing set. Under a time limit, one too large to use halts the proof.
void reserve_set(Reservation& memory, std::size_t bytes, Worker& worker);

// Whether two values may go together, by their places in their sets.
using PairFilter = std::function<bool(std::size_t, std::size_t)>;

// The least objective, up to `limit`, of a feasible sum of a value from each Pareto set and
// `extra`. Only sums whose relaxed cost is within `budget` are tried.
std::optional<Cost> best_feasible_sum(const ParetoSet& a, const ParetoSet& b, const Cost* extra,
                                      const ConstraintBasis& basis, RelaxedCost budget, Cost limit,
                                      Worker& worker, const PairFilter& accepts = {});

}  // namespace paritree
