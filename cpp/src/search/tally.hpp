#pragma once

#include <span>
#include <vector>

#include "search/dataset.hpp"

namespace paritree {

// Exact counts for every bin of a view: each cell's weight, then the rows. They can also follow
// one side of a moving split.
class Tally {
 public:
  Tally(const View& view, const Dataset& dataset, Worker& worker);

  int width() const { return width_; }
  // Takes the points on one side of a split from now on. At first it takes them all.
  void take(int bin, Side side);
  const Cost* total() const { return total_.data(); }

  // Calls `visit(bin, left)` for each split that divides the points taken, in the canonical order.
  template <class Visit>
  void for_each_split(Visit visit) {
    const int rows = width_ - 1;
    for (const Column& column : view_.columns()) {
      std::fill(sum_.begin(), sum_.end(), 0);
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        const std::size_t at = static_cast<std::size_t>(bin) * width_;
        if (count(at + rows) == 0) continue;
        for (int k = 0; k < width_; ++k)
          sum_[k] = count(at + k) + (column.categorical ? 0 : sum_[k]);
        if (sum_[rows] == total_[rows]) break;
        visit(bin, sum_.data());
        worker_.tick(4 * width_);
      }
    }
  }

 private:
  Cost count(std::size_t at) const {
    return !split_ ? all_[at] : side_ == kLeft ? left_[at] : all_[at] - left_[at];
  }
  void add(std::span<const std::int32_t> members, int sign, std::vector<Cost>& counts);

  struct Entry {
    std::int32_t member;
    std::int32_t cell;
    Cost weight;
    Cost rows;
  };

  const View& view_;
  const Dataset& dataset_;
  Worker& worker_;
  int width_;
  Reservation memory_;
  std::vector<Cost> all_;  // by bin, and last the totals
  std::vector<Cost> left_;
  std::vector<Cost> total_;
  std::vector<Cost> sum_;
  std::vector<Entry> entries_;
  Cursor cursor_;
  bool split_ = false;
  Side side_ = kLeft;
};

}  // namespace paritree
