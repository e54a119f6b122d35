#include "bench.hpp"
#include "search/data/candidate.hpp"
#include "search/dp/stump.hpp"
#include "search/heuristics/lookahead.hpp"

TEST(each_level_of_lookahead_is_no_worse_and_the_last_is_optimal_on_a_small_table) {
  FOR_SEEDS(30) {
    Maker maker(harness::seed);
    Bench bench(make(maker, 40 + maker.below(60), 4, 5), maker);
    const RowCosts& costs = bench.relaxed.costs;
    const int depth = 3 + maker.below(2);
    Lookahead lookahead(costs, depth, bench.control);
    RelaxedCost last = kNoRelaxedCost;
    for (bool goes_on = true; goes_on;) {
      goes_on = lookahead.advance(bench.worker);
      const Solved grown = lookahead.tree(bench.worker);
      std::vector<std::int32_t> rows = bench.dataset.root().rows();
      const Candidate tree = measure(bench.dataset, complete_tree(costs, grown.tree, rows));
      CHECK(grown.cost <= last && tree.tree.depth() <= depth);
      CHECK(bench.relaxed.relaxed_cost(tree.objective, tree.selected) <=
            grown.cost + costs.total_shift());
      last = grown.cost;
    }
    CHECK(last ==
          optimal_subtree(bench.dataset.root(), depth, kNoRelaxedCost, costs, bench.worker).cost);
  }
}
