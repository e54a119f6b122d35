#include "core/problem.hpp"

#include <algorithm>

#include "core/exact/fixed_point.hpp"
#include "core/forms/totals.hpp"
#include "core/require.hpp"

namespace paritree {
namespace {

void check_count(int count, int limit, const std::string& what) {
  if (count < 1 || count > limit) {
    throw std::invalid_argument("There are " + std::to_string(count) + " " + what +
                                ", but there must be from 1 to " + std::to_string(limit) + ".");
  }
}

// True if some row has no group.
bool check_groups(std::span<const std::int32_t> groups, int n_groups, std::size_t n_rows) {
  check_count(n_groups, kMaxGroups, "groups");
  require(groups.size() == n_rows, "There must be one group for each row.");
  const auto [low, high] = std::minmax_element(groups.begin(), groups.end());
  require(*low >= -1 && *high < n_groups,
          "A group is outside 0 to n_groups - 1, and is not -1 for none.");
  return *low < 0;
}

}  // namespace

Problem::Problem(std::shared_ptr<const Table> table, const Targets& targets, const Rules& rules)
    : table_(std::move(table)), space_(rules.space) {
  require(table_ != nullptr, "The problem needs a table.");
  const std::size_t n_rows = table_->n_rows();
  check_count(targets.n_classes, kMaxClasses, "classes");
  check_count(targets.n_groups, kMaxGroups, "groups");
  require(targets.labels.size() == n_rows, "There must be one label for each row.");
  require(targets.weights.empty() || targets.weights.size() == n_rows,
          "There must be one sample weight for each row.");
  const bool has_ungrouped =
      !targets.groups.empty() && check_groups(targets.groups, targets.n_groups, n_rows);
  cells_.n_classes = targets.n_classes;
  mark_positive_classes(rules.positive);
  space_.monotone.is_positive = cells_.is_positive;
  space_.check(*table_);
  if (!space_.thresholds.empty()) table_ = std::make_shared<Table>(space_.coarsen(*table_));

  FixedPoint fixed = targets.weights.empty() ? FixedPoint{std::vector<std::int64_t>(n_rows, 1)}
                                             : round_weights(targets.weights);
  Partition first{std::vector<std::int32_t>(n_rows), std::move(fixed.values), {}};
  for (std::size_t row = 0; row < n_rows; ++row) {
    const int label = targets.labels[row];
    const int group = targets.groups.empty() ? 0 : targets.groups[row];
    require(label >= 0 && label < cells_.n_classes, "A label is outside 0 to n_classes - 1.");
    first.cells[row] = (group < 0 ? targets.n_groups : group) * cells_.n_classes + label;
  }
  cells_.add((targets.n_groups + has_ungrouped) * cells_.n_classes, std::move(first));
  const Weights both{targets.weights, weights(), fixed.unit, fixed.is_exact};
  objective_ = write_objective(cells_, rules, both);
  add_constraints(targets, rules, both);
}

Problem Problem::with_thresholds(const std::map<int, Thresholds>& thresholds) const {
  Problem coarse = *this;
  coarse.table_ = std::make_shared<Table>(TreeSpace{.thresholds = thresholds}.coarsen(*table_));
  for (const auto& [column, allowed] : thresholds) coarse.space_.thresholds[column] = allowed;
  return coarse;
}

void Problem::mark_positive_classes(const std::vector<int>& positive) {
  cells_.is_positive.assign(cells_.n_classes, 0);
  if (positive.empty()) cells_.is_positive.back() = 1;
  for (const int label : positive) {
    require(label >= 0 && label < cells_.n_classes,
            "A positive class is outside 0 to n_classes - 1.");
    cells_.is_positive[label] = 1;
  }
}

void Problem::add_constraints(const Targets& targets, const Rules& rules, const Weights& weights) {
  const auto check_cells = [&](int n_groups) {
    check_count(n_groups * n_classes(), kMaxCells, "combinations of group and class");
  };
  if (rules.max_disparity || rules.min_ratio || rules.selection_rate) check_cells(targets.n_groups);

  // With exact weights the first partition serves, which keeps one cell for each sample.
  const Parity own{targets.groups, targets.n_groups, rules.fairness, rules.max_disparity,
                   rules.min_ratio};
  grouping_ = {0, targets.n_groups, rules.fairness};
  if (!weights.is_exact && !targets.groups.empty())
    grouping_ = add_grouping(cells_, own, targets.labels, weights);
  bound_parity(cells_, grouping_, own, constraints_);
  if (rules.selection_rate) {
    Grouping everyone{0,
                      *std::max_element(row_cells().begin(), row_cells().end()) / n_classes() + 1};
    if (!weights.is_exact)
      everyone = add_grouping(cells_, {{}, 1, {}, {}, {}}, targets.labels, weights);
    bound_selection_rate(cells_, everyone, *rules.selection_rate, constraints_);
  }
  for (const Parity& parity : rules.parities) {
    check_groups(parity.groups, parity.n_groups, weights.size());
    check_cells(parity.n_groups);
    bound_parity(cells_, add_grouping(cells_, parity, targets.labels, weights), parity,
                 constraints_);
  }
  for (const Total& total : rules.totals) bound_total(cells_, total, weights, constraints_);
  if (space_.max_leaves < INT64_MAX) {
    cells_.split_cell = cells_.add(1);
    constraints_.push_back({{cells_.split_cell}, {1}, space_.max_leaves - 1});
  }
}

}  // namespace paritree
