#include "search/priced_solver.hpp"

#include <algorithm>

#include "search/pair_solver.hpp"
#include "search/stump_solver.hpp"

namespace paritree {
namespace {

// Past this, clearing and scanning the pair tables costs more than visiting the points.
constexpr std::size_t kMostPairBytes = std::size_t{1} << 29;

// Wants the one best split.
class BestSplit final : public Goal {
 public:
  BestSplit(const View& view, Cost floor, Cost cap) : view_(view), floor_(floor), cap_(cap) {}

  void offer(const Solved& solved) {
    if (solved.cost >= cap_) return;
    cap_ = solved.cost;
    best_ = solved;
  }
  // A tree that meets the known floor cannot be beaten.
  Cost cap(int) const override { return cap_ <= floor_ ? 0 : cap_; }
  void found(int bin, Cost cost, Subtree left, Subtree right) override {
    offer({cost, left.is_open() && right.is_open()
                     ? Subtree::over_stumps(view_.split_at(bin))
                     : Subtree::branch(view_.split_at(bin), std::move(left), std::move(right))});
    best_bin_ = bin;
  }
  const std::optional<Solved>& best() const { return best_; }
  int best_bin() const { return best_bin_; }

 private:
  const View& view_;
  Cost floor_;
  Cost cap_;
  std::optional<Solved> best_;
  int best_bin_ = -1;
};

// Wants every split below a cap.
class AllSplits final : public Goal {
 public:
  explicit AllSplits(Cost cap) : cap_(cap) {}
  Cost cap(int) const override { return cap_; }
  void found(int, Cost, Subtree, Subtree) override {}

 private:
  Cost cap_;
};

// `bounds` may start above zero. `probe` comes in as a split to try first, and leaves as the best.
Solved solve_node(const View& view, int depth, Cost floor, Cost cap, const Pricing& pricing,
                  Worker& worker, SplitBounds& bounds, int& probe) {
  worker.count_subproblem();
  const Solved shallow = best_shallow_tree(pricing, view.points(), depth == 1);
  if (depth <= 1 || view.n_columns() == 0 ||
      shallow.cost <= std::max(floor, pricing.split_cost())) {
    worker.tick(view.n_cells());
    return shallow;
  }
  BestSplit goal(view, floor, cap);
  goal.offer(shallow);
  const Masses masses(view, pricing);
  SplitSearch search(view, masses, pricing.split_cost(), bounds, goal);
  const auto solver =
      ChildSolverFactory(view, depth, pricing, worker.control().bytes_free()).make(worker);
  const Solved whole = solver->solve_whole(kNoCost);
  goal.offer(whole);
  search.bound_by_whole(whole.cost);
  if (probe < 0 && whole.tree.is_split()) probe = view.find_bin(whole.tree.split);
  search.run(*solver, probe);
  if (goal.best_bin() >= 0) probe = goal.best_bin();
  if (goal.best()) return *goal.best();

  Cost lowest = whole.cost;
  for (const Column& column : view.columns()) {
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      lowest = std::min(lowest, bounds.floor(bin) + pricing.split_cost());
    }
  }
  return {std::max(lowest, floor), {}};
}

template <class Solve>
Solved through_cache(const Pricing& pricing, const Path& path, int depth, Cost floor, Cost cap,
                     Solve solve) {
  if (const auto known = pricing.cache().find(path, depth)) {
    if (known->exact || known->solved.cost >= cap) return known->solved;
    floor = std::max(floor, known->solved.cost);
  }
  Solved solved = solve(floor);
  pricing.cache().store(path, depth, {solved, solved.cost < cap});
  return solved;
}

// Solves each child as a node of its own. A hint holds the child's two bounds for each of this
// node's bins, then one more than the bin of its best split.
class RecursiveSolver final : public ChildSolver {
 public:
  RecursiveSolver(const View& view, int child_depth, const Pricing& pricing, Worker& worker)
      : view_(view), depth_(child_depth), pricing_(pricing), worker_(worker) {}

  Solved solve_whole(Cost cap) override {
    return solve_priced(view_, depth_, cap, pricing_, worker_);
  }

  Solved solve(int bin, Side side, Cost floor, Cost cap, Hint& hint) override {
    return through_cache(pricing_, view_.path_to(bin, side), depth_, floor, cap, [&](Cost known) {
      const View child = view_.child(bin, side, worker_);
      SplitBounds bounds(child.n_bins());
      int probe = hint ? read_hint(*hint, child, bounds) : -1;
      Solved solved = solve_node(child, depth_, known, cap, pricing_, worker_, bounds, probe);
      hint = write_hint(hint, child, bounds, probe);
      return solved;
    });
  }

