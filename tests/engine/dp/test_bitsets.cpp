// The bitset solver and every table of kernels, against trying everything.
#include <cstdio>
#include <numeric>

#include "bench.hpp"
#include "search/dp/bitset/tests.hpp"

namespace {

// Lines that are not live must stay as they are.
template <class Lane>
void check_pair_counts(const simd::KernelTable& table, Maker& maker) {
  const simd::Kernels<Lane>& kernels = table.get<Lane>();
  const std::size_t stride = kernels.width * (1 + maker.below(7));
  const int n_rows = maker.one_in(4) ? 2000 : maker.below(80);
  const Lane most = std::numeric_limits<Lane>::max() / 2000;
  std::vector<std::int32_t> live{0};
  for (std::int32_t test = 1; test < static_cast<int>(stride); test += 1 + maker.below(9))
    live.push_back(test);

  std::vector<std::int8_t> answers(n_rows * stride);
  for (std::int8_t& answer : answers) answer = maker.one_in(8) ? 0 : -1;
  std::vector<simd::WeightedRow<Lane>> rows;
  const int run = std::array{1, 3, 20, 2000}[maker.below(4)];
  for (Lane weight = most; std::ssize(rows) < n_rows;) {
    if (maker.one_in(run)) weight = static_cast<Lane>(most / 16 * (maker.below(33) - 16));
    rows.push_back({&answers[rows.size() * stride], weight});
  }
  const bool fresh = maker.one_in(2);
  std::vector<Lane> plane(stride * stride, 7), scratch(simd::kPairScratchLines * stride);
  std::vector<Lane> expected = plane;
  for (const std::int32_t test : live) {
    for (std::size_t lane = 0; lane < stride; ++lane) {
      Lane& sum = expected[test * stride + lane];
      if (fresh) sum = 0;
      for (const auto& [passes, weight] : rows) sum += weight & passes[test] & passes[lane];
    }
  }
  kernels.count_pairs({stride, 1, live.data(), live.size()}, rows.data(), rows.size(), fresh,
                      plane.data(), scratch.data());
  CHECK(plane == expected);
}

}  // namespace

TEST(every_kernel_counts_pairs_as_a_plain_loop_does) {
  for (const simd::KernelTable& table : testable_kernels()) {
    std::printf("  with the %s kernels\n", table.name);
    FOR_SEEDS(24) {
      Maker maker(harness::seed);
      check_pair_counts<std::int16_t>(table, maker);
      check_pair_counts<std::int32_t>(table, maker);
      check_pair_counts<std::int64_t>(table, maker);
    }
  }
}

TEST(every_kernel_and_method_gives_the_true_bounds) {
  for (const simd::KernelTable& table : testable_kernels()) {
    FOR_SEEDS(24) {
      Maker maker(harness::seed);
      const bool bitsets = harness::seed % 3 > 0;
      const bool wide = harness::seed % 4 == 0;
      const int depth = wide || !bitsets ? 3 : 3 + maker.below(3);
      const int n_columns = wide ? 12 : depth == 5 ? 3 : 4;
      check_bounds(make(maker, 30 + maker.below(depth == 3 ? 150 : 60), n_columns,
                        depth == 5           ? 3
                        : depth == 4 || wide ? 5
                                             : 30),
                   depth, maker, with_method(table, bitsets));
    }
  }
}

TEST(splits_share_a_test_just_when_they_divide_the_rows_alike) {
  int n_same = 0, n_flipped = 0;
  FOR_SEEDS(30) {
    Maker maker(harness::seed);
    Bench bench(make(maker, 10 + (maker.one_in(3) ? maker.below(150) : 0), 30, 4), maker);
    const NodeData& root = bench.dataset.root();
    const Tests tests(root, bench.relaxed.costs, 4, bench.worker);
    std::vector<std::array<std::vector<std::int32_t>, 2>> seen(1);
    for (const Column& column : root.columns()) {
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        auto sides = bench.sides(root.rows(), bin);
        const auto [test, flipped] = tests.test_of(bin);
        if (test == std::ssize(seen)) {
          CHECK(tests.bin_of(test) == bin && !flipped);
          for (const auto& other : seen) CHECK(other[0] != sides[0] && other[0] != sides[1]);
          seen.push_back(std::move(sides));
        } else {
          CHECK(seen.at(test)[flipped] == sides[0]);
          ++(flipped ? n_flipped : n_same);
        }
      }
    }
  }
  CHECK(n_same > 10 && n_flipped > 10);
}
