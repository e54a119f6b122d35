// Each rule that lets the search skip work, against trying everything.
#include <algorithm>

#include "harness.hpp"
#include "search/data/candidate.hpp"
#include "search/dp/depth_two.hpp"
#include "search/dp/recursion.hpp"
#include "search/enumerate/pareto_set.hpp"
#include "search/enumerate/stumps.hpp"
#include "tables.hpp"

using namespace paritree;

namespace {

// A problem under random multipliers.
struct Bench {
  Bench(Problem made, Maker& maker)
      : problem(std::move(made)),
        runtime{control, maker.one_in(3) ? simd::portable_kernels() : simd::best_kernels()},
        dataset(problem, true, worker),
        basis(dataset, problem.constraints(), 1),
        relaxed_problem(Relaxation(dataset, basis, random_multipliers(maker),
                                   dataset.total_cost() + 16 * problem.split_cost()),
                        worker) {}

  Multipliers random_multipliers(Maker& maker) const {
    Multipliers multipliers(basis.n_constraints(), 0);
    for (double& multiplier : multipliers)
      multiplier = maker.one_in(2) ? 0 : 0.01 * maker.below(80) * dataset.total_cost();
    return multipliers;
  }

  // The shifted optimum, with no bound, no histogram and no cache.
  Cost optimum(std::vector<std::int32_t> rows, int depth) const {
    Cost best = kNoCost;
    for (int decision = 0; decision < dataset.n_classes(); ++decision) {
      Cost cost = 0;
      for (const int row : rows) {
        cost -= relaxed_problem.costs.shifts()[row];
        for (const auto& [cell, weight] : dataset.weights_of(row))
          cost += weight * relaxed_problem.cell_costs(cell)[decision];
      }
      best = std::min(best, cost);
    }
    if (depth == 1 && rows.size() > 12)
      return best_shallow_tree(relaxed_problem.costs, rows, 1).cost;
    for (int bin = 0; depth > 0 && best > 0 && bin < dataset.root().n_bins(); ++bin) {
      const auto [left, right] = sides(rows, bin);
      if (left.empty() || right.empty()) continue;
      best = std::min(best, optimum(left, depth - 1) + optimum(right, depth - 1) +
                                relaxed_problem.split_cost());
    }
    return best;
  }

  std::array<std::vector<std::int32_t>, 2> sides(const std::vector<std::int32_t>& rows,
                                                 int bin) const {
    std::array<std::vector<std::int32_t>, 2> parts;
    for (const int row : rows)
      parts[!dataset.goes_left(dataset.root().split_at(bin), row)].push_back(row);
    return parts;
  }

  Problem problem;
  Control control{std::nullopt, std::nullopt, {}};
  Runtime runtime;
  Worker worker{runtime};
  Dataset dataset;
  ConstraintBasis basis;
  RelaxedProblem relaxed_problem;
};

Problem make(Maker& maker, int n_rows, int n_columns, int most_values) {
  const int n_classes = maker.one_in(3) ? 3 : 2;
  const int most_weight =
      std::array{1, 1, 300, 40'000'000}[maker.below(4)];  // one for each lane type
  return maker.problem(n_rows, n_columns, most_values, n_classes, 2 + maker.below(2),
                       maker.rules(n_classes), most_weight);
}

// Every bound is at most the truth, every wanted split is settled, and the best tree is found.
void check_bounds(Problem problem, int depth, Maker& maker) {
  Bench bench(std::move(problem), maker);
  const NodeData& root = bench.dataset.root();
  std::vector<std::array<Cost, 2>> truth(root.n_bins());
  Cost best = bench.optimum(root.rows(), 0);
  std::vector<int> splits;
  for (const Column& column : root.columns()) {
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      const auto [left, right] = bench.sides(root.rows(), bin);
      truth[bin] = {bench.optimum(left, depth - 1), bench.optimum(right, depth - 1)};
      best = std::min(best, truth[bin][0] + truth[bin][1] + bench.relaxed_problem.split_cost());
      splits.push_back(bin);
    }
  }
  if (best > 0)
    CHECK(optimal_subtree(root, depth, best, bench.relaxed_problem.costs, bench.worker).cost ==
          best);
  const Solved solved = optimal_subtree(root, depth, maker.one_in(2) ? best + 1 : kNoCost,
                                        bench.relaxed_problem.costs, bench.worker);
  std::vector<std::int32_t> rows = root.rows();
  const Candidate tree =
      measure(bench.dataset, complete_tree(bench.relaxed_problem.costs, solved.tree, rows));
  CHECK(solved.cost == best && tree.tree.depth() <= depth);
  CHECK(bench.relaxed_problem.relaxed_cost(tree.objective, tree.selected) ==
        best + bench.relaxed_problem.costs.total_shift());

