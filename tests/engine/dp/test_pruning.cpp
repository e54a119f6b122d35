// Each rule that lets the search skip work, against trying everything.
#include "bench.hpp"
#include "search/enumerate/matcher.hpp"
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

// The values are random selections of rows, so that their sums are as near the limits as trees'
// are.
TEST(the_matcher_finds_the_best_of_all_feasible_sums) {
  int n_unlisted = 0, n_feasible = 0, n_infeasible = 0;
  FOR_SEEDS(60) {
    Maker maker(harness::seed);
    Rules rules;
    if (maker.one_in(2)) {
      rules.max_disparity = 0.002 * (1 + maker.below(20));
    } else {
      rules.min_ratio = 0.002 * (470 + maker.below(29));
    }
    const int most_weight = std::array{1, 300, 40'000'000}[maker.below(3)];
    Bench bench(maker.problem(400, 1, 3, 2, 3 + maker.below(3), rules, most_weight), maker);
    const Stumps stumps(bench.relaxed, bench.basis);
    using Value = std::vector<Cost>;
    const auto plus = [](Value a, const Value& b) {
      std::ranges::transform(a, b, a.begin(), std::plus());
      return a;
    };
    const auto random_quarter = [&](ParetoBuilder& builder) {
      Value value = stumps.nothing();
      std::vector<std::int64_t> selected;
      for (int cell = 0; cell < bench.dataset.n_cells(); ++cell) {
        const std::int64_t quarter = bench.dataset.cells()[cell].weight / 4;
        selected.push_back(quarter * maker.below(101) / 100);
        value[kObjective] += selected.back() * bench.dataset.error_cost(cell, 1) +
                             (quarter - selected.back()) * bench.dataset.error_cost(cell, 0);
      }
      value[kRelaxed] = bench.relaxed.relaxed_cost(value[kObjective], selected).units();
      std::ranges::copy(bench.basis.activity(selected), value.begin() + kActivity);
      builder.add(value.data());
      return value;
    };

    std::array<ParetoPtr, 2> halves;
    std::array<std::vector<Value>, 2> listed;
    for (const Side side : {kLeft, kRight}) {
      ParetoBuilder half(bench.basis, kNoRelaxedCost, bench.worker);
      for (int split = maker.below(3); split >= 0; --split) {
        std::array<ParetoPtr, 2> quarters;
        std::array<std::vector<Value>, 2> values;
        for (const Side inner : {kLeft, kRight}) {
          ParetoBuilder quarter(bench.basis, kNoRelaxedCost, bench.worker);
          for (int i = maker.below(16); i >= 0; --i)
            values[inner].push_back(random_quarter(quarter));
          quarters[inner] = quarter.finish();
        }
        half.add_sums(quarters[kLeft], quarters[kRight], stumps.split().data());
        for (const Value& a : values[kLeft]) {
          for (const Value& b : values[kRight])
            listed[side].push_back(plus(plus(a, b), stumps.split()));
        }
      }
      halves[side] = half.finish();
      n_unlisted += !halves[side]->sums().empty();
    }
    std::optional<Cost> expected;
    for (const Value& a : listed[kLeft]) {
      for (const Value& b : listed[kRight]) {
        const Value sum = plus(a, b);
        if (sum[kObjective] < expected.value_or(kNoCost) && bench.basis.allow(&sum[kActivity]))
          expected = sum[kObjective];
      }
    }
    ++(expected ? n_feasible : n_infeasible);

    Matcher matcher(bench.basis, bench.dataset, stumps.split(),
                    {bench.random_multipliers(maker), bench.random_multipliers(maker)},
                    bench.worker);
    const Cost* nothing = stumps.nothing().data();
    const Cost most = bench.dataset.total_cost();
    CHECK(matcher.best_sum({halves[0], halves[1]}, nothing, kNoRelaxedCost, most) == expected);
    if (!expected) continue;
    const RelaxedCost budget =
        bench.relaxed.scaled(*expected) + bench.relaxed.allowance(bench.basis);
    CHECK(matcher.has_sum({halves[0], halves[1]}, nothing, budget, *expected));
    CHECK(!matcher.has_sum({halves[0], halves[1]}, nothing, kNoRelaxedCost, *expected - 1));
  }
  CHECK(n_unlisted > 30 && n_feasible > 10 && n_infeasible > 3);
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
      Stumps(bench.relaxed, bench.basis)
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
