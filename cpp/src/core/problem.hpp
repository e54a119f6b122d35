#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/rules.hpp"
#include "core/table.hpp"

namespace paritree {

using Cost = std::int64_t;

inline constexpr int kMaxClasses = 256;
inline constexpr int kMaxGroups = 256;
inline constexpr int kMaxCells = 4096;  // groups times classes, where there are constraints

// Borrowed per-row facts beside the table.
struct Targets {
  std::span<const std::int32_t> labels;
  int n_classes = 2;
  std::span<const std::int32_t> groups;  // one group if empty
  int n_groups = 1;
  std::span<const double> weights;  // all 1 if empty
};

// The one problem that every solver sees: a cost per (cell, decision), a cost per split, and
// linear constraints on each cell's selected weight. It owns its data and never changes.
class Problem {
 public:
  // Throws std::invalid_argument, naming the cause.
  Problem(std::shared_ptr<const Table> table, const Targets& targets, Rules rules);

  const Table& table() const { return *table_; }
  const Rules& rules() const { return rules_; }
  const TreeSpace& space() const { return rules_.space; }
  const Cells& cells() const { return cells_; }
  const std::vector<Constraint>& constraints() const { return constraints_; }
  int n_classes() const { return cells_.n_classes; }

  const std::vector<std::int32_t>& row_cells() const { return row_cells_; }
  // In whole units of weight_unit(). A row of weight 0 takes no part in anything.
  const std::vector<std::int64_t>& weights() const { return weights_; }
  double weight_unit() const { return weight_unit_; }

  // The cost of one unit of weight decided wrongly, by true class.
  const std::vector<Cost>& error_costs() const { return error_costs_; }
  Cost split_cost() const { return split_cost_; }
  // What one unit of an objective is worth in the caller's terms.
  double cost_unit() const { return cost_unit_; }

 private:
  void read_rows(const Targets& targets);
  void mark_positive_classes();
  void set_costs();

  std::shared_ptr<const Table> table_;
  Rules rules_;
  Cells cells_;
  std::vector<Constraint> constraints_;
  std::vector<std::int32_t> row_cells_;
  std::vector<std::int64_t> weights_;
  double weight_unit_ = 1;
  std::vector<Cost> error_costs_;
  Cost split_cost_ = 0;
  double cost_unit_ = 1;
};

}  // namespace paritree
