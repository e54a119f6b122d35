#include "search/data/sketch.hpp"

#include <algorithm>

#include "search/runtime/buffer.hpp"
#include "search/tuning.hpp"

namespace paritree {
namespace {

std::size_t bins_for(std::size_t n_rows) {
  return std::clamp(n_rows / tuning::kSketchBinRows, tuning::kLeastSketchBins,
                    tuning::kMostSketchBins);
}

}  // namespace

Sketch::Sketch(const Table& table, std::span<const Tree> trees)
    : table_(table), kept_(table.n_columns()) {
  for (const Tree& tree : trees) {
    for (const Node& node : tree) {
      if (node.is_leaf()) continue;
      const std::vector<double>& values = table.column(node.feature).values;
      const auto end = std::ranges::upper_bound(values, node.threshold) - values.begin();
      if (end > 0) kept_[node.feature].push_back(static_cast<std::int32_t>(end - 1));
    }
  }
}

bool Sketch::pays(const Table& table, const TreeSpace& space) {
  const std::size_t enough = 2 * bins_for(table.n_rows());
  std::size_t spared = 0;
  for (std::size_t index = 0; index < table.n_columns(); ++index) {
    const CodedColumn& column = table.column(index);
    if (!column.categorical && space.allows_column(static_cast<int>(index)))
      spared += std::max(column.values.size(), enough) - enough;
  }
  return spared >= tuning::kLeastSketchedValues;
}

void Sketch::round_up(int index, std::span<std::int32_t> ranks) const {
  const CodedColumn& column = table_.column(index);
  const std::size_t n_bins = bins_for(ranks.size());
  if (column.categorical || column.values.size() <= n_bins) return;
  const std::int32_t missing = column.missing_rank();
  Buffer<std::int32_t> rounded(missing + 1, 0);  // at first, counts
  for (const std::int32_t rank : ranks) ++rounded[rank];
  std::vector<bool> is_kept(missing, false);
  for (const std::int32_t rank : kept_[index]) is_kept[rank] = true;

  const std::int64_t present = std::ssize(ranks) - rounded[missing];
  std::int64_t above = 0;
  std::int64_t room = 0;
  rounded[missing] = missing;
  for (std::int32_t rank = missing - 1, threshold = rank; rank >= 0; --rank) {
    const std::int64_t count = rounded[rank];
    if (count > room || is_kept[rank]) {
      threshold = rank;
      // Bins narrow towards both ends, where rare outcomes tend to lie.
      room = std::min<std::int64_t>(
          {std::ssize(ranks) / static_cast<std::int64_t>(n_bins), above, (present - above) / 2});
    }
    room -= count;
    above += count;
    rounded[rank] = threshold;
  }
  for (std::int32_t& rank : ranks) rank = rounded[rank];
}

}  // namespace paritree
