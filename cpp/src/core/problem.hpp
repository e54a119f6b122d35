#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/forms/objective.hpp"
#include "core/forms/parity.hpp"
#include "core/table.hpp"

namespace paritree {

inline constexpr int kMaxClasses = 256;
inline constexpr int kMaxGroups = 256;
inline constexpr int kMaxCells = 4096;  // groups times classes, where there are constraints

// Borrowed per-row facts beside the table.
struct Targets {
  std::span<const std::int32_t> labels;
  int n_classes = 2;
  std::span<const std::int32_t> groups;  // -1 for none; one group if empty
  int n_groups = 1;
  std::span<const double> weights;  // all 1 if empty
};

// The one problem that every solver sees: a cost per (cell, decision), a cost per split, and
// linear constraints on each cell's selected weight. It owns its data and never changes.
class Problem {
 public:
  // Throws std::invalid_argument, naming the cause.
  Problem(std::shared_ptr<const Table> table, const Targets& targets, const Rules& rules);

  // The same problem with only these thresholds, each one of table()'s values, in these columns.
  Problem with_thresholds(const std::map<int, Thresholds>& thresholds) const;

  // Under a rule on thresholds, values that no allowed threshold parts are one.
  const Table& table() const { return *table_; }
  const TreeSpace& space() const { return space_; }
  const Cells& cells() const { return cells_; }
  const std::vector<Constraint>& constraints() const { return constraints_; }
  const Grouping& grouping() const { return grouping_; }  // of the targets' groups
  int n_classes() const { return cells_.n_classes; }

  const std::vector<std::int32_t>& row_cells() const { return cells_.partitions[0].cells; }
  // In whole units. A row of weight 0 takes no part in anything.
  const std::vector<std::int64_t>& weights() const { return cells_.partitions[0].amounts; }

  const Objective& objective() const { return objective_; }
  Cost split_cost() const { return objective_.split_cost; }

 private:
  void mark_positive_classes(const std::vector<int>& positive);
  void add_constraints(const Targets& targets, const Rules& rules, const Weights& weights);

  std::shared_ptr<const Table> table_;
  TreeSpace space_;
  Cells cells_;
  Grouping grouping_;
  Objective objective_;
  std::vector<Constraint> constraints_;
};

}  // namespace paritree
