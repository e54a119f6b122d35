#include "search/dp/recursion.hpp"

#include <algorithm>

#include "search/dp/bitset/solver.hpp"
#include "search/dp/histogram/depth_three.hpp"
#include "search/dp/histogram/depth_two.hpp"
#include "search/dp/sparse/sparse.hpp"

namespace paritree {
namespace {

// Wants the one best split.
class BestSplit final : public Goal {
 public:
  BestSplit(const NodeData& node, RelaxedCost floor, RelaxedCost cap)
      : node_(node), floor_(floor), cap_(cap) {}

  void offer(const Solved& solved) {
    if (solved.cost >= cap_) return;
    cap_ = solved.cost;
    best_ = solved;
  }
  // A tree that meets the known floor cannot be beaten.
  RelaxedCost cap(int) const override { return cap_ <= floor_ ? 0 : cap_; }
  void found(int bin, RelaxedCost cost, Subtree left, Subtree right) override {
    offer({cost, left.is_open() && right.is_open()
                     ? Subtree::over_stumps(node_.split_at(bin))
                     : Subtree::branch(node_.split_at(bin), std::move(left), std::move(right))});
    best_bin_ = bin;
  }
  const std::optional<Solved>& best() const { return best_; }
  int best_bin() const { return best_bin_; }

 private:
  const NodeData& node_;
  RelaxedCost floor_;
  RelaxedCost cap_;
  std::optional<Solved> best_;
  int best_bin_ = -1;
};

// Wants every split below its cap.
class AllSplits final : public Goal {
 public:
  AllSplits(RelaxedCost cap, std::span<const RelaxedCost> caps) : cap_(cap), caps_(caps) {}
  RelaxedCost cap(int bin) const override { return caps_.empty() ? cap_ : caps_[bin]; }
  void found(int, RelaxedCost, Subtree, Subtree) override {}

 private:
  RelaxedCost cap_;
  std::span<const RelaxedCost> caps_;
};

// `bounds` may start above zero. `probe` comes in as a split to try first, and leaves as the best.
Solved solve_node(const NodeData& node, int depth, RelaxedCost floor, RelaxedCost cap,
                  const RowCosts& costs, Worker& worker, SplitBounds& bounds, int& probe) {
  worker.count_subproblem();
  const Solved shallow = best_shallow_tree(costs, node.rows(), depth == 1);
  if (depth <= 1 || node.n_columns() == 0 || shallow.cost <= std::max(floor, costs.split_cost())) {
    worker.tick(node.n_entries());
    return shallow;
  }
  BestSplit goal(node, floor, cap);
  goal.offer(shallow);
  if (worker.watch()) bounds.watched = worker.watch()->split_of(node, depth, costs);
  const Masses masses(node, costs);
  SplitSearch search(node, masses, costs.split_cost(), bounds, goal);
  const auto solver =
      ChildSolverFactory(node, depth, costs, worker.kernels(), worker.control().bytes_free())
          .make(worker);
  bounds.check("the bounds inherited from a subset");
  const Solved whole = solver->solve_whole(kNoRelaxedCost);
  goal.offer(whole);
  search.bound_by_whole(whole.cost);
  if (probe < 0 && whole.tree.is_split()) probe = node.find_bin(whole.tree.split);
  search.run(*solver, probe);
  if (goal.best_bin() >= 0) probe = goal.best_bin();
  if (goal.best()) return *goal.best();

  RelaxedCost lowest = whole.cost;
  for (const Column& column : node.columns()) {
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      lowest = std::min(lowest, bounds.floor(bin) + costs.split_cost());
    }
  }
  return {std::max(lowest, floor), {}};
}

template <class Solve>
Solved through_cache(const RowCosts& costs, const Path& path, int depth, RelaxedCost floor,
                     RelaxedCost cap, Solve solve) {
  return costs.through_cache(path, depth, floor, cap, [&](RelaxedCost known) {
    Solved solved = solve(known);
    const bool exact = solved.cost < cap;
    return RowCosts::Known{std::move(solved), exact};
  });
}

// Solves each child as a node of its own. A hint holds the child's two bounds for each of this
// node's bins, and one more than the bin of its best split.
class RecursiveSolver final : public ChildSolver {
 public:
  RecursiveSolver(const NodeData& node, int child_depth, const RowCosts& costs, Worker& worker)
      : node_(node), depth_(child_depth), costs_(costs), worker_(worker) {}

  Solved solve_whole(RelaxedCost cap) override {
    return optimal_subtree(node_, depth_, cap, costs_, worker_);
  }

  Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint& hint) override {
    return through_cache(
        costs_, node_.path_to(bin, side), depth_, floor, cap, [&](RelaxedCost known) {
          const NodeData child = node_.child(bin, side, worker_);
          SplitBounds bounds(child.n_bins());
          int probe = hint ? read_hint(*hint, child, bounds) : -1;
          Solved solved = solve_node(child, depth_, known, cap, costs_, worker_, bounds, probe);
          hint = write_hint(hint, child, bounds, probe);
          return solved;
        });
  }

