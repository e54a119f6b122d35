#include "core/problem.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/exact/fixed_point.hpp"

namespace paritree {
namespace {

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

void check_count(int count, int limit, const std::string& what) {
  if (count < 1 || count > limit) {
    throw std::invalid_argument("There are " + std::to_string(count) + " " + what +
                                ", but there must be from 1 to " + std::to_string(limit) + ".");
  }
}

}  // namespace

Problem::Problem(std::shared_ptr<const Table> table, const Targets& targets, Rules rules)
    : table_(std::move(table)), rules_(std::move(rules)) {
  require(table_ != nullptr, "The problem needs a table.");
  check_count(targets.n_classes, kMaxClasses, "classes");
  check_count(targets.n_groups, kMaxGroups, "groups");
  require(space().min_samples_leaf >= 1, "min_samples_leaf must be 1 or more.");
  cells_.n_classes = targets.n_classes;
  cells_.n_groups = targets.n_groups;
  read_rows(targets);
  mark_positive_classes();
  set_costs();
  if (rules_.max_disparity || rules_.min_ratio || rules_.selection_rate) {
    check_count(cells_.size(), kMaxCells, "combinations of group and class");
  }
  constraints_ = make_constraints(cells_, rules_);
}

void Problem::read_rows(const Targets& targets) {
  const std::size_t n_rows = table_->n_rows();
  require(targets.labels.size() == n_rows, "There must be one label for each row.");
  require(targets.groups.empty() || targets.groups.size() == n_rows,
          "There must be one group for each row.");
  require(targets.weights.empty() || targets.weights.size() == n_rows,
          "There must be one sample weight for each row.");
  FixedPoint fixed = targets.weights.empty() ? FixedPoint{std::vector<std::int64_t>(n_rows, 1)}
                                             : round_weights(targets.weights);
  weights_ = std::move(fixed.values);
  weight_unit_ = fixed.unit;

  cells_.weights.assign(cells_.size(), 0);
  row_cells_.resize(n_rows);
  for (std::size_t row = 0; row < n_rows; ++row) {
    const int label = targets.labels[row];
    const int group = targets.groups.empty() ? 0 : targets.groups[row];
    require(label >= 0 && label < cells_.n_classes, "A label is outside 0 to n_classes - 1.");
    require(group >= 0 && group < cells_.n_groups, "A group is outside 0 to n_groups - 1.");
    row_cells_[row] = group * cells_.n_classes + label;
    cells_.weights[row_cells_[row]] += weights_[row];
  }
}

void Problem::mark_positive_classes() {
  cells_.is_positive.assign(cells_.n_classes, 0);
  if (rules_.positive.empty()) cells_.is_positive.back() = 1;
  for (const int label : rules_.positive) {
    require(label >= 0 && label < cells_.n_classes,
            "A positive class is outside 0 to n_classes - 1.");
    cells_.is_positive[label] = 1;
  }
}

void Problem::set_costs() {
  std::vector<double> class_weight = rules_.class_weight;
  if (class_weight.empty()) class_weight.assign(cells_.n_classes, 1);
  require(std::ssize(class_weight) == cells_.n_classes, "There must be one weight for each class.");
  require(std::all_of(class_weight.begin(), class_weight.end(), [](double w) { return w >= 0; }),
          "Class weights must be 0 or more.");
  require(rules_.leaf_penalty >= 0, "leaf_penalty must be 0 or more.");
  const double heaviest = *std::max_element(class_weight.begin(), class_weight.end());
  require(heaviest == 0 || rules_.leaf_penalty <= 1000 * heaviest,
          "leaf_penalty is a share of the total weight, so 1 already outweighs every error. Use a "
          "smaller one.");

  std::vector<std::int64_t> class_totals(cells_.n_classes, 0);
  for (int cell = 0; cell < cells_.size(); ++cell) {
    class_totals[cell % cells_.n_classes] += cells_.weights[cell];
  }
  FixedPoint fixed = round_costs(class_weight, class_totals, rules_.leaf_penalty);
  split_cost_ = fixed.values.back();
  fixed.values.pop_back();
  error_costs_ = std::move(fixed.values);
  cost_unit_ = fixed.unit * weight_unit_;
}

}  // namespace paritree
