#include "search/dp/histogram/coarse_bins.hpp"

#include <algorithm>
#include <cmath>

#include "search/dp/tuning.hpp"

namespace paritree {
namespace {

// A coarse bin's runs loosen its bound, and its rows take time to visit. Its load counts both.
std::int64_t load_of(std::int64_t runs, std::int64_t rows) {
  return runs * tuning::dp::kRowsPerRun + rows;
}

}  // namespace

void CoarseBins::add(const NodeData& node, int index, std::span<std::int32_t> runs, int width,
                     double fineness) {
  const Column& column = node.columns()[index];
  const int n_runs = runs.back() + 1;
  const std::int64_t total = load_of(n_runs, node.size());

  struct Bin {
    int first;  // of the column's own
    bool divisible;
  };
  std::vector<Bin> bins;
  const auto start = [&](int bin) {
    return bin == column.n_bins ? node.size() : node.range_of(column.first_bin + bin).begin;
  };
  const auto most = static_cast<std::int64_t>(
      std::sqrt(static_cast<double>(total) * tuning::dp::kRowsPerRun) / fineness);
  for (std::int64_t seen = 0, load = 0, bin = 0; bin < column.n_bins;) {
    const auto first = static_cast<int>(bin);
    while (bin < column.n_bins && runs[bin] == runs[first]) ++bin;
    const std::int64_t own = load_of(1, start(static_cast<int>(bin)) - start(first));
    // Where no split gains much, the best lies near an end, so the bins are finer there.
    const std::int64_t least = most / tuning::dp::kEndBinPart;
    const std::int64_t room =
        std::min({most, seen - load + least, (total - seen + load + least) / 2});
    if (bins.empty() || load + own > room) {
      bins.push_back({first, false});
      load = 0;
    } else {
      bins.back().divisible = true;
    }
    load += own;
    seen += own;
  }

  const std::size_t steps = (bins.size() + width - 1) / width;
  const std::size_t first_lane = n_lanes();
  columns.push_back(index);
  ends.push_back(first_lane + steps * width);
  ranges.resize(ends.back());
  divisible.resize(ends.back());
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const std::size_t lane = first_lane + i % steps * width + i / steps;
    const int end = i + 1 < bins.size() ? bins[i + 1].first : column.n_bins;
    ranges[lane] = {start(bins[i].first), start(end)};
    divisible[lane] = bins[i].divisible ? -1 : 0;
    std::fill(runs.begin() + bins[i].first, runs.begin() + end, static_cast<std::int32_t>(lane));
  }
}

}  // namespace paritree
