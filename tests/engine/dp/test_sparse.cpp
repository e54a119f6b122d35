// The search for sparse trees, against a recursion with no bound.
#include <map>

#include "bench.hpp"
#include "brute_force.hpp"
#include "search/dp/sparse/solver.hpp"
#include "search/dp/sparse/sparse.hpp"
#include "search/dp/tie_order.hpp"
#include "search/proof/session.hpp"

namespace {

using Rows = std::vector<std::int32_t>;
using sparse::Size;

// Tries every split, and every way to share the splits allowed between its sides.
class Plain {
 public:
  explicit Plain(const Bench& bench) : bench_(bench), split_cost_(bench.relaxed.split_cost()) {}

  RelaxedCost optimum(const Rows& rows, Size limit) {
    const auto key = std::tuple(rows, limit.depth, limit.splits);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    RelaxedCost best = bench_.optimum(rows, 0);
    for (int bin = 0; limit.splits > 0 && bin < bench_.dataset.root().n_bins(); ++bin) {
      const auto [left, right] = bench_.sides(rows, bin);
      if (left.empty() || right.empty()) continue;
      const bool counts = limit.splits < Size::full(limit.depth);
      for (int own = 0; own < (counts ? limit.splits : 1); ++own) {
        const auto side = [&](const Rows& part, int splits) {
          return optimum(part, Size::at_most(limit.depth - 1, counts ? splits : Size::kAny));
        };
        best = std::min(best, split_cost_ + side(left, own) + side(right, limit.splits - 1 - own));
      }
    }
    return known_[key] = best;
  }

 private:
  const Bench& bench_;
  RelaxedCost split_cost_;
  std::map<std::tuple<Rows, int, int>, RelaxedCost> known_;
};

// Some have enough rows for bitsets of many-valued columns, some enough values for long chains.
Problem penalised(Maker& maker, bool constrained) {
  const int n_classes = maker.one_in(3) ? 3 : 2;
  Rules rules = constrained ? maker.rules(n_classes) : Rules{};
  rules.leaf_penalty = maker.one_in(8) ? 0 : 0.005 * (1 + maker.below(6));
  const auto [n_rows, n_columns, most_values] = std::array<std::array<int, 3>, 4>{
      {{40, 2, 20}, {60, 3, 5}, {150, 5, 3}, {24, 6, 3}}}[maker.below(4)];
  return maker.problem(n_rows, n_columns, most_values, n_classes, 2, rules,
                       std::array{1, 1, 3, 40'000'000}[maker.below(4)]);
}

Size random_limit(Maker& maker) {
  return Size::at_most(maker.one_in(2) ? kAnyDepth : 1 + maker.below(5),
                       maker.one_in(2) ? Size::kAny : 1 + maker.below(5));
}

int splits_of(const Subtree& tree) {
  return tree.is_split() ? 1 + splits_of(tree.child(kLeft)) + splits_of(tree.child(kRight)) : 0;
}

class Below final : public Goal {
 public:
  explicit Below(RelaxedCost cap) : cap_(cap) {}
  RelaxedCost cap(int) const override { return cap_; }
  void found(int, RelaxedCost, Subtree, Subtree) override {}

 private:
  RelaxedCost cap_;
};

}  // namespace

// One cache serves all the limits and caps, in a random order.
TEST(sparse_bounds_and_the_cache_keep_the_optimum_under_any_limit) {
  int n_deep = 0;
  FOR_SEEDS(80) {
    Maker maker(harness::seed);
    Bench bench(penalised(maker, harness::seed % 2), maker);
    const NodeData& root = bench.dataset.root();
    const RowCosts& costs = bench.relaxed.costs;
    Plain plain(bench);
    for (int round = 0; round < 5; ++round) {
      const Size limit = random_limit(maker);
      const RelaxedCost best = plain.optimum(root.rows(), limit);
      const RelaxedCost low = RelaxedCost::of(best.units() / 4 * maker.below(4));
      for (const RelaxedCost cap : {low, maker.one_in(2) ? best : low}) {
        const RelaxedCost floor =
            sparse::optimal_subtree(root, limit, cap, costs, bench.worker).cost;
        CHECK(cap <= floor && floor <= best);
      }
      const Solved solved = sparse::optimal_subtree(
          root, limit, maker.one_in(2) ? best + kRelaxedUnit : kNoRelaxedCost, costs, bench.worker);
      CHECK(solved.cost == best);
      Rows rows = root.rows();
      for (const Subtree& tree : {complete_tree(costs, solved.tree, rows),
                                  first_optimal(root, limit, best, costs, bench.worker)}) {
        const Candidate counted = measure(bench.dataset, tree);
        CHECK(Size{tree.depth(), splits_of(tree)}.fits(limit));
        CHECK(bench.relaxed.relaxed_cost(counted.objective, counted.selected) ==
              best + costs.total_shift());
        n_deep += tree.depth() > 3;
      }
    }
  }
  CHECK(n_deep > 20);
}

