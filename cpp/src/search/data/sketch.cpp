#include "search/data/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/driver_tuning.hpp"
#include "search/runtime/buffer.hpp"

namespace paritree {
namespace {

std::size_t bins_for(std::size_t n_rows) {
  return std::clamp(n_rows / tuning::kSketchBinRows, tuning::kLeastSketchBins,
                    tuning::kMostSketchBins);
}

// Guesses, from the table's shape alone, of what an exact search needs.
struct Reach {
  Reach(const Table& table, const TreeSpace& space) {
    for (int index = 0; index < static_cast<int>(table.n_columns()); ++index) {
      if (!space.allows_column(index)) continue;
      const auto values = static_cast<double>(table.column(index).values.size());
      n_entries += static_cast<double>(table.n_rows());
      n_values += values;
      branching += values > tuning::kFewValues ? tuning::kSplitsPerColumn : 1;
    }
  }

  double work(Cost depth) const {
    return tuning::kWorkPerValue * n_values +
           tuning::kWorkPerEntry * n_entries * std::pow(branching, static_cast<double>(depth - 1));
  }

  double n_entries = 0;
  double n_values = 0;
  double branching = 0;  // the splits that are solved at each level
};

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
  return spared >= tuning::kLeastSketchedValues && space.max_depth > 0 &&
         Reach(table, space).work(space.max_depth) > tuning::kLeastSketchedWork;
}

bool Sketch::is_outgrown(const Table& table, const TreeSpace& space, Cost most_splits,
                         bool lacks_tree, const Runtime& runtime) {
  const Reach reach(table, space);
  const double bytes = tuning::kBytesPerValue * reach.n_values;  // over a sketch's
  // A search with no limit has to end somehow.
  if (bytes > static_cast<double>(runtime.control.bytes_free()))
    return !runtime.control.has_limit();
  const double usual = tuning::kUsualWork * runtime.threads;
  const bool is_small = lacks_tree || bytes <= tuning::kSmallBytes + 8 * reach.n_entries;
  return reach.work(std::min<Cost>(space.max_depth, most_splits)) < usual ||
         static_cast<double>(runtime.control.work()) >
             usual * (is_small ? tuning::kSmallTableWait : tuning::kLargeTableWait);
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

std::optional<Thresholds> quantile_grid(const Problem& problem, int index, const Tree& tree,
                                        double reach) {
  const CodedColumn& column = problem.table().column(index);
  if (column.categorical || column.values.size() <= tuning::kGridBins) return std::nullopt;
  std::vector<std::int64_t> up_to(column.values.size() + 1, 0);  // samples, by rank
  for (const std::int32_t rank : column.ranks) ++up_to[rank];
  up_to.pop_back();
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  const auto last = static_cast<double>(up_to.back() - 1);
  Thresholds grid;
  const auto add = [&](double position) {
    const auto sample = static_cast<std::int64_t>(std::clamp(position, 0.0, last));
    grid.listed.push_back(column.values[std::ranges::upper_bound(up_to, sample) - up_to.begin()]);
  };
  for (int bin = 1; bin < tuning::kGridBins; ++bin) add(last * bin / tuning::kGridBins);
  for (const Node& node : tree) {
    if (node.feature != index || node.threshold < column.values[0]) continue;
    const auto rank =
        std::ranges::upper_bound(column.values, node.threshold) - 1 - column.values.begin();
    for (const double part : {-1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 1.0})
      add(static_cast<double>(up_to[rank] - 1) + part * reach * last);
  }
  std::ranges::sort(grid.listed);
  grid.listed.erase(std::unique(grid.listed.begin(), grid.listed.end()), grid.listed.end());
  return grid;
}

}  // namespace paritree
