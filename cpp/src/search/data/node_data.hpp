#pragma once

#include <climits>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <span>
#include <vector>

#include "search/data/subtree.hpp"
#include "search/runtime/buffer.hpp"
#include "search/runtime/worker.hpp"

namespace paritree {

// The tests that lead to a node, sorted and without those that others imply, so that two orders
// of the same tests give one path.
class Path {
 public:
  struct Test {
    Split split;
    Side side;
  };

  Path with(Split split, bool categorical, Side side) const;
  const std::vector<Test>& tests() const { return tests_; }

 private:
  std::vector<Test> tests_;
};

// A feature within a node. Each of its values is a bin, and a split is named by its bin.
struct Column {
  int feature;
  bool categorical;
  int first_bin;
  int n_bins;

  // Of two categories, the second's split mirrors the first's.
  int n_splits() const { return categorical && n_bins > 2 ? n_bins : n_bins - 1; }
  int end_bin() const { return first_bin + n_bins; }
};

// Positions in a column's sorted order.
struct Range {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

// The rows that reach a node, recoded so that work follows the values present. Constant
// features are left out.
class NodeData {
 public:
  explicit NodeData(Control& control) : memory_(control) {}

  // Appends a column from codes below `n_codes`. Returns the codes present, or none for a
  // constant column, which is left out.
  std::vector<std::int32_t> add_root_column(bool categorical, std::span<const std::int32_t> codes,
                                            int n_codes);
  void set_root_rows(int n_rows, std::size_t expected_columns);

  NodeData child(int bin, Side side, Worker& worker) const;
  // Some of the rows, given as this node's indices, to which `path` leads.
  NodeData subset(std::span<const std::int32_t> members, Path path, Worker& worker) const;
  // The bin that divides the rows as `split` does, or -1 if it sends them all one way.
  int find_bin(Split split) const;

  int size() const { return static_cast<int>(rows_.size()); }
  int n_bins() const { return static_cast<int>(bins_.size()); }
  int n_columns() const { return static_cast<int>(columns_.size()); }
  std::size_t n_entries() const { return rows_.size() * columns_.size(); }
  const std::vector<std::int32_t>& rows() const { return rows_; }  // ids in the dataset
  const std::vector<Column>& columns() const { return columns_; }
  const Path& path() const { return path_; }

  // Each row's bin in a column.
  const std::int32_t* bins_in(int column) const { return entries_.data() + rows_.size() * column; }
  int column_of(int bin) const { return bins_[bin].column; }
  int count(int bin) const { return bins_[bin].count; }
  int parent_bin(int bin) const { return bins_[bin].parent; }
  int commonest_bin(const Column& column) const;
  Split split_at(int bin) const { return {columns_[column_of(bin)].feature, bins_[bin].code}; }
  Path path_to(int bin, Side side) const;

  // The node's rows, as its own indices, in order of their bin. The first call sorts, so only
  // a node that is already sorted may be shared between threads.
  const std::int32_t* sorted(int column) const;
  Range range_of(int bin) const { return {bins_[bin].start, bins_[bin].start + count(bin)}; }
  Range left_range(int bin) const {
    return {columns_[column_of(bin)].categorical ? bins_[bin].start : 0, range_of(bin).end};
  }

  // Calls `visit(i, bin)` for each column's bin of the row `member(i)`, for each i below `n`.
  // Taking columns four at a time keeps a common bin's updates from waiting for each other.
  template <class Member, class Visit>
  void for_each_entry(std::size_t n, Member member, Visit visit) const {
    int column = 0;
    for (; column + 4 <= n_columns(); column += 4) {
      const std::int32_t *a = bins_in(column), *b = bins_in(column + 1), *c = bins_in(column + 2),
                         *d = bins_in(column + 3);
      for (std::size_t i = 0; i < n; ++i) {
        const std::size_t row = member(i);
        for (const std::size_t bin : {a[row], b[row], c[row], d[row]}) visit(i, bin);
      }
    }
    for (; column < n_columns(); ++column) {
      const std::int32_t* bins = bins_in(column);
      for (std::size_t i = 0; i < n; ++i) visit(i, static_cast<std::size_t>(bins[member(i)]));
    }
  }

  // For each split, the sum of `values` (by row id) on its left.
  template <class Value>
  std::vector<Value> left_sums(std::span<const Value> values) const {
    Buffer<Value> own(rows_.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = values[rows_[i]];
    std::vector<Value> sums(bins_.size(), 0);
    for_each_entry(own.size(), std::identity(),
                   [&](std::size_t i, std::size_t bin) { sums[bin] += own[i]; });
    for (const Column& column : columns_) {
      const auto first = sums.begin() + column.first_bin;
      if (!column.categorical) std::partial_sum(first, first + column.n_bins, first);
    }
    return sums;
  }

  template <class Value>
  Value sum(std::span<const Value> values) const {
    Value total = 0;
    for (const std::int32_t row : rows_) total += values[row];
    return total;
  }

 private:
  struct Bin {
    std::int32_t column;
    std::int32_t code;  // in the dataset
    std::int32_t count;
    std::int32_t start;
    std::int32_t parent;
  };

  std::vector<std::int32_t> rows_;
  std::vector<Column> columns_;
  Buffer<Bin> bins_;
  Buffer<std::int32_t> entries_;         // columns by rows
  mutable Buffer<std::int32_t> sorted_;  // likewise
  mutable std::vector<char> is_sorted_;  // by column
  Path path_;
  Reservation memory_;
};

// Which range of which column a histogram holds, and the cheapest way to the left side of a split.
struct Cursor {
  // Calls `reset(full)` if it is cheaper to start from none or all of the rows, then
  // `move(rows, sign)` for each run to add or remove.
  template <class Reset, class Move>
  void seek(const NodeData& node, int bin, Reset reset, Move move) {
    const Range target = node.left_range(bin);
    const bool full = 2 * target.size() > node.size();
    const Range fresh = full ? Range{0, node.size()} : Range{target.begin, target.begin};
    if (std::abs(fresh.size() - target.size()) < distance_to(node, bin)) {
      reset(full);
      range = fresh;
    }
    column = node.column_of(bin);
    const std::int32_t* order = node.sorted(column);
    const auto extend = [&](int from, int to) {
      if (from == to) return;
      move(std::span(order + std::min(from, to), order + std::max(from, to)), from < to ? 1 : -1);
    };
    extend(target.begin, range.begin);
    extend(range.end, target.end);
    range = target;
  }

  // How many rows lie between the range held and a split's.
  int distance_to(const NodeData& node, int bin) const {
    if (node.column_of(bin) != column) return INT_MAX;
    const Range target = node.left_range(bin);
    return std::abs(range.begin - target.begin) + std::abs(range.end - target.end);
  }
  bool operator==(const Cursor&) const = default;

  int column = -1;
  Range range;
};

}  // namespace paritree
