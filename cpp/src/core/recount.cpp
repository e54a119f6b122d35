#include "core/recount.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <stdexcept>
#include <string>

namespace paritree {

RankTest::RankTest(const Table& table, const Node& node) {
  if (node.is_leaf()) return;
  const CodedColumn& column = table.column(node.feature);
  const auto [first, end] = std::equal_range(column.values.begin(), column.values.end(),
                                             node.category >= 0 ? node.category : node.threshold);
  ranks_ = column.ranks.data();
  end_ = static_cast<std::int32_t>(end - column.values.begin());
  if (!node.categories.empty()) {
    for (const double code : column.values) is_member_.push_back(node.sends_left(code));
  } else if (node.category >= 0) {
    first_ = static_cast<std::int32_t>(first - column.values.begin());
  } else if (node.missing_left) {
    gap_ = column.missing_rank();
  }
}

double value_at(const CodedColumn& column, std::size_t row) {
  const std::int32_t rank = column.ranks[row];
  return rank == column.missing_rank() ? std::numeric_limits<double>::quiet_NaN()
                                       : column.values[rank];
}

int decide(const Table& table, const Tree& tree, int node, std::size_t row) {
  while (!tree[node].is_leaf()) {
    const Node& own = tree[node];
    node = own.sends_left(value_at(table.column(own.feature), row)) ? own.left : own.right;
  }
  return tree[node].decision;
}

int check_tree(const Tree& tree, const Problem& problem) {
  const std::size_t n_columns = problem.table().n_columns();
  const int depth = check_tree(tree, n_columns);
  if (depth > kDeepestTree) {
    throw std::invalid_argument("The tree is deeper than the limit of " +
                                std::to_string(kDeepestTree) +
                                " levels. Set max_depth, or raise leaf_penalty.");
  }
  for (const Node& node : tree) {
    const bool fits = node.is_leaf() ? node.decision >= 0 && node.decision < problem.n_classes()
                                     : static_cast<std::size_t>(node.feature) < n_columns &&
                                           problem.table().column(node.feature).categorical ==
                                               (node.category >= 0);
    if (!fits) throw std::invalid_argument("The tree does not fit the table's columns or classes.");
  }
  return depth;
}

Recount recount(const Problem& problem, const Tree& tree) {
  check_tree(tree, problem);
  Recount result;
  const Cells& cells = problem.cells();
  result.selected.assign(cells.size(), 0);
  std::vector<Sum> unrounded(cells.size());
  std::vector<std::int64_t> rows_in(tree.size(), 0);
  std::vector<RankTest> tests;
  for (const Node& node : tree) tests.emplace_back(problem.table(), node);
  for (std::size_t row = 0; row < problem.table().n_rows(); ++row) {
    if (problem.weights()[row] == 0) continue;
    int leaf = 0;
    while (!tree[leaf].is_leaf())
      leaf = std::array{tree[leaf].right, tree[leaf].left}[tests[leaf].sends_left(row)];
    const int decision = tree[leaf].decision;
    const bool selects = cells.is_positive[decision];
    ++rows_in[leaf];
    for (const Partition& partition : cells.partitions) {
      const int cell = partition.cells[row];
      if (cell < 0) continue;
      result.objective += partition.amounts[row] * cells.costs_of(cell)[decision];
      result.selected[cell] += partition.amounts[row] * selects;
      if (!partition.unrounded.empty() && selects) unrounded[cell].add(partition.unrounded[row]);
    }
  }
  for (const Sum& sum : unrounded) result.unrounded.push_back(sum.value());
  for (std::size_t index = 0; index < tree.size(); ++index) {
    if (!tree[index].is_leaf()) {
      result.objective += problem.split_cost();
      if (cells.split_cell >= 0) ++result.selected[cells.split_cell];
    } else if (index > 0 && !problem.space().allows_leaf(rows_in[index])) {
      result.feasible = false;
    }
  }
  result.feasible &=
      problem.space().allows(tree) && satisfies(problem.constraints(), result.selected);
  return result;
}

}  // namespace paritree
