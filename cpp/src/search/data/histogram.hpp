#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "search/data/dataset.hpp"

namespace paritree {

// Exact counts for every bin of a node: each cell's weight, then the samples, if leaves have a
// least size. They can also follow one side of a moving split.
class Histogram {
 public:
  // Of some of the node's rows, given as its own indices; by default of all.
  Histogram(const NodeData& node, const Dataset& dataset, Worker& worker,
            std::span<const std::int32_t> members = {});

  int width() const { return width_; }
  // Takes the rows on one side of a split from now on. The histogram must be of all.
  void take(int bin, Side side);
  const Cost* total() const { return total_.data(); }
  std::vector<Cost> left_of(int bin) const;
  const NodeData& node() const { return node_; }
  // The next bin of the same column that holds any of the rows taken. There must be one.
  int next_bin(int bin) const;

  // Calls `visit(bin, left)` for each split that divides the rows taken, in the canonical order.
  // A block of thresholds is passed over if `is_hopeless(left, block)` says so, given the weights
  // before it and within it.
  template <class IsHopeless, class Visit>
  void for_each_split(IsHopeless is_hopeless, Visit visit) {
    const std::size_t width = width_;
    const Cost weight = std::accumulate(total_.begin(), total_.end() - 1, Cost{0});
    const std::size_t work_per_split = 2 * width * dataset_.n_classes();
    Cost* sum = sum_.data();
    for (const Column& column : node_.columns()) {
      Cost left = 0;
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        if (column.categorical || bin == column.first_bin) {
          std::fill_n(sum, width, 0);
          left = 0;
        }
        if (has_blocks_ && bin % kBlock == 0 && !column.categorical &&
            bin + kBlock < column.end_bin()) {
          for (std::size_t k = 0; k < width; ++k) block_[k] = count(block_slot(bin) * width + k);
          if (is_hopeless(sum, block_.data())) {
            for (std::size_t k = 0; k < width; ++k) sum[k] += block_[k];
            left = std::accumulate(sum, sum + width - 1, Cost{0});
            bin += kBlock - 1;
            continue;
          }
        }
        const Cost before = left;
        for (std::size_t k = 0; k + 1 < width; ++k) {
          const Cost own = count(bin * width + k);
          sum[k] += own;
          left += own;
        }
        if (left == before) continue;
        if (left == weight) break;
        sum[width - 1] += count(bin * width + width - 1);
        visit(bin, sum);
        worker_.tick(work_per_split);
      }
      worker_.tick(width * column.n_bins);
    }
  }

 private:
  static constexpr int kBlock = 64;

  std::size_t block_slot(std::size_t bin) const { return node_.n_bins() + bin / kBlock; }
  Cost count(std::size_t at) const {
    return !split_ ? all_[at] : side_ == kLeft ? left_[at] : all_[at] - left_[at];
  }
  void add(std::span<const std::int32_t> members, int sign, Buffer<Cost>& counts);

  struct Entry {
    std::int32_t member;
    std::int32_t cell;
    Cost weight;
    Cost samples;
  };

  const NodeData& node_;
  const Dataset& dataset_;
  Worker& worker_;
  int width_;
  bool counts_samples_;
  bool has_blocks_;
  Reservation memory_;
  Buffer<Cost> all_;  // by bin, then by block of bins, and last the totals
  Buffer<Cost> left_;
  std::vector<Cost> total_;
  std::vector<Cost> sum_;
  std::vector<Cost> block_;
  std::vector<Entry> entries_;
  Cursor cursor_;
  bool split_ = false;
  Side side_ = kLeft;
};

}  // namespace paritree
