#include "search/data/node_data.hpp"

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

void NodeData::set_root_rows(int n_rows, std::size_t expected_columns) {
  entries_.reserve(expected_columns * n_rows);
  sorted_.reserve(expected_columns * n_rows);
  rows_.resize(n_rows);
  std::iota(rows_.begin(), rows_.end(), 0);
}

std::vector<std::int32_t> NodeData::add_root_column(bool categorical,
                                                    std::span<const std::int32_t> codes,
                                                    int n_codes) {
  std::vector<std::int32_t> bin_of(n_codes, 0);
  for (const std::int32_t code : codes) ++bin_of[code];
  if (bin_of[codes[0]] == size()) return {};
  memory_.resize(memory_.bytes() + 8 * codes.size() +
                 sizeof(Bin) * (n_codes - std::ranges::count(bin_of, 0)));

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
  const std::size_t first_entry = entries_.size();
  entries_.resize(first_entry + codes.size());
  std::transform(codes.begin(), codes.end(), entries_.begin() + first_entry,
                 [&](std::int32_t code) { return bin_of[code]; });
  is_sorted_.push_back(false);
  return present;
}

NodeData NodeData::child(int bin, Side side, Worker& worker) const {
  const int n = side == kLeft ? left_range(bin).size() : size() - left_range(bin).size();
  const Column& tested = columns_[column_of(bin)];
  const int low = tested.categorical ? bin : tested.first_bin;
  const std::int32_t* tested_bins = bins_in(column_of(bin));
  Buffer<std::int32_t> members(n + 1);
  for (int i = 0, taken = 0; i < size(); ++i) {
    members[taken] = i;
    taken += ((tested_bins[i] >= low) & (tested_bins[i] <= bin)) == (side == kLeft);
  }
  return subset(std::span(members).first(n), path_to(bin, side), worker);
}

NodeData NodeData::subset(std::span<const std::int32_t> members, Path path, Worker& worker) const {
  const int n = static_cast<int>(members.size());
  const std::size_t most_entries = members.size() * columns_.size();
  NodeData node(worker.control());
  node.memory_.resize(8 * most_entries + sizeof(Bin) * std::min(bins_.size(), most_entries));
  node.path_ = std::move(path);
  node.rows_.resize(n);
  for (int i = 0; i < n; ++i) node.rows_[i] = rows_[members[i]];

  std::vector<std::int32_t> recoded(bins_.size(), 0);  // first counts, then the new bins
  node.entries_.resize(most_entries);
  node.bins_.resize(std::min(bins_.size(), most_entries) + 1);
  node.columns_.reserve(columns_.size());
  int next_bin = 0;
  for (int index = 0; index < n_columns(); ++index) {
    const Column& column = columns_[index];
    const std::int32_t* from = bins_in(index);
    std::int32_t* to = node.entries_.data() + node.n_entries();
    for (int i = 0; i < n; ++i) ++recoded[to[i] = from[members[i]]];
    worker.tick(2 * n + column.n_bins);
    if (recoded[to[0]] == n) continue;
    const int first_bin = next_bin;
    for (int old = column.first_bin, start = 0; old < column.end_bin(); ++old) {
      const int count = std::exchange(recoded[old], next_bin);
      node.bins_[next_bin] = {node.n_columns(), bins_[old].code, count, start, old};
      next_bin += count > 0;
      start += count;
    }
    for (int i = 0; i < n; ++i) to[i] = recoded[to[i]];
    node.columns_.push_back({column.feature, column.categorical, first_bin, next_bin - first_bin});
  }
  node.bins_.resize(next_bin);
  node.is_sorted_.assign(node.columns_.size(), false);
  return node;
}

int NodeData::find_bin(Split split) const {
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

int NodeData::commonest_bin(const Column& column) const {
  const auto first = bins_.begin() + column.first_bin;
  const auto commonest = std::max_element(first, first + column.n_bins,
                                          [](auto& a, auto& b) { return a.count < b.count; });
  return static_cast<int>(commonest - bins_.begin());
}

Path NodeData::path_to(int bin, Side side) const {
  return path_.with(split_at(bin), columns_[column_of(bin)].categorical, side);
}

const std::int32_t* NodeData::sorted(int index) const {
  if (sorted_.size() < n_entries()) sorted_.resize(n_entries());
  std::int32_t* order = sorted_.data() + rows_.size() * index;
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

}  // namespace paritree
