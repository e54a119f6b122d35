#include "search/view.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace paritree {

Path Path::with(Split split, bool categorical, Side side) const {
  Path path;
  path.tests_.reserve(tests_.size() + 1);
  for (const Test& test : tests_) {
    // A split divides its node, so it is tighter than any earlier bound on the same side.
    const bool implied =
        test.split.feature == split.feature && (categorical ? side == kLeft : test.side == side);
    if (!implied) path.tests_.push_back(test);
  }
  const auto key = [](const Test& t) { return std::tuple(t.split.feature, t.split.code, t.side); };
  const Test added{split, side};
  path.tests_.insert(std::find_if(path.tests_.begin(), path.tests_.end(),
                                  [&](const Test& test) { return key(added) < key(test); }),
                     added);
  return path;
}

void View::set_root_points(int n_points, std::size_t expected_columns) {
  cells_.reserve(expected_columns * n_points);
  sorted_.reserve(expected_columns * n_points);
  points_.resize(n_points);
  std::iota(points_.begin(), points_.end(), 0);
}

std::vector<std::int32_t> View::add_root_column(bool categorical,
                                                std::span<const std::int32_t> codes, int n_codes) {
  std::vector<std::int32_t> bin_of(n_codes, 0);
  for (const std::int32_t code : codes) ++bin_of[code];
  if (bin_of[codes[0]] == size()) return {};
  memory_.resize(memory_.bytes() + 8 * codes.size() + sizeof(Bin) * n_codes);

  std::vector<std::int32_t> present;
  const int first_bin = n_bins();
  for (int code = 0, start = 0; code < n_codes; ++code) {
    if (bin_of[code] == 0) continue;
    bins_.push_back({n_columns(), n_bins() - first_bin, bin_of[code], start, -1});
    start += bin_of[code];
    bin_of[code] = n_bins() - 1;
    present.push_back(code);
  }
  columns_.push_back({n_columns(), categorical, first_bin, n_bins() - first_bin});
  const std::size_t first_cell = cells_.size();
  cells_.resize(first_cell + codes.size());
  std::transform(codes.begin(), codes.end(), cells_.begin() + first_cell,
                 [&](std::int32_t code) { return bin_of[code]; });
  is_sorted_.push_back(false);
  sorted(n_columns() - 1);
  return present;
}

View View::child(int bin, Side side, Worker& worker) const {
  const int n = side == kLeft ? left_range(bin).size() : size() - left_range(bin).size();
  const std::size_t most_cells = static_cast<std::size_t>(n) * columns_.size();
  View view(worker.control());
  view.memory_.resize(8 * most_cells + sizeof(Bin) * std::min(bins_.size(), most_cells));
  view.path_ = path_to(bin, side);

  const Column& tested = columns_[column_of(bin)];
  const int low = tested.categorical ? bin : tested.first_bin;
  const std::int32_t* tested_bins = bins_in(column_of(bin));
  Buffer<std::int32_t> members(n + 1);
  for (int i = 0, taken = 0; i < size(); ++i) {
    members[taken] = i;
    taken += ((tested_bins[i] >= low) & (tested_bins[i] <= bin)) == (side == kLeft);
  }
  view.points_.resize(n);
  for (int i = 0; i < n; ++i) view.points_[i] = points_[members[i]];

  std::vector<std::int32_t> recoded(bins_.size(), 0);  // first counts, then the new bins
  view.cells_.resize(most_cells);
  view.bins_.resize(std::min(bins_.size(), most_cells) + 1);
  view.columns_.reserve(columns_.size());
  int next_bin = 0;
  for (int index = 0; index < n_columns(); ++index) {
    const Column& column = columns_[index];
    const std::int32_t* from = bins_in(index);
    std::int32_t* to = view.cells_.data() + view.n_cells();
    for (int i = 0; i < n; ++i) ++recoded[to[i] = from[members[i]]];
    worker.tick(2 * n + column.n_bins);
    if (recoded[to[0]] == n) continue;
    const int first_bin = next_bin;
    for (int old = column.first_bin, start = 0; old < column.end_bin(); ++old) {
      const int count = std::exchange(recoded[old], next_bin);
      view.bins_[next_bin] = {view.n_columns(), bins_[old].code, count, start, old};
      next_bin += count > 0;
      start += count;
    }
    for (int i = 0; i < n; ++i) to[i] = recoded[to[i]];
    view.columns_.push_back({column.feature, column.categorical, first_bin, next_bin - first_bin});
  }
  view.bins_.resize(next_bin);
  view.is_sorted_.assign(view.columns_.size(), false);
  return view;
}

int View::find_bin(Split split) const {
  for (const Column& column : columns_) {
    if (column.feature != split.feature) continue;
    int bin = column.first_bin - 1;
    while (bin + 1 < column.end_bin() && bins_[bin + 1].code <= split.code) ++bin;
    if (bin < column.first_bin) return -1;
    return (column.categorical ? bins_[bin].code == split.code : bin + 1 < column.end_bin()) ? bin
                                                                                             : -1;
  }
  return -1;
}

int View::commonest_bin(const Column& column) const {
  const auto first = bins_.begin() + column.first_bin;
  const auto commonest = std::max_element(first, first + column.n_bins,
                                          [](auto& a, auto& b) { return a.count < b.count; });
  return static_cast<int>(commonest - bins_.begin());
}

Path View::path_to(int bin, Side side) const {
  return path_.with(split_at(bin), columns_[column_of(bin)].categorical, side);
}

const std::int32_t* View::sorted(int index) const {
  if (sorted_.size() < n_cells()) sorted_.resize(n_cells());
  std::int32_t* order = sorted_.data() + points_.size() * index;
  if (!is_sorted_[index]) {
    const Column& column = columns_[index];
    std::vector<std::int32_t> next(column.n_bins);
    for (int code = 0; code < column.n_bins; ++code)
      next[code] = bins_[column.first_bin + code].start;
    const std::int32_t* bins = bins_in(index);
    for (int i = 0, n = size(), first = column.first_bin; i < n; ++i)
      order[next[bins[i] - first]++] = i;
    is_sorted_[index] = true;
  }
  return order;
}

Range View::left_range(int bin) const {
  const Range own = range_of(bin);
  return {columns_[column_of(bin)].categorical ? own.begin : 0, own.end};
}

std::vector<Cost> View::left_sums(std::span<const Cost> values) const {
  Buffer<Cost> own(points_.size());
  for (std::size_t i = 0; i < own.size(); ++i) own[i] = values[points_[i]];
  std::vector<Cost> sums(bins_.size(), 0);
  for_each_cell(own.size(), std::identity(),
                [&](std::size_t i, std::size_t bin) { sums[bin] += own[i]; });
  for (const Column& column : columns_) {
    const auto first = sums.begin() + column.first_bin;
    if (!column.categorical) std::partial_sum(first, first + column.n_bins, first);
  }
  return sums;
}

Cost View::sum(std::span<const Cost> values) const {
  Cost total = 0;
  for (const std::int32_t point : points_) total += values[point];
  return total;
}

}  // namespace paritree
