#include "search/dp/tie_order.hpp"

#include <algorithm>
#include <tuple>

#include "search/dp/recursion.hpp"
#include "search/dp/sparse/solver.hpp"
#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"

namespace paritree {
namespace {

using sparse::Size;

// A subtree with at most these splits and this cost can be completed to an optimal tree.
struct Budget {
  int splits;
  RelaxedCost cost;
};
using Budgets = std::vector<Budget>;

// Wants the first split within a budget, and notes what each way to meet it leaves the left side.
struct FirstSplit final : Goal {
  RelaxedCost cap(int own) const override { return own <= bin ? budget + kRelaxedUnit : 0; }
  void found(int own, RelaxedCost, Subtree, Subtree) override {
    if (own < std::exchange(bin, own)) lefts.clear();
  }

  RelaxedCost budget = 0;
  int bin = INT32_MAX;
  Budgets lefts;
};

// A value is the cost, and the number of splits.
class CostChooser final : public TieChooser<Budgets> {
 public:
  CostChooser(const RowCosts& costs, bool is_sparse, Worker& worker)
      : costs_(costs), is_sparse_(is_sparse), worker_(worker) {}

 private:
  Answer first_shallow(const NodeData& node, int depth, const Budgets& budgets) override {
    worker_.tick(node.n_entries());
    const Solved best = best_shallow_tree(costs_, node.rows(), depth);
    const auto is_met = [&](Budget one) { return depth <= one.splits && best.cost <= one.cost; };
    if (std::ranges::none_of(budgets, is_met)) return {};
    return Choice{best.tree, {best.cost.units(), depth}};
  }

  Answer first_split(const NodeData& node, int depth, const Budgets& budgets) override {
    FirstSplit first;
    const auto search = [&](int left_splits, auto settle) {
      SplitBounds bounds(node.n_bins());
      settle(bounds);
      if (first.bin < node.n_bins() && bounds.settled[first.bin] &&
          bounds.floor(first.bin) + costs_.split_cost() <= first.budget)
        first.lefts.push_back({left_splits, bounds.sides[kLeft][first.bin]});
    };
    for (const Budget& budget : budgets) {
      const RelaxedCost cap = (first.budget = budget.cost) + kRelaxedUnit;
      if (!is_sparse_) {
        search(Size::kAny,
               [&](auto& bounds) { search_splits(node, depth, first, bounds, costs_, worker_); });
        continue;
      }
      sparse::Solver solver(node, costs_, worker_);
      const Size limit = Size::at_most(depth, budget.splits);
      const RelaxedCost whole = solver.solve(limit, cap).floor;
      if (whole >= cap) continue;
      sparse::for_each_division(limit, cap, costs_.split_cost(), [&](auto sides) {
        search(sides[kLeft].splits,
               [&](auto& bounds) { solver.settle(sides, whole, limit, first, bounds); });
      });
    }
    if (first.lefts.empty()) return {};
    const auto beside = [this, &budgets](const Choice& left) {
      Budgets rest;
      for (auto [splits, cost] : budgets) {
        if (splits < Size::kAny) splits -= 1 + static_cast<int>(left.value[1]);
        if (splits >= 0)
          rest.push_back({splits, cost - costs_.split_cost() - relaxed_cost(left.value)});
      }
      return rest;
    };
    return Opening{first.bin, {costs_.split_cost().units(), 1}, first.lefts, beside};
  }

  static RelaxedCost relaxed_cost(const std::vector<Cost>& value) {
    return RelaxedCost::of(value[0]);
  }

  const RowCosts& costs_;
  bool is_sparse_;
  Worker& worker_;
};

// The depth of the subtree that starts at `node`, which moves past it.
int skip(const ListedNode*& node) {
  if ((node++)->is_leaf()) return 0;
  const int left = skip(node);
  return 1 + std::max(left, skip(node));
}

}  // namespace

bool precedes(ListedTree a, ListedTree b) {
  const auto key = [](const ListedNode* node) {
    const auto [split, last] = *node;
    return std::tuple(skip(node), split.feature, split.code, last);
  };
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (key(&a[i]) != key(&b[i])) return key(&a[i]) < key(&b[i]);
  }
  return false;
}

Subtree first_optimal(const NodeData& node, Size limit, RelaxedCost optimum, const RowCosts& costs,
                      Worker& worker) {
  const bool is_sparse =
      limit != Size::at_most(limit.depth) || sparse::is_quicker(limit, optimum, costs.split_cost());
  return CostChooser(costs, is_sparse, worker)
      .choose(node, limit.depth, {{limit.splits, optimum}}, worker)
      .tree;
}

Subtree first_optimal_below(const NodeData& node, int bin, int depth, const SplitBounds& bounds,
                            const RowCosts& costs, Worker& worker) {
  if (depth == 2) {
    std::vector<std::int32_t> rows = node.rows();
    return complete_tree(costs, Subtree::over_stumps(node.split_at(bin)), rows);
  }
  const auto first = [&](Side side) {
    const NodeData child = node.child(bin, side, worker);
    const RelaxedCost optimum =
        bounds.settled[bin] ? bounds.sides[side][bin]
                            : optimal_subtree(child, depth - 1, kNoRelaxedCost, costs, worker).cost;
    return first_optimal(child, Size::at_most(depth - 1), optimum, costs, worker);
  };
  return Subtree::branch(node.split_at(bin), first(kLeft), first(kRight));
}

}  // namespace paritree