 private:
  // Visits each of the child's splits with each of this node's that divides the child alike.
  template <class Visit>
  static void for_each_match(const NodeData& child, Visit visit) {
    for (const Column& column : child.columns()) {
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        const int end = column.categorical ? child.parent_bin(bin) + 1 : child.parent_bin(bin + 1);
        for (int parent = child.parent_bin(bin); parent < end; ++parent) visit(bin, parent);
      }
    }
  }

  int read_hint(const InnerBounds& hint, const NodeData& child, SplitBounds& bounds) const {
    int probe = -1;
    for_each_match(child, [&](int bin, int parent) {
      for (const Side side : {kLeft, kRight}) {
        bounds.sides[side][bin] = std::max(bounds.sides[side][bin], hint.bounds[2 * parent + side]);
      }
      if (parent + 1 == hint.best) probe = bin;
    });
    return probe;
  }

  Hint write_hint(const Hint& old, const NodeData& child, const SplitBounds& bounds,
                  int probe) const {
    auto hint = old ? std::make_shared<InnerBounds>(*old) : std::make_shared<InnerBounds>();
    hint->bounds.resize(2 * node_.n_bins(), 0);
    for_each_match(child, [&](int bin, int parent) {
      for (const Side side : {kLeft, kRight})
        hint->bounds[2 * parent + side] = bounds.sides[side][bin];
    });
    if (probe >= 0) hint->best = child.parent_bin(probe) + 1;
    return hint;
  }

  const NodeData& node_;
  int depth_;
  const RowCosts& costs_;
  Worker& worker_;
};

// Children of depth two are too many to remember, except below tests with few alternatives,
// which the search meets again in another order.
class CachedDepthThreeSolver final : public ChildSolver {
 public:
  CachedDepthThreeSolver(const NodeData& node, const RowCosts& costs, Worker& worker)
      : node_(node), costs_(costs), tables_(make_depth_three_solver(node, costs, worker)) {}

  static bool recurs(const RowCosts& costs, int feature) {
    const Column& column = costs.dataset().root().columns()[feature];
    return column.categorical || column.n_bins <= 8;
  }

  Solved solve_whole(RelaxedCost cap) override { return tables_->solve_whole(cap); }

  Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint& hint) override {
    const auto solve = [&](RelaxedCost known) {
      return tables_->solve(bin, side, known, cap, hint);
    };
    if (!recurs(costs_, node_.split_at(bin).feature)) return solve(floor);
    return through_cache(costs_, node_.path_to(bin, side), 2, floor, cap, solve);
  }

 private:
  const NodeData& node_;
  const RowCosts& costs_;
  std::unique_ptr<ChildSolver> tables_;
};

}  // namespace

ChildSolverFactory::ChildSolverFactory(const NodeData& node, int depth, const RowCosts& costs,
                                       const simd::KernelTable& kernels, std::size_t bytes_free)
    : node_(node),
      depth_(depth),
      costs_(costs),
      use_bitsets_(prefers_bitsets(node, depth, costs, kernels, bytes_free / 4)) {}

std::unique_ptr<ChildSolver> ChildSolverFactory::make(Worker& worker) const {
  if (depth_ == 2) return make_depth_two_solver(node_, costs_, worker);
  if (use_bitsets_) return make_bitset_solver(node_, depth_, costs_, worker);
  if (depth_ > 3) return std::make_unique<RecursiveSolver>(node_, depth_ - 1, costs_, worker);
  const auto& tests = node_.path().tests();
  if (std::any_of(tests.begin(), tests.end(), [&](const Path::Test& test) {
        return CachedDepthThreeSolver::recurs(costs_, test.split.feature);
      })) {
    return std::make_unique<CachedDepthThreeSolver>(node_, costs_, worker);
  }
  return make_depth_three_solver(node_, costs_, worker);
}

Solved optimal_subtree(const NodeData& node, int depth, RelaxedCost cap, const RowCosts& costs,
                       Worker& worker) {
  if (const auto limit = sparse::Size::at_most(depth);
      sparse::is_quicker(limit, cap, costs.split_cost()))
    return sparse::optimal_subtree(node, limit, cap, costs, worker);
  return through_cache(costs, node.path(), depth, 0, cap, [&](RelaxedCost floor) {
    SplitBounds bounds(node.n_bins());
    int probe = -1;
    return solve_node(node, depth, floor, cap, costs, worker, bounds, probe);
  });
}

SplitBounds settle_splits(const NodeData& node, int depth, RelaxedCost cap, const RowCosts& costs,
                          Worker& worker, std::span<const RelaxedCost> caps) {
  SplitBounds bounds(node.n_bins());
  AllSplits goal(cap, caps);
  const auto limit = sparse::Size::at_most(depth);
  if (worker.watch()) bounds.watched = worker.watch()->split_of(node, depth, costs);
  if (!sparse::is_quicker(limit, cap, costs.split_cost())) {
    search_splits(node, depth, goal, bounds, costs, worker);
  } else if (const Solved whole = sparse::optimal_subtree(node, limit, cap, costs, worker);
             whole.cost < cap) {
    sparse::search_splits(node, depth, whole.cost, goal, bounds, costs, worker);
  }
  return bounds;
}

RelaxedCost search_splits(const NodeData& node, int depth, Goal& goal, SplitBounds& bounds,
                          const RowCosts& costs, Worker& worker, RelaxedCost grain) {
  worker.count_subproblem();
  const Masses masses(node, costs);
  SplitSearch search(node, masses, costs.split_cost(), bounds, goal);
  const auto solver =
      ChildSolverFactory(node, depth, costs, worker.kernels(), worker.control().bytes_free())
          .make(worker);
  const RelaxedCost whole = solver->solve_whole(kNoRelaxedCost).cost;
  search.bound_by_whole(whole);
  for (const Column& column : node.columns()) {
    std::vector<Interval> pending{{column.first_bin, column.first_bin + column.n_splits() - 1}};
    while (!pending.empty()) {
      Interval interval = std::move(pending.back());
      pending.pop_back();
      if (!search.trim(interval)) continue;
      const RelaxedCost before =
          interval.first > column.first_bin ? masses.left[interval.first - 1] : 0;
      if (column.categorical || masses.left[interval.last + 1] - before >= grain)
        search.step(std::move(interval), *solver, pending);
    }
  }
  return whole;
}

}  // namespace paritree
