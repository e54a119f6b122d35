#include "search/heuristics/leaves.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "search/driver_tuning.hpp"
#include "search/lagrangian/closure.hpp"

namespace paritree {
namespace {

using Sums = std::vector<std::int64_t>;  // of the planes and the base

Sums sum_rows(const RowCosts& costs, std::span<const std::int32_t> rows) {
  Sums sums(costs.n_planes() + 1, 0);
  for (const std::int32_t row : rows) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += costs.weights(row)[k];
  }
  return sums;
}

// The best leaf for some rows that does not select them, and the best that does.
using BestLeaves = std::array<Solved, 2>;

BestLeaves best_leaves(const RowCosts& costs, std::span<const std::int32_t> rows) {
  const int n_planes = costs.n_planes();
  const Sums sums = sum_rows(costs, rows);
  BestLeaves best{{{kNoRelaxedCost, {}}, {kNoRelaxedCost, {}}}};
  for (int decision = 0; decision < costs.dataset().n_classes(); ++decision) {
    const auto cost =
        RelaxedCost::of(sums.back() + (n_planes == 1 ? decision * sums[0] : -sums[decision]));
    Solved& own = best[costs.dataset().selects(decision)];
    if (cost < own.cost) own = {cost, Subtree::leaf(decision)};
  }
  return best;
}

Solved join(const RowCosts& costs, Split split, std::array<Solved, 2> sides) {
  return {sides[kLeft].cost + sides[kRight].cost + costs.split_cost(),
          Subtree::branch(split, std::move(sides[kLeft].tree), std::move(sides[kRight].tree))};
}

// Nodes are numbered as in Dataset::to_tree().
class MonotoneLabeller {
 public:
  explicit MonotoneLabeller(const RowCosts& costs) : costs_(costs) {}

  Solved label(const Subtree& tree, std::span<std::int32_t> rows) {
    count(tree, rows);
    std::vector<std::int64_t> gains;
    for (const BestLeaves& leaves : leaves_)
      gains.push_back((leaves[0].cost - leaves[1].cost).units());
    const Dataset& dataset = costs_.dataset();
    selected_ = best_closure(std::move(gains),
                             dataset.space().monotone.ordered_leaves(dataset.to_tree(tree)));
    return write(tree);
  }

 private:
  void count(const Subtree& tree, std::span<std::int32_t> rows) {
    leaves_.push_back(tree.is_split() ? BestLeaves{} : best_leaves(costs_, rows));
    if (!tree.is_split()) return;
    const auto parts = costs_.dataset().partition(tree.split, rows);
    for (const Side side : {kLeft, kRight}) count(tree.child(side), parts[side]);
  }

  Solved write(const Subtree& tree) {
    const std::size_t node = next_++;
    if (!tree.is_split()) return leaves_[node][selected_[node]];
    return join(costs_, tree.split, {write(tree.child(kLeft)), write(tree.child(kRight))});
  }

  const RowCosts& costs_;
  std::vector<BestLeaves> leaves_;
  std::vector<char> selected_;
  std::size_t next_ = 0;
};

// A subtree's cheapest pruning for each number of leaves, from 1 up.
struct Prunings {
  Sums sums;
  std::vector<Solved> by_size;
};

Prunings find_prunings(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows,
                       std::size_t most_leaves) {
  if (!tree.is_split() || most_leaves == 1) {
    const Sums sums = sum_rows(costs, rows);
    return {sums,
            {tree.is_split() ? costs.best_leaf(sums.data())
                             : best_leaves(costs, rows)[costs.dataset().selects(tree.decision)]}};
  }
  const auto parts = costs.dataset().partition(tree.split, rows);
  const Prunings left = find_prunings(costs, tree.child(kLeft), parts[kLeft], most_leaves - 1);
  const Prunings right = find_prunings(costs, tree.child(kRight), parts[kRight], most_leaves - 1);
  Prunings both{left.sums, {}};
  for (std::size_t k = 0; k < both.sums.size(); ++k) both.sums[k] += right.sums[k];
  both.by_size.push_back(costs.best_leaf(both.sums.data()));
  const std::vector<Solved>&a = left.by_size, &b = right.by_size;
  for (std::size_t size = 2; size <= std::min(most_leaves, a.size() + b.size()); ++size) {
    const auto cost = [&](std::size_t n_left) {
      return a[n_left - 1].cost + b[size - n_left - 1].cost;
    };
    std::size_t best = size - std::min(size - 1, b.size());
    for (std::size_t n_left = best + 1; n_left <= std::min(size - 1, a.size()); ++n_left) {
      if (cost(n_left) < cost(best)) best = n_left;
    }
    both.by_size.push_back(join(costs, tree.split, {a[best - 1], b[size - best - 1]}));
  }
  return both;
}

}  // namespace

bool is_monotone(const Dataset& dataset, const Subtree& tree) {
  const Monotonicity& rule = dataset.space().monotone;
  return rule.is_empty() || rule.holds(dataset.to_tree(tree));
}

Solved label_leaves(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows) {
  if (!tree.is_split()) return costs.best_leaf(sum_rows(costs, rows).data());
  if (!costs.dataset().space().monotone.is_empty() && tree.n_leaves() <= tuning::kMostOrderedLeaves)
    return MonotoneLabeller(costs).label(tree, rows);
  const auto parts = costs.dataset().partition(tree.split, rows);
  const std::array sides{label_leaves(costs, tree.child(kLeft), parts[kLeft]),
                         label_leaves(costs, tree.child(kRight), parts[kRight])};
  const int direction = costs.dataset().direction(tree.split);
  const Solved apart = join(costs, tree.split, sides);
  if (direction == 0 || is_monotone(costs.dataset(), apart.tree)) return apart;
  // It is enough that the low side selects nobody, or that the high side selects everybody.
  Solved best{kNoRelaxedCost, {}};
  for (const Side side : {kLeft, kRight}) {
    std::array<Solved, 2> settled = sides;
    settled[side] = best_leaves(costs, parts[side])[(side == kRight) == (direction > 0)];
    Solved joined = join(costs, tree.split, std::move(settled));
    if (joined.cost < best.cost) best = std::move(joined);
  }
  return best;
}

Solved prune(const RowCosts& costs, const Subtree& tree, std::span<std::int32_t> rows,
             std::size_t most_leaves) {
  return std::ranges::min(find_prunings(costs, tree, rows, most_leaves).by_size, {}, &Solved::cost);
}

}  // namespace paritree
