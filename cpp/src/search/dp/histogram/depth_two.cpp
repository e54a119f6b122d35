#include "search/dp/histogram/depth_two.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "search/dp/histogram/buckets.hpp"

namespace paritree {
namespace {

template <class Lane>
class DepthTwoSolver final : public ChildSolver {
 public:
  DepthTwoSolver(const NodeData& node, const RowCosts& costs, Worker& worker)
      : node_(node),
        histograms_(node, costs, worker),
        size_(histograms_.size()),
        buckets_(node, histograms_, tuning::dp::kMostTableBytes * node.columns().size()),
        everyone_(node.size()),
        lanes_(worker.control(), (3 + most_cuts()) * size_),
        whole_(lanes_.data()),
        accumulated_(whole_ + size_),
        left_(accumulated_ + size_),
        table_(left_ + size_) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
    std::fill_n(whole_, size_, 0);
    histograms_.move(everyone_, 1, whole_);
    histograms_.accumulate(whole_, accumulated_);
  }

  Solved solve(int bin, Side side, RelaxedCost, RelaxedCost, Hint&) override {
    if (bin != bin_) {
      jump_towards(bin);
      cursor_.seek(
          node_, node_.column_of(bin), node_.left_range(bin),
          [&](bool full) {
            full ? std::copy_n(whole_, size_, left_) : std::fill_n(left_, size_, 0);
          },
          [&](std::span<const std::int32_t> rows, int sign) {
            histograms_.move(rows, sign, left_);
          });
      stumps_ = histograms_.stumps(left_, accumulated_);
      bin_ = bin;
    }
    return {side == kLeft ? stumps_.part : stumps_.rest, {}};
  }

  Solved solve_whole(RelaxedCost) override {
    return {histograms_.stumps(whole_, accumulated_).part, {}};
  }

 private:
  // With only a few coarse buckets, walking to each split is as quick as filling a table.
  bool has_table(int column) const {
    const int n_cuts = buckets_.slice(column).n_cuts;
    return n_cuts >= std::min(8, node_.columns()[column].n_splits()) &&
           n_cuts * size_ * sizeof(Lane) <= tuning::dp::kMostTableBytes;
  }

  int most_cuts() const {
    int most = 0;
    for (int column = 0; column < node_.n_columns(); ++column) {
      if (has_table(column)) most = std::max(most, buckets_.slice(column).n_cuts);
    }
    return most;
  }

  // Starts from the cut next to a split, if that is nearer than the histogram in hand.
  void jump_towards(int bin) {
    const int column = node_.column_of(bin);
    if (!has_table(column)) return;
    const Slice& slice = buckets_.slice(column);
    const int* ends = buckets_.starts(slice) + 1;
    const int cut = static_cast<int>(std::upper_bound(ends, ends + slice.n_cuts - 1, bin) - ends);
    const Range range = node_.left_range(ends[cut] - 1);
    const Range target = node_.left_range(bin);
    if (cursor_.distance_to(column, target) <= std::abs(range.end - target.end)) return;
    if (std::exchange(table_column_, column) != column) {
      std::fill_n(table_, slice.n_cuts * size_, 0);
      buckets_.move(column, everyone_, 1, table_);
      buckets_.sum(slice, table_, table_);
    }
    if (slice.holds_right(cut)) {
      histograms_.subtract(left_, whole_, table_ + cut * size_);
    } else {
      std::copy_n(table_ + cut * size_, size_, left_);
    }
    cursor_.assume(column, range);
  }

  const NodeData& node_;
  LaneHistograms<Lane> histograms_;
  std::size_t size_;
  Buckets<Lane> buckets_;
  std::vector<std::int32_t> everyone_;
  Lanes<Lane> lanes_;
  Lane* whole_;
  Lane* accumulated_;
  Lane* left_;
  Lane* table_;
  int table_column_ = -1;
  Cursor cursor_;
  int bin_ = -1;
  StumpPair stumps_{};
};

}  // namespace

std::unique_ptr<ChildSolver> make_depth_two_solver(const NodeData& node, const RowCosts& costs,
                                                   Worker& worker) {
  return with_lane_for(node.sum(costs.masses()), [&](auto lane) -> std::unique_ptr<ChildSolver> {
    return std::make_unique<DepthTwoSolver<decltype(lane)>>(node, costs, worker);
  });
}

}  // namespace paritree
