#include "search/data/candidate.hpp"

#include <algorithm>

namespace paritree {
namespace {

struct Counter {
  const Dataset& dataset;
  const TreeSpace& space;
  Candidate result;

  void count_leaf(int decision, std::span<const std::int32_t> rows) {
    const bool selects = dataset.selects(decision);
    for (const std::int32_t row : rows) {
      for (const auto& [cell, weight] : dataset.weights_of(row)) {
        result.objective += weight * dataset.error_cost(cell, decision);
        if (selects) result.selected[cell] += weight;
      }
    }
  }

  // The tidied tree, and the samples in its smallest leaf.
  std::pair<Subtree, Cost> visit(const Subtree& tree, std::span<std::int32_t> rows, Cost samples) {
    if (!tree.is_split()) {
      count_leaf(tree.decision, rows);
      return {tree, samples};
    }
    const auto parts = dataset.partition(tree.split, rows);
    const Cost left_samples = dataset.samples_in(parts[kLeft]);
    if (!space.allows_split(left_samples, samples - left_samples)) {
      return visit(tree.child(2 * left_samples >= samples ? kLeft : kRight), rows, samples);
    }
    auto [left, left_least] = visit(tree.child(kLeft), parts[kLeft], left_samples);
    auto [right, right_least] = visit(tree.child(kRight), parts[kRight], samples - left_samples);
    if (!left.is_split() && left.decision == right.decision) return {left, samples};
    dataset.count_split(result.objective, result.selected);
    return {Subtree::branch(tree.split, std::move(left), std::move(right)),
            std::min(left_least, right_least)};
  }
};

}  // namespace

Candidate measure(const Dataset& dataset, const Subtree& tree, std::span<std::int32_t> rows,
                  const TreeSpace& space) {
  Counter counter{dataset, space, {}};
  Candidate& result = counter.result;
  result.selected.assign(dataset.n_cells(), 0);
  std::tie(result.tree, result.smallest_leaf) = counter.visit(tree, rows, dataset.samples_in(rows));
  if (!result.tree.is_split()) result.smallest_leaf = INT64_MAX;
  return std::move(result);
}

Candidate measure(const Dataset& dataset, const Subtree& tree, const TreeSpace& space) {
  std::vector<std::int32_t> rows = dataset.root().rows();
  return measure(dataset, tree, rows, space);
}

Candidate constant_tree(const Dataset& dataset, int decision) {
  Candidate constant{Subtree::leaf(decision), 0, {}, INT64_MAX};
  for (int cell = 0; cell < dataset.n_cells(); ++cell) {
    const std::int64_t weight = cell == dataset.split_cell() ? 0 : dataset.cells()[cell].weight;
    constant.objective += weight * dataset.error_cost(cell, decision);
    constant.selected.push_back(dataset.selects(decision) ? weight : 0);
  }
  return constant;
}

}  // namespace paritree
