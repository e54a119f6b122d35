// Bitsets or histograms: a model of the cycles that each would take, fitted to timings of both.
#include <algorithm>
#include <cmath>

#include "search/dp/bitset/solver.hpp"
#include "search/dp/lanes.hpp"
#include "search/dp/tuning.hpp"

namespace paritree {

bool prefers_bitsets(const NodeData& node, int depth, const RowCosts& costs,
                     const simd::KernelTable& kernels, std::size_t bytes_free) {
  if (depth < 3) return false;
  double tests = 1;
  double tried = 1;  // by the histogram solvers, which bisect a column's thresholds
  double moves = 0;  // of each row, to visit every split
  for (const Column& column : node.columns()) {
    const double splits = column.n_splits();
    tests += splits;
    tried += column.categorical ? splits
                                : std::min(splits, std::sqrt(tuning::dp::kBisectedSquare * splits));
    moves += 1 - static_cast<double>(node.count(node.commonest_bin(column))) / node.size();
  }
  const auto [width, lane_bytes] = with_lane_for(node.sum(costs.masses()), [&](auto lane) {
    return std::pair(kernels.get<decltype(lane)>().width, sizeof lane);
  });
  const double vectors = std::ceil(tests / width);
  const double planes = costs.n_planes();
  const double bytes = (2 * depth - 4) * planes * std::pow(vectors * width, 2) * lane_bytes +
                       1.25 * vectors * width * node.size();
  if (bytes > static_cast<double>(std::min(tuning::dp::kMostDepthThreeBytes, bytes_free)))
    return false;

  // Both are for one node of depth three. Each level above halves its rows.
  const double rows = std::ldexp(node.size(), 3 - depth);
  const double columns = node.n_columns();
  const double bitsets =
      tests * vectors * tuning::dp::kPairCount * rows * moves +
      2 * tests * (tests * vectors * planes * tuning::dp::kPairScan + tuning::dp::kPairNode);
  const double histograms =
      rows * moves * moves * (tuning::dp::kRowMove + std::min(1.5 * columns, 2 * vectors)) +
      rows * columns * tuning::dp::kNodeEntry +
      2 * tried *
          (tried * (vectors * planes * tuning::dp::kStumpScan + tuning::dp::kStumpCall) +
           tuning::dp::kHistogramNode);
  return kernels.pair_cost * bitsets * std::pow(tests / tried, depth - 3) < histograms;
}

}  // namespace paritree