 private:
  // Visits each of the child's splits with each of this node's that divides the child alike.
  template <class Visit>
  static void for_each_match(const View& child, Visit visit) {
    for (const Column& column : child.columns()) {
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        const int end = column.categorical ? child.parent_bin(bin) + 1 : child.parent_bin(bin + 1);
        for (int parent = child.parent_bin(bin); parent < end; ++parent) visit(bin, parent);
      }
    }
  }

  int read_hint(const std::vector<Cost>& hint, const View& child, SplitBounds& bounds) const {
    int probe = -1;
    for_each_match(child, [&](int bin, int parent) {
      for (const Side side : {kLeft, kRight}) {
        bounds.sides[side][bin] = std::max(bounds.sides[side][bin], hint[2 * parent + side]);
      }
      if (parent + 1 == hint.back()) probe = bin;
    });
    return probe;
  }

  Hint write_hint(const Hint& old, const View& child, const SplitBounds& bounds, int probe) const {
    auto hint = old ? std::make_shared<std::vector<Cost>>(*old)
                    : std::make_shared<std::vector<Cost>>(2 * view_.n_bins() + 1, 0);
    for_each_match(child, [&](int bin, int parent) {
      for (const Side side : {kLeft, kRight}) (*hint)[2 * parent + side] = bounds.sides[side][bin];
    });
    if (probe >= 0) hint->back() = child.parent_bin(probe) + 1;
    return hint;
  }

  const View& view_;
  int depth_;
  const Pricing& pricing_;
  Worker& worker_;
};

// Children of depth two are too many to remember, except below tests with few alternatives,
// which the search meets again in another order.
class CachedPairSolver final : public ChildSolver {
 public:
  CachedPairSolver(const View& view, const Pricing& pricing, Worker& worker)
      : view_(view), pricing_(pricing), pairs_(make_pair_solver(view, pricing, worker)) {}

  static bool recurs(const Pricing& pricing, int feature) {
    const Column& column = pricing.dataset().root().columns()[feature];
    return column.categorical || column.n_bins <= 8;
  }

  Solved solve_whole(Cost cap) override { return pairs_->solve_whole(cap); }

  Solved solve(int bin, Side side, Cost floor, Cost cap, Hint& hint) override {
    const auto solve = [&](Cost known) { return pairs_->solve(bin, side, known, cap, hint); };
    if (!recurs(pricing_, view_.split_at(bin).feature)) return solve(floor);
    return through_cache(pricing_, view_.path_to(bin, side), 2, floor, cap, solve);
  }

 private:
  const View& view_;
  const Pricing& pricing_;
  std::unique_ptr<ChildSolver> pairs_;
};

}  // namespace

ChildSolverFactory::ChildSolverFactory(const View& view, int depth, const Pricing& pricing,
                                       std::size_t bytes_free)
    : view_(view),
      depth_(depth),
      pricing_(pricing),
      use_pairs_(depth == 3 &&
                 pair_solver_bytes(view, pricing) <= std::min(kMostPairBytes, bytes_free / 4)) {}

std::unique_ptr<ChildSolver> ChildSolverFactory::make(Worker& worker) const {
  if (depth_ == 2) return make_stump_solver(view_, pricing_, worker);
  if (!use_pairs_) return std::make_unique<RecursiveSolver>(view_, depth_ - 1, pricing_, worker);
  const auto& tests = view_.path().tests();
  if (std::any_of(tests.begin(), tests.end(), [&](const Path::Test& test) {
        return CachedPairSolver::recurs(pricing_, test.split.feature);
      })) {
    return std::make_unique<CachedPairSolver>(view_, pricing_, worker);
  }
  return make_pair_solver(view_, pricing_, worker);
}

Solved solve_priced(const View& view, int depth, Cost cap, const Pricing& pricing, Worker& worker) {
  return through_cache(pricing, view.path(), depth, 0, cap, [&](Cost floor) {
    SplitBounds bounds(view.n_bins());
    int probe = -1;
    return solve_node(view, depth, floor, cap, pricing, worker, bounds, probe);
  });
}

SplitBounds settle_splits(const View& view, int depth, Cost cap, const Pricing& pricing,
                          Worker& worker) {
  worker.count_subproblem();
  SplitBounds bounds(view.n_bins());
  AllSplits goal(cap);
  const Masses masses(view, pricing);
  SplitSearch search(view, masses, pricing.split_cost(), bounds, goal);
  const auto solver =
      ChildSolverFactory(view, depth, pricing, worker.control().bytes_free()).make(worker);
  search.bound_by_whole(solver->solve_whole(kNoCost).cost);
  search.run(*solver, -1);
  return bounds;
}

}  // namespace paritree
