#include "core/tree_space.hpp"

#include <cmath>

#include "core/exact/fixed_point.hpp"
#include "core/require.hpp"

namespace paritree {
namespace {

// The least allowed threshold from a value up, or infinity.
class NextThreshold {
 public:
  explicit NextThreshold(const Thresholds& allowed)
      : listed_(allowed.listed), numerator_(allowed.step) {
    std::sort(listed_.begin(), listed_.end());
    // Dividing last gives 0.3, not 0.30000000000000004, for three steps of 0.1.
    if (const std::optional<Fraction> step = as_fraction(allowed.step)) {
      numerator_ = step->numerator.to_double();
      denominator_ = step->denominator.to_double();
    }
  }

  double operator()(double value) const {
    if (numerator_ == 0) {
      const auto next = std::lower_bound(listed_.begin(), listed_.end(), value);
      return next == listed_.end() ? INFINITY : *next;
    }
    const double near = std::ceil(value / numerator_ * denominator_);
    for (const double steps : {near - 1, near, near + 1}) {
      const double multiple = steps * numerator_ / denominator_ + 0.0;  // -0 is 0
      if (multiple >= value && std::abs(steps) < 0x1p52) return multiple;
    }
    return value;  // the steps are finer than the doubles here
  }

 private:
  std::vector<double> listed_;
  double numerator_;
  double denominator_ = 1;
};

}  // namespace

void TreeSpace::check(const Table& table) const {
  const int n_columns = static_cast<int>(table.n_columns());
  const auto is_numeric = [&](int column) {
    return column >= 0 && column < n_columns && !table.column(column).categorical;
  };
  const auto is_cost = [](double cost) { return cost >= 0 && cost < INFINITY; };
  require(min_samples_leaf >= 1, "min_samples_leaf must be 1 or more.");
  require(max_leaves >= 1, "max_leaf_nodes must be 1 or more.");
  require(monotone.directions.empty() || std::ssize(monotone.directions) == n_columns,
          "There must be one monotone direction for each column.");
  for (int column = 0; column < std::ssize(monotone.directions); ++column) {
    const int direction = monotone.directions[column];
    require(direction == 0 || ((direction == 1 || direction == -1) && is_numeric(column)),
            "A monotone direction is 1, 0 or -1, and 0 for a column of categories.");
  }
  for (const auto& [column, allowed] : thresholds) {
    require(is_numeric(column), "Only a numeric column of the table can have thresholds.");
    require(is_cost(allowed.step) && std::all_of(allowed.listed.begin(), allowed.listed.end(),
                                                 [](double t) { return std::isfinite(t); }),
            "Thresholds must be finite, and a step above 0.");
  }
  for (const auto& [column, allowed] : sets) {
    require(column >= 0 && column < n_columns && !is_numeric(column),
            "Only a categorical column of the table can have sets.");
    for (const CategorySets::Chain& chain : allowed.chains) {
      require(static_cast<double>(chain.size()) > table.column(column).values.back() &&
                  chain.size() == allowed.chains[0].size() &&
                  std::ranges::min(chain) >= CategorySets::kAbsent &&
                  std::ranges::max(chain) <= (monotone.is_empty() ? std::ssize(chain) : 1),
              "A chain of sets needs a level for each category, and if monotone no more than two.");
    }
  }
  for (const auto& [costs, at_most] : column_budgets) {
    require(std::ssize(costs) == n_columns && std::all_of(costs.begin(), costs.end(), is_cost) &&
                is_cost(at_most),
            "A column budget and its cost for each column must be finite, and 0 or more.");
  }
}

Table TreeSpace::coarsen(const Table& table) const {
  Table coarse = table;
  for (const auto& [index, allowed] : thresholds) {
    const NextThreshold next(allowed);
    const CodedColumn& fine = table.column(index);
    CodedColumn column;
    std::vector<std::int32_t> new_ranks;
    for (const double value : fine.values) {
      const double raised = next(value) < INFINITY ? next(value) : fine.values.back();
      if (column.values.empty() || raised > column.values.back()) column.values.push_back(raised);
      new_ranks.push_back(column.missing_rank() - 1);
    }
    new_ranks.push_back(column.missing_rank());
    for (const std::int32_t rank : fine.ranks) column.ranks.push_back(new_ranks[rank]);
    coarse.replace(index, std::move(column));
  }
  return coarse;
}

bool TreeSpace::affords(std::span<const int> used_columns) const {
  return std::all_of(column_budgets.begin(), column_budgets.end(), [&](const ColumnBudget& budget) {
    double spent = 0;
    for (const int column : used_columns) spent += budget.costs[column];
    return spent <= budget.at_most * (1 + 1e-13);  // as typed, 0.1 and 0.2 make 0.3
  });
}

bool TreeSpace::allows(const Tree& tree) const {
  const std::vector<int> used = columns_of(tree);
  const auto has_allowed_test = [&](const Node& node) {
    if (const CategorySets* allowed = sets_of(node.feature)) return allowed->allows(node.members());
    if (!node.categories.empty()) return false;
    const auto rule = thresholds.find(node.feature);
    return rule == thresholds.end() || std::isinf(node.threshold) ||
           NextThreshold(rule->second)(node.threshold) == node.threshold;
  };
  return std::ssize(tree) / 2 < max_leaves && affords(used) &&
         std::all_of(used.begin(), used.end(), [&](int column) { return allows_column(column); }) &&
         std::all_of(tree.begin(), tree.end(), has_allowed_test) && monotone.holds(tree);
}

}  // namespace paritree
