// Coarse bins and tiers of columns, which small tables take only when the kernels ask for them.
#include "bench.hpp"
#include "brute_force.hpp"
#include "search/dp/histogram/depth_three.hpp"
#include "search/dp/histogram/layout.hpp"
#include "search/search.hpp"

namespace {

simd::KernelTable any_kernels(Maker& maker, double size_scale) {
  const auto& tables = testable_kernels();
  simd::KernelTable kernels = with_method(tables[maker.below(std::ssize(tables))], false);
  kernels.size_scale = size_scale;
  return kernels;
}

Problem many_valued(Maker& maker, int n_rows, int n_columns) {
  const int n_classes = maker.one_in(3) ? 3 + maker.below(4) : 2;
  return maker.problem(n_rows, n_columns, 2 * n_rows, n_classes, 2,
                       maker.one_in(2) ? Rules{} : maker.rules(n_classes),
                       std::array{1, 1, 300, 40'000'000}[maker.below(4)]);
}

}  // namespace

TEST(closed_coarse_bins_hold_no_better_stump) {
  FOR_SEEDS(60) {
    Maker maker(harness::seed);
    Problem problem = many_valued(maker, 30 + maker.below(250), 1 + maker.below(4));
    check_bounds(std::move(problem), 2, maker, any_kernels(maker, 0.002));
  }
}

// Each side is a superset of the last, whose hint it gets, and the caps fall around its optimum.
TEST(bounds_by_block_hold_along_a_growing_side) {
  int n_tiered = 0, n_coarse = 0;
  FOR_SEEDS(50) {
    Maker maker(harness::seed);
    Problem problem = many_valued(maker, 50 + maker.below(70), 4 + maker.below(3));
    Bench bench(std::move(problem), maker, any_kernels(maker, maker.one_in(4) ? 0.006 : 0.002));
    const NodeData& root = bench.dataset.root();
    const RowCosts& costs = bench.relaxed.costs;
    const std::vector<Layout> layouts = lay_out(root, costs, 4, true, bench.worker);
    n_tiered += layouts.size() > 1;
    n_coarse += layouts.back().shape.coarse > 0;
    const auto solver = make_depth_three_solver(root, costs, bench.worker);
    for (const Side side : {kLeft, kRight}) {
      const Column& column = root.columns()[maker.below(root.n_columns())];
      Hint hint;
      for (int i = maker.below(2); i < column.n_splits(); i += 1 + maker.below(column.n_bins / 2)) {
        const int bin = column.first_bin + (side == kLeft ? i : column.n_splits() - 1 - i);
        const RelaxedCost truth = bench.optimum(bench.sides(root.rows(), bin)[side], 2);
        const RelaxedCost cap = RelaxedCost::of(truth.units() / 8 * (6 + maker.below(5)) + 1);
        if (column.categorical) hint = nullptr;
        const RelaxedCost cost = solver->solve(bin, side, 0, cap, hint).cost;
        CHECK(truth < cap ? cost == truth : cap <= cost && cost <= truth);
      }
    }
  }
  CHECK(n_tiered > 10 && n_coarse > 10);
}

// The tiniest tables have a brute force, and larger ones the search with every threshold in a lane.
TEST(coarse_bins_and_tiers_keep_the_watched_optimum) {
  FOR_SEEDS(40) {
    Maker maker(harness::seed);
    const bool is_tiny = maker.one_in(2);
    Rules rules;
    if (maker.one_in(2)) rules.max_disparity = 0.02 * (1 + maker.below(5));
    if (is_tiny && maker.one_in(2)) rules = maker.rules(2);
    const Problem problem = maker.problem(is_tiny ? 14 : 300, is_tiny ? 3 : 5, 400, 2, 2, rules);
    SearchOptions options;
    options.kernels = any_kernels(maker, HUGE_VAL);
    const Outcome fine = search(problem, options);
    options.watched = fine.tree;
    if (is_tiny) {
      BruteForce brute_force(problem);
      const std::optional<Cost> optimum = brute_force.optimum(3);
      CHECK(optimum ? fine.objective == *optimum : fine.status == Status::infeasible);
      options.watched = brute_force.tree();
    }
    options.kernels = any_kernels(maker, 0.001);
    const Outcome coarse = search(problem, options);
    CHECK(coarse.status == fine.status && coarse.tree == fine.tree);
  }
}
