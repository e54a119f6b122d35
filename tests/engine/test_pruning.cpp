// Each rule that lets the search skip work, against trying everything.
#include "bench.hpp"
#include "search/enumerate/stumps.hpp"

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
    const RelaxedCost allowance = bench.relaxed.allowance(bench.basis);
    std::vector<std::int64_t> selected(bench.dataset.n_cells(), 0);
    for (std::size_t cell = 0; cell < selected.size();) {
      if (bench.basis.allow(bench.basis.activity(selected).data())) {
        CHECK(bench.relaxed.relaxed_cost(0, selected) <= allowance);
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
    ParetoBuilder builder(bench.basis, kNoRelaxedCost, bench.worker);
    for (auto& value : values) {
      value = {maker.below(100), maker.below(30), maker.below(300) - 150};
      builder.add(value.data());
    }
    const ParetoPtr pareto_set = builder.finish();
    const std::vector<Cost> nothing{0, 0, 0};
 const auto none = std::make_shared<const ParetoSet>(bench.control, 3, nothing);
 Matcher matcher(bench.basis, bench.dataset, nothing, {}, bench.worker);
    for (Cost rest = -200; rest <= 200; ++rest) {
      std::optional<Cost> expected;
      for (const auto& value : values) {
        const Cost activity = value[kActivity] + rest;
        if (bench.basis.allow(&activity))
          expected = std::min(expected.value_or(kNoCost), value[kObjective]);
      }
      const Cost extra[] = {0, 0, rest};
      CHECK(matcher.best_sum({pareto_set, none}, extra, RelaxedCost::of(1000), 1000) == expected);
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
    const auto within = [&](RelaxedCost budget) {
      std::vector<std::pair<RelaxedCost, int>> found;
      Stumps(bench.relaxed, bench.basis, TreeSpace{})
          .for_each_stump(
              histogram, [&] { return budget; },
              [&](int bin, int, int, auto& value) {
                found.emplace_back(relaxed_cost(value), bin);
              });
      std::sort(found.begin(), found.end());
      return found;
    };
    auto all = within(kNoRelaxedCost);
    if (all.empty()) continue;
    const RelaxedCost budget = all[all.size() / 50].first;
    std::erase_if(all, [&](auto stump) { return stump.first > budget; });
    CHECK(within(budget) == all);
  }
  CHECK(n_with_blocks > 3);
}
