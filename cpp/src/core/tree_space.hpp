#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/category_sets.hpp"
#include "core/monotone.hpp"

namespace paritree {

inline constexpr int kMaxDepth = 20;       // the highest limit that can be asked for
inline constexpr int kAnyDepth = 1 << 24;  // no limit, since no search goes that deep
inline constexpr int kDeepestTree = 100;   // that can be returned, saved and exported

// The only `t` allowed in a column's `x <= t`: the multiples of a step, or else those listed.
struct Thresholds {
  double step = 0;
  std::vector<double> listed;
};

struct ColumnBudget {
  std::vector<double> costs;  // by column
  double at_most = 0;
};

// Which trees are allowed, whatever they decide. The solvers ask it, and know no limit by name.
struct TreeSpace {
  int max_depth = kMaxDepth;
  std::int64_t min_samples_leaf = 1;  // a tree of one leaf is exempt

  std::int64_t max_leaves = INT64_MAX;
  Monotonicity monotone{};
  std::map<int, Thresholds> thresholds{};  // by column
  std::vector<ColumnBudget> column_budgets{};
  std::optional<std::vector<int>> columns{};  // the only ones allowed, ascending
  std::map<int, CategorySets> sets{};         // by column; any other tests one category at a time

  // Throws std::invalid_argument, naming the cause.
  void check(const Table& table) const;
  // The table with each value raised to the next allowed threshold, so that all its splits are
  // allowed.
  Table coarsen(const Table& table) const;

  // Whether any subtree within the depth may stand at any node, as the dynamic program assumes.
  bool is_free() const { return !counts_samples() && monotone.is_empty(); }
  bool allows_column(int column) const {
    return !columns || std::binary_search(columns->begin(), columns->end(), column);
  }
  const CategorySets* sets_of(int column) const {
    const auto found = sets.find(column);
    return found == sets.end() ? nullptr : &found->second;
  }
  bool affords(std::span<const int> used_columns) const;
  // All but the sizes of the leaves, which need the samples.
  bool allows(const Tree& tree) const;
  // Whether allows_split() needs true counts.
  bool counts_samples() const { return min_samples_leaf > 1; }
  bool allows_leaf(std::int64_t samples) const { return samples >= min_samples_leaf; }
  bool allows_split(std::int64_t left, std::int64_t right) const {
    return allows_leaf(std::min(left, right));
  }
};

}  // namespace paritree
