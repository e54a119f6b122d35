#include "search/candidate.hpp"

#include <algorithm>

namespace paritree {
namespace {

struct Counter {
  const Dataset& dataset;
  std::int64_t min_leaf_rows;
  Candidate result;

  void count_leaf(int decision, std::span<const std::int32_t> points) {
    const bool selects = dataset.selects(decision);
    for (const std::int32_t point : points) {
      for (const auto& [cell, weight] : dataset.weights_of(point)) {
        result.objective += weight * dataset.error_cost(cell, decision);
        if (selects) result.selected[cell] += weight;
      }
    }
  }

  // The tidied tree, and the rows in its smallest leaf.
  std::pair<Subtree, Cost> visit(const Subtree& tree, std::span<std::int32_t> points, Cost rows) {
    if (!tree.is_split()) {
      count_leaf(tree.decision, points);
      return {tree, rows};
    }
    const auto parts = dataset.partition(tree.split, points);
    const Cost left_rows = dataset.rows_in(parts[kLeft]);
    if (std::min(left_rows, rows - left_rows) < min_leaf_rows) {
      return visit(tree.child(2 * left_rows >= rows ? kLeft : kRight), points, rows);
    }
    auto [left, left_least] = visit(tree.child(kLeft), parts[kLeft], left_rows);
    auto [right, right_least] = visit(tree.child(kRight), parts[kRight], rows - left_rows);
    if (!left.is_split() && left.decision == right.decision) return {left, rows};
    result.objective += dataset.problem().split_cost();
    return {Subtree::branch(tree.split, std::move(left), std::move(right)),
            std::min(left_least, right_least)};
  }
};

}  // namespace

Candidate measure(const Dataset& dataset, const Subtree& tree, std::span<std::int32_t> points,
                  std::int64_t min_leaf_rows) {
  Counter counter{dataset, min_leaf_rows, {}};
  Candidate& result = counter.result;
  result.selected.assign(dataset.n_cells(), 0);
  std::tie(result.tree, result.smallest_leaf) =
      counter.visit(tree, points, dataset.rows_in(points));
  if (!result.tree.is_split()) result.smallest_leaf = INT64_MAX;
  return std::move(result);
}

Candidate measure(const Dataset& dataset, const Subtree& tree, std::int64_t min_leaf_rows) {
  std::vector<std::int32_t> points = dataset.root().points();
  return measure(dataset, tree, points, min_leaf_rows);
}

Candidate constant_tree(const Dataset& dataset, int decision) {
  Candidate constant{Subtree::leaf(decision), 0, {}, INT64_MAX};
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    const std::int64_t weight = dataset.cells()[cell].weight;
    constant.objective += weight * dataset.error_cost(cell, decision);
    constant.selected.push_back(dataset.selects(decision) ? weight : 0);
  }
  return constant;
}

}  // namespace paritree
