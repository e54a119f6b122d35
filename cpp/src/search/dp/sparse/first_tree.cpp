// The canonical tree among the optimal ones: at each node the shallowest, then the first split,
// then the first left subtree that some right one completes.
#include <algorithm>
#include <stdexcept>

#include "search/dp/sparse/solver.hpp"
#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"

namespace paritree::sparse {
namespace {

// A subtree with at most these splits and this cost can be completed to an optimal tree.
struct Budget {
  int splits;
  RelaxedCost cost;
};

// Wants the first split within a budget, and notes what each way to meet it leaves the left side.
class FirstSplit final : public Goal {
 public:
  void search(Solver& solver, const NodeData& node, Size limit, RelaxedCost cost,
              RelaxedCost split_cost) {
    cap_ = cost + kRelaxedUnit;
    const RelaxedCost whole = solver.solve(limit, cap_).floor;
    if (whole > cost) return;
    for_each_division(limit, cap_, split_cost, [&](auto sides) {
      SplitBounds bounds(node.n_bins());
      found_ = false;
      solver.settle(sides, whole, limit, *this, bounds);
      if (found_) lefts_.push_back({sides[kLeft].splits, bounds.sides[kLeft][bin_]});
    });
  }

  RelaxedCost cap(int bin) const override { return bin <= bin_ ? cap_ : 0; }
  void found(int bin, RelaxedCost, Subtree, Subtree) override {
    if (bin < bin_) lefts_.clear();
    bin_ = bin;
    found_ = true;
  }

  int bin() const { return bin_; }
  const std::vector<Budget>& lefts() const { return lefts_; }

 private:
  RelaxedCost cap_ = 0;
  int bin_ = INT32_MAX;
  bool found_ = false;
  std::vector<Budget> lefts_;
};

class Chooser {
 public:
  Chooser(const RowCosts& costs, Worker& worker) : costs_(costs), worker_(worker) {}

  // `make_node` is only called if the subtree is no leaf and no stump.
  template <class MakeNode>
  Attained choose(std::span<std::int32_t> rows, int depth, const std::vector<Budget>& budgets,
                  MakeNode make_node) {
    for (int splits = 0; splits <= std::min(depth, 1); ++splits) {
      const Solved shallow = best_shallow_tree(costs_, rows, splits);
      if (std::ranges::any_of(budgets, [&](const Budget& budget) {
            return splits <= budget.splits && shallow.cost <= budget.cost;
          })) {
        return {shallow.cost, {splits, splits}, shallow.tree};
      }
    }
    return choose_split(rows, depth, budgets, make_node());
  }

 private:
  Attained choose_split(std::span<std::int32_t> rows, int depth, std::vector<Budget> budgets,
                        const NodeData& node) {
    FirstSplit first;
    {
      Solver solver(node, costs_, worker_);
      depth = least_depth(solver, depth, budgets);
      for (const Budget& budget : budgets) {
        first.search(solver, node, Size::at_most(depth, budget.splits), budget.cost,
                     costs_.split_cost());
      }
    }
    if (first.lefts().empty()) throw std::logic_error("The search lost a tree that it had found.");
    const Split split = node.split_at(first.bin());
    const auto parts = costs_.dataset().partition(split, rows);
    const auto choose_side = [&](Side side, const std::vector<Budget>& allowed) {
      return choose(parts[side], depth - 1, allowed,
                    [&] { return node.child(first.bin(), side, worker_); });
    };
    const Attained left = choose_side(kLeft, first.lefts());
    for (Budget& budget : budgets) {
      if (budget.splits < Size::kAny) budget.splits -= 1 + left.size.splits;
      budget.cost -= costs_.split_cost() + left.cost;
    }
    std::erase_if(budgets, [](const Budget& budget) { return budget.splits < 0; });
    const Attained right = choose_side(kRight, budgets);
    return {left.cost + right.cost + costs_.split_cost(),
            {depth, 1 + left.size.splits + right.size.splits},
            Subtree::branch(split, left.tree, right.tree)};
  }

  // Going down from a tree in hand, only the last depth tried needs a proof.
  static int least_depth(Solver& solver, int most, const std::vector<Budget>& budgets) {
    int least = most + 1;
    for (const Budget& budget : budgets) {
      while (least > 2) {
        const Known known =
            solver.solve(Size::at_most(least - 1, budget.splits), budget.cost + kRelaxedUnit);
        if (known.floor > budget.cost) break;
        least = known.best.size.depth;
      }
    }
    return least;
  }

  const RowCosts& costs_;
  Worker& worker_;
};

}  // namespace

Subtree first_tree(Size limit, RelaxedCost optimum, const RowCosts& costs, Worker& worker) {
  const NodeData& root = costs.dataset().root();
  std::vector<std::int32_t> rows = root.rows();
  return Chooser(costs, worker)
      .choose(rows, limit.depth, {{limit.splits, optimum}},
              [&]() -> const NodeData& { return root; })
      .tree;
}

}  // namespace paritree::sparse
