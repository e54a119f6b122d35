#include "search/dp/watch.hpp"

#include <stdexcept>
#include <string>

namespace paritree {

Watch::Watch(const Dataset& dataset, const Subtree& optimum)
    : dataset_(dataset), whole_(measure(dataset, optimum)) {
  std::vector<std::int32_t> rows = dataset.root().rows();
  add(whole_.tree, rows);
}

void Watch::add(const Subtree& tree, std::span<std::int32_t> rows) {
  std::vector<std::int32_t> reordered(rows.begin(), rows.end());
  subtrees_[{rows.begin(), rows.end()}] = measure(dataset_, tree, reordered);
  if (!tree.is_split()) return;
  const auto parts = dataset_.partition(tree.split, rows);
  for (const Side side : {kLeft, kRight}) add(tree.child(side), parts[side]);
}

void Watch::check(bool is_kept, const char* step) {
  if (!is_kept) throw std::logic_error(std::string("The optimum was cut off by ") + step + ".");
}

void Watch::check_root(int bin, int depth, Cost bound, const char* step) const {
  const Subtree& tree = whole_.tree;
  if (!tree.is_split() || tree.depth() > depth) return;
  if (bin < 0 || bin == dataset_.bin_of(tree.split)) check(bound <= whole_.objective, step);
}

const Candidate* Watch::subtree_of(const NodeData& node, int depth) const {
  const auto found = subtrees_.find(node.rows());
  return found != subtrees_.end() && found->second.tree.depth() <= depth ? &found->second : nullptr;
}

RelaxedCost Watch::cost_of(const Subtree& tree, std::span<std::int32_t> rows,
                           const RowCosts& costs) const {
  if (tree.is_split()) {
    const auto [left, right] = dataset_.partition(tree.split, rows);
    return costs.split_cost() + cost_of(tree.child(kLeft), left, costs) +
           cost_of(tree.child(kRight), right, costs);
  }
  RelaxedCost cost = 0;
  for (const std::int32_t row : rows) {
    cost -= costs.shifts()[row];
    for (const auto& [cell, weight] : dataset_.weights_of(row))
      cost += weight * costs.cell_costs(cell)[tree.decision];
  }
  return cost;
}

WatchedSplit Watch::split_of(const NodeData& node, int depth, const RowCosts& costs) const {
  const Candidate* known = subtree_of(node, depth);
  if (!known || !known->tree.is_split()) return {};
  std::vector<std::int32_t> rows = node.rows();
  const Subtree& tree = known->tree;
  const auto [left, right] = dataset_.partition(tree.split, rows);
  return {node.find_bin(tree.split),
          {cost_of(tree.child(kLeft), left, costs), cost_of(tree.child(kRight), right, costs)}};
}

}  // namespace paritree