  const Cost cap = best + 1 + best / 8 * maker.below(3);
  const SplitBounds bounds =
      settle_splits(root, depth, cap, bench.relaxed_problem.costs, bench.worker);
  for (const int bin : splits) {
    const Cost cost = truth[bin][0] + truth[bin][1];
    CHECK(bounds.sides[0][bin] <= truth[bin][0] && bounds.sides[1][bin] <= truth[bin][1]);
    CHECK(bounds.settled[bin] ? bounds.floor(bin) == cost
                              : cost + bench.relaxed_problem.split_cost() >= cap);
  }
}

}  // namespace

TEST(merged_bins_and_skipped_values_keep_the_best_stump) {
  FOR_SEEDS(40) {
    Maker maker(harness::seed);
    check_bounds(make(maker, 20 + maker.below(250), maker.one_in(2) ? 24 : 1 + maker.below(6),
                      maker.one_in(2) ? 8 : 60),
                 2, maker);
  }
}

TEST(bucket_bounds_and_hints_hold_at_depth_three) {
  FOR_SEEDS(30) {
    Maker maker(harness::seed);
    check_bounds(make(maker, 20 + maker.below(120), 1 + maker.below(4), 30), 3, maker);
  }
}

TEST(inherited_bounds_and_the_cache_hold_deeper) {
  FOR_SEEDS(24) {
    Maker maker(harness::seed);
    const int depth = maker.one_in(4) ? 5 : 4;
    check_bounds(make(maker, 30 + maker.below(30), depth == 5 ? 2 : 3, depth == 5 ? 4 : 6), depth,
                 maker);
  }
}

TEST(no_feasible_selection_pays_more_than_the_allowance) {
  int n_feasible = 0;
  FOR_SEEDS(60) {
    Maker maker(harness::seed);
    Bench bench(maker.problem(30, 1, 3, 2, 2, maker.rules(2)), maker);
    const Cost allowance = bench.relaxed_problem.allowance(bench.basis);
    std::vector<std::int64_t> selected(bench.dataset.n_cells(), 0);
    for (std::size_t cell = 0; cell < selected.size();) {
      if (bench.basis.allow(bench.basis.activity(selected).data())) {
        CHECK(bench.relaxed_problem.relaxed_cost(0, selected) <= allowance);
        ++n_feasible;
      }
      for (cell = 0;
           cell < selected.size() && ++selected[cell] > bench.dataset.cells()[cell].weight; ++cell)
        selected[cell] = 0;
    }
  }
  CHECK(n_feasible > 1000);
}

TEST(a_thinned_pareto_set_completes_as_well_as_the_full_one) {
  FOR_SEEDS(40) {
    Maker maker(harness::seed);
    Rules rules;
    rules.max_disparity = 0.02 * maker.below(6);
    Bench bench(maker.problem(41, 1, 3, 2, 2, rules), maker);
    CHECK(bench.basis.n_dimensions() == 1);
    std::vector<std::array<Cost, 3>> values(1 + maker.below(400));
    ParetoBuilder builder(bench.basis, kNoCost, bench.worker);
    for (auto& value : values) {
      value = {maker.below(100), maker.below(30), maker.below(300) - 150};
      builder.add(value.data());
    }
    const ParetoPtr pareto_set = builder.finish();
    const ParetoSet none(bench.control, 3, {0, 0, 0});
    for (Cost rest = -200; rest <= 200; ++rest) {
      std::optional<Cost> expected;
      for (const auto& value : values) {
        const Cost activity = value[kActivity] + rest;
        if (bench.basis.allow(&activity))
          expected = std::min(expected.value_or(kNoCost), value[kObjective]);
      }
      const Cost extra[] = {0, 0, rest};
      CHECK(best_feasible_sum(*pareto_set, none, extra, bench.basis, 1000, 1000, bench.worker) ==
            expected);
    }
  }
}

TEST(skipped_blocks_hold_no_stump_within_the_budget) {
  int n_with_blocks = 0;
  FOR_SEEDS(12) {
    Maker maker(harness::seed);
    Bench bench(maker.problem(900, 3, 2000, 2, 2, maker.rules(2)), maker);
    const NodeData& root = bench.dataset.root();
    n_with_blocks += root.n_bins() > 256;
    Histogram histogram(root, bench.dataset, bench.worker);
    histogram.take(root.columns()[0].n_splits() / 2, maker.one_in(2) ? kLeft : kRight);
    const auto within = [&](Cost budget) {
      std::vector<std::pair<Cost, int>> found;
      Stumps(bench.relaxed_problem, bench.basis)
          .for_each_stump(
              histogram, [&] { return budget; },
              [&](int bin, int, int, auto& value) { found.emplace_back(value[kRelaxed], bin); });
      std::sort(found.begin(), found.end());
      return found;
    };
    auto all = within(kNoCost);
    if (all.empty()) continue;
    const Cost budget = all[all.size() / 50].first;
    std::erase_if(all, [&](auto stump) { return stump.first > budget; });
    CHECK(within(budget) == all);
  }
  CHECK(n_with_blocks > 3);
}