TEST(sparse_splits_below_a_cap_are_settled_and_no_bound_is_too_high) {
  FOR_SEEDS(80) {
    Maker maker(harness::seed);
    Bench bench(penalised(maker, harness::seed % 2), maker);
    const NodeData& root = bench.dataset.root();
    if (root.n_columns() == 0) continue;
    const NodeData child = root.child(0, maker.one_in(2) ? kLeft : kRight, bench.worker);
    const NodeData& node = maker.one_in(3) ? child : root;
    const int depth = maker.one_in(2) ? kAnyDepth : 2 + maker.below(4);
    Plain plain(bench);
    const RelaxedCost best = plain.optimum(node.rows(), Size::at_most(depth));
    const RelaxedCost cap = best + RelaxedCost::of(1 + best.units() / 8 * maker.below(3));
    Below goal(cap);
    SplitBounds bounds(node.n_bins());
    sparse::search_splits(node, depth, maker.one_in(2) ? best : 0, goal, bounds,
                          bench.relaxed.costs, bench.worker);
    for (const Column& column : node.columns()) {
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        const auto sides = bench.sides(node.rows(), bench.dataset.bin_of(node.split_at(bin)));
        RelaxedCost cost = 0;
        for (const Side side : {kLeft, kRight}) {
          const RelaxedCost truth = plain.optimum(sides[side], Size::at_most(depth - 1));
          CHECK(bounds.sides[side][bin] <= truth);
          cost += truth;
        }
        CHECK(bounds.settled[bin] ? bounds.floor(bin) == cost
                                  : cost + bench.relaxed.split_cost() >= cap);
      }
    }
  }
}

namespace {

Problem small(Maker& maker, bool constrained) {
  Rules rules = constrained ? maker.rules(2) : Rules{};
  if (maker.one_in(2)) rules.space.max_leaves = 5 + maker.below(3);
  const bool is_free = rules.space.max_leaves < INT64_MAX && maker.one_in(2);
  rules.leaf_penalty = is_free ? 0 : 0.01 * (1 + maker.below(4));
  return constrained ? maker.problem(14, 2 + maker.below(2), 4, 2, 2, rules)
                     : maker.problem(20 + maker.below(20), 3, 4, 2 + maker.below(2), 2, rules);
}

}  // namespace

// Every split parts some rows, so no tree is deeper than they are many.
TEST(a_sparse_proof_covers_every_depth_with_and_without_constraints) {
  FOR_SEEDS(60) {
    Maker maker(harness::seed);
    const Problem problem = small(maker, harness::seed % 3 > 0);
    SearchOptions options;
    options.max_depth = maker.one_in(2) ? std::nullopt : std::optional(4 + maker.below(3));
    options.threads = 1 + maker.below(2);
    BruteForce brute_force(problem);
    const std::optional<Cost> best =
        brute_force.optimum(options.max_depth.value_or(problem.table().n_rows()));
    options.watched = brute_force.tree();
    const Outcome outcome = search(problem, options);
    CHECK(outcome.status == (best ? Status::optimal : Status::infeasible));
    CHECK(!best || (outcome.objective == *best && outcome.lower_bound == *best));
  }
}

// The parts of a search go by root splits and the enumeration, which have their own tie rule.
TEST(the_first_sparse_tree_is_the_one_that_the_enumeration_finds) {
  FOR_SEEDS(120) {
    Maker maker(harness::seed);
    const Problem problem = small(maker, harness::seed % 4 == 0);
    SearchOptions options;
    options.max_depth = 4 + maker.below(3);
    const Outcome whole = search(problem, options);
    Session lead(problem, options);
    SearchOptions turn;
    turn.splits = {0, 0};
    lead.resume(turn);
    const int n_splits = static_cast<int>(lead.bounds().size());
    for (const SplitRange range :
         {SplitRange{0, n_splits / 2}, SplitRange{n_splits / 2, n_splits}}) {
      turn.splits = range;
      lead.resume(turn);
    }
    CHECK(whole.tree == lead.resume({}).tree);
  }
}
