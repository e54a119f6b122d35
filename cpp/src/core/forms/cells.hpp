// The one form of every objective and rule: linear in how much of each cell gets each decision.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/exact/big_int.hpp"

namespace paritree {

using Cost = std::int64_t;

// Puts each sample in at most one cell, with an amount.
struct Partition {
  std::vector<std::int32_t> cells;    // -1 for none
  std::vector<std::int64_t> amounts;  // 0 or more
  std::vector<double> unrounded;      // empty if the amounts are exact
};

// A cell is a class of samples whose coefficients differ only by their amounts.
struct Cells {
  int n_classes = 0;
  std::vector<char> is_positive;      // by class
  std::vector<std::int64_t> weights;  // by cell: the sum of its amounts
  std::vector<double> errors;         // by cell: the most that rounding changes any such sum
  std::vector<Cost> costs;            // of one unit, by cell and then decision
  std::vector<Partition> partitions;  // the first is by group and label, with the sample weights
  int split_cell = -1;  // if any, it has no samples, and each split of a tree selects one unit

  int size() const { return static_cast<int>(weights.size()); }
  Cost& cost(int cell, int decision) { return costs[std::size_t{1} * cell * n_classes + decision]; }
  std::span<const Cost> costs_of(int cell) const {
    return std::span(costs).subspan(std::size_t{1} * cell * n_classes, n_classes);
  }
  // Adds `count` cells that cost nothing, which the partition numbers from 0. Returns the first.
  int add(int count, Partition partition = {});
};

// Amounts that have no exact whole form are scaled to this total, and rounded.
inline constexpr std::int64_t kRoundedTotal = 1'000'000'000'000;

// A partition with real amounts. One above 0 stays above 0.
Partition round_amounts(std::vector<std::int32_t> cells, std::vector<double> amounts);

// sum(coefficient * selected weight of its cell) <= upper
struct Constraint {
  std::vector<int> cells;
  std::vector<std::int64_t> coefficients;
  BigInt upper;
  BigInt slack = 0;                    // the part of `upper` that only makes room for rounding
  std::optional<double> true_upper{};  // for the unrounded amounts, if it has any

  // Raises `upper`, so that rounding cannot exclude a tree within `limit` on the true amounts.
  void allow_for_rounding(const Cells& all, double limit);
  BigInt activity(std::span<const std::int64_t> selected) const;
  // On the true amounts, to within the last digits of the terms that are selected.
  bool truly_holds(std::span<const std::int64_t> selected, std::span<const double> unrounded) const;
};

// Whether each cell's selected weight meets the constraints.
bool satisfies(std::span<const Constraint> constraints, std::span<const std::int64_t> selected);

}  // namespace paritree
