// The shortcuts to the best stump, against a loop over every split and pair of decisions.
#include "bench.hpp"

namespace {

// The first of the best trees of depth 0 or 1.
Solved plain_stump(const Bench& bench, const std::vector<std::int32_t>& rows,
                   const TreeSpace& space) {
  Solved best{bench.optimum(rows, 0), {}};
  for (int bin = 0; bin < bench.dataset.root().n_bins(); ++bin) {
    const auto [left, right] = bench.sides(rows, bin);
    if (!space.allows_split(bench.dataset.samples_in(left), bench.dataset.samples_in(right)))
      continue;
    const RelaxedCost cost =
        bench.optimum(left, 0) + bench.optimum(right, 0) + bench.relaxed.split_cost();
    if (cost < best.cost) best = {cost, Subtree::over_stumps(bench.dataset.root().split_at(bin))};
  }
  return best;
}

Problem with_classes(Maker& maker, int n_rows, int n_columns, int most_values, int n_classes) {
  return maker.problem(n_rows, n_columns, most_values, n_classes, 2,
                       maker.one_in(2) ? Rules{} : maker.rules(n_classes),
                       std::array{1, 1, 300, 40'000'000}[maker.below(4)]);
}

}  // namespace

TEST(screened_columns_hold_no_better_or_earlier_stump) {
  FOR_SEEDS(150) {
    Maker maker(harness::seed);
    Bench bench(with_classes(maker, 30 + maker.below(200), 1 + maker.below(6),
                             maker.one_in(2) ? 5 : 300, maker.one_in(2) ? 2 : 3 + maker.below(4)),
                maker);
    TreeSpace space;
    if (maker.one_in(3)) space.min_samples_leaf = 2 + maker.below(10);
    std::vector<std::int32_t> rows = bench.dataset.root().rows();
    const int one_in = std::array{1, 3, 40}[maker.below(3)];
    std::erase_if(rows, [&](std::int32_t) { return !maker.one_in(one_in); });
    const Solved found = best_shallow_tree(bench.relaxed.costs, rows, 1, space);
    const Solved truth = plain_stump(bench, rows, space);
    CHECK(found.cost == truth.cost && found.tree.split.feature == truth.tree.split.feature &&
          found.tree.split.code == truth.tree.split.code);
  }
}

// The histograms are long enough for pairs of classes to be tried one by one.
TEST(every_kernel_skips_only_classes_that_cannot_win) {
  for (const simd::KernelTable& table : testable_kernels()) {
    FOR_SEEDS(12) {
      Maker maker(harness::seed);
      check_bounds(with_classes(maker, 150 + maker.below(100), 7, 600, 2 + maker.below(7)), 2,
                   maker, table);
    }
  }
}
