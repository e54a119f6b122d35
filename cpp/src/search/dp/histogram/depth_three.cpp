#include "search/dp/histogram/depth_three.hpp"

#include <algorithm>
#include <numeric>

#include "search/dp/histogram/buckets.hpp"

namespace paritree {
namespace {

template <class Lane>
class DepthThreeSolver final : public ChildSolver {
 public:
  DepthThreeSolver(const NodeData& node, const RowCosts& costs, Worker& worker)
      : node_(node),
        costs_(costs),
        worker_(worker),
        split_cost_(costs.split_cost()),
        histograms_(node, costs, worker),
        size_(histograms_.size()),
        buckets_(node, histograms_, tuning::dp::kBucketBytes),
        n_cuts_(buckets_.n_cuts()),
        cursors_(node.n_columns()),
        summed_for_(node.n_columns(), -1),
        lanes_(worker.control(), (4 * n_cuts_ + 6) * size_),
        sums_(costs.n_planes() + 1),
        exact_(n_cuts_),
        members_(node.size() + 1) {
    Lane* next = lanes_.data();
    for (Lane** table : {&all_, &all_summed_, &left_, &left_summed_}) {
      *table = std::exchange(next, next + n_cuts_ * size_);
    }
    for (Lane** one : {&all_total_, &left_total_, &total_, &accumulated_, &part_, &spare_}) {
      *one = std::exchange(next, next + size_);
    }
    count_everything();
  }

  Solved solve_whole(RelaxedCost cap) override {
    bin_ = -1;
    Hint none;
    return solve_depth_two(0, cap, none);
  }

  Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint& hint) override {
    bin_ = bin;
    side_ = side;
    hinted_ = hint != nullptr;
    total_cursor_.seek(
        node_, node_.column_of(bin), node_.left_range(bin),
        [&](bool full) { restart(left_total_, full ? all_total_ : nullptr, 1); },
        [&](auto rows, int sign) { histograms_.move(rows, sign, left_total_); });
    return solve_depth_two(floor, cap, hint);
  }

 private:
  // Lower bounds on the best stump of each side of a cut.
  struct Sides {
    RelaxedCost below = 0;
    RelaxedCost above = 0;
  };

  Lane* histogram_at(Lane* table, const Slice& slice, int cut) const {
    return table + (slice.first_cut + cut) * size_;
  }
  void count_everything() {
    const std::span<std::int32_t> everyone(members_.data(), node_.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    std::fill_n(all_total_, size_, 0);
    histograms_.move(everyone, 1, all_total_);
    for (int column = 0; column < node_.n_columns(); ++column) {
      const Slice& slice = buckets_.slice(column);
      std::fill_n(histogram_at(all_, slice, 0), slice.n_cuts * size_, 0);
      buckets_.move(column, everyone, 1, histogram_at(all_, slice, 0));
      buckets_.sum(slice, histogram_at(all_, slice, 0), histogram_at(all_summed_, slice, 0));
    }
  }

  // Brings a column's table to the left side of the current split. Many rows do not stay in the
  // cache, so then the columns that are at the same place come along, block by block.
  void follow(int column) {
    constexpr std::size_t kBlock = 256;
    const int tested = node_.column_of(bin_);
    const Range target = node_.left_range(bin_);
    Cursor cursor = cursors_[column];
    const bool together =
        hinted_ ? node_.n_entries() > tuning::dp::kMostCachedEntries : histograms_.is_scattered();
    company_.clear();
    for (int other = together ? 0 : column; other < (together ? node_.n_columns() : column + 1);
         ++other) {
      if (cursors_[other] == cursor) company_.push_back(other);
    }
    const auto reset = [&](bool full) {
      for (const int member : company_) {
        const Slice& slice = buckets_.slice(member);
        restart(histogram_at(left_, slice, 0), full ? histogram_at(all_, slice, 0) : nullptr,
                slice.n_cuts);
      }
    };
    cursor.seek(node_, tested, target, reset, [&](std::span<const std::int32_t> rows, int sign) {
      for (std::size_t begin = 0; begin < rows.size(); begin += kBlock) {
        const auto block = rows.subspan(begin, std::min(kBlock, rows.size() - begin));
        for (const int member : company_)
          buckets_.move(member, block, sign, histogram_at(left_, buckets_.slice(member), 0));
      }
    });
    for (const int member : company_) cursors_[member] = cursor;
  }

  void restart(Lane* histograms, const Lane* from, int count) const {
    from ? std::copy_n(from, count * size_, histograms) : std::fill_n(histograms, count * size_, 0);
  }

  // The current rows on the side of a cut that lacks the commonest bucket. A column's tables
  // follow the split only when the bounds fail to rule it out.
  const Lane* cut_side(int column, int cut) {
    const Slice& slice = buckets_.slice(column);
    if (bin_ < 0) return histogram_at(all_summed_, slice, cut);
    if (summed_for_[column] != bin_) {
      follow(column);
      buckets_.sum(slice, histogram_at(left_, slice, 0), histogram_at(left_summed_, slice, 0));
      summed_for_[column] = bin_;
    }
    if (side_ == kLeft) return histogram_at(left_summed_, slice, cut);
    histograms_.subtract(spare_, histogram_at(all_summed_, slice, cut),
                         histogram_at(left_summed_, slice, cut));
    return spare_;
  }

  Solved solve_depth_two(RelaxedCost floor, RelaxedCost cap, Hint& hint) {
    worker_.count_subproblem();
    if (bin_ >= 0 && side_ == kRight) {
      histograms_.subtract(total_, all_total_, left_total_);
    } else {
      std::copy_n(bin_ < 0 ? all_total_ : left_total_, size_, total_);
    }
    histograms_.totals(total_, sums_.data());
    const Solved leaf = costs_.best_leaf(sums_.data());
    if (leaf.cost <= std::max(floor, split_cost_)) return leaf;
    histograms_.accumulate(total_, accumulated_);

    // A hint is two bounds for each cut, and the column of the best split.
    auto known = hint ? std::make_shared<InnerBounds>(*hint) : std::make_shared<InnerBounds>();
    known->bounds.resize(2 * n_cuts_, 0);
    below_ = known->bounds.data();
    above_ = below_ + n_cuts_;
    std::fill(exact_.begin(), exact_.end(), 0);
    floor_ = floor;
    best_ = std::min(cap, leaf.cost);
    lowest_ = leaf.cost;
    best_bin_ = -1;
    open_buckets_.clear();

    // The cuts come first, since they are cheap and lower the cost to beat.
    for (int i = 0, column = known->best; i < node_.n_columns(); ++i) {
      if (buckets_.slice(column).chain) {
        search_buckets(column, 0, buckets_.slice(column).n_cuts);
      } else {
        search_categories(column);
      }
      if (++column == node_.n_columns()) column = 0;
    }
    for (const auto& [column, bucket] : open_buckets_) search_inside(column, bucket);

    if (best_bin_ >= 0) known->best = node_.column_of(best_bin_);
    hint = std::move(known);
    if (best_bin_ >= 0) return {best_, Subtree::over_stumps(node_.split_at(best_bin_))};
    return {std::max(floor, lowest_), leaf.tree};
  }

  // Whether splits that cost at least `bound` are still worth solving.
  bool promising(RelaxedCost bound) {
    if (bound + split_cost_ < best_ && best_ > floor_) return true;
    lowest_ = std::min(lowest_, bound + split_cost_);
    return false;
  }

  void record(int bin, Sides sides) {
    const RelaxedCost cost = sides.below + sides.above + split_cost_;
    lowest_ = std::min(lowest_, cost);
    if (cost < best_) std::tie(best_, best_bin_) = std::pair(cost, bin);
  }

  Sides evaluate(int column, int cut) {
    const Slice& slice = buckets_.slice(column);
    if (cut < 0 || cut >= slice.n_cuts) return {};
    const int at = slice.first_cut + cut;
    if (!exact_[at]) {
      const auto [part, rest] = histograms_.stumps(cut_side(column, cut), accumulated_);
      const bool holds_above = slice.holds_right(cut);
      below_[at] = holds_above ? rest : part;
      above_[at] = holds_above ? part : rest;
      exact_[at] = true;
      record(buckets_.starts(slice)[cut + 1] - 1, {below_[at], above_[at]});
    }
    return {below_[at], above_[at]};
  }

  void search_categories(int column) {
    const Slice& slice = buckets_.slice(column);
    for (int cut = 0, at = slice.first_cut; cut < slice.n_cuts; ++cut, ++at) {
      if (promising(below_[at] + above_[at])) evaluate(column, cut);
    }
  }

  // No split in a bucket or at its ends beats the side below it plus the side above it.
  RelaxedCost bucket_floor(const Slice& slice, int bucket) const {
    const int at = slice.first_cut + bucket;
    return (bucket > 0 ? below_[at - 1] : 0) + (bucket < slice.n_cuts ? above_[at] : 0);
  }

  void search_buckets(int column, int first, int last) {
    const Slice& slice = buckets_.slice(column);
    while (first <= last && !promising(bucket_floor(slice, first))) ++first;
    while (first < last && !promising(bucket_floor(slice, last))) --last;
    if (first > last) return;
    if (first == last) {
      const int* starts = buckets_.starts(slice) + first;
      if (starts[1] - starts[0] > 1) open_buckets_.emplace_back(column, first);
      return;
    }
    const int cut = (first + last - 1) / 2;
    const Sides sides = evaluate(column, cut);
    RelaxedCost* below = below_ + slice.first_cut;
    RelaxedCost* above = above_ + slice.first_cut;
    for (int i = cut + 1; i < slice.n_cuts && below[i] < sides.below; ++i) below[i] = sides.below;
    for (int i = cut - 1; i >= 0 && above[i] < sides.above; --i) above[i] = sides.above;
    search_buckets(column, first, cut);
    search_buckets(column, cut + 1, last);
  }

  // The splits within a bucket need its rows, which are moved one run at a time.
  void search_inside(int column, int bucket) {
    const Slice& slice = buckets_.slice(column);
    if (!promising(bucket_floor(slice, bucket))) return;
    const Sides low = evaluate(column, bucket - 1);
    const Sides high = evaluate(column, bucket);
    if (!promising(low.below + high.above)) return;

    const int* starts = buckets_.starts(slice) + bucket;
    const int n_members =
        gather(column, node_.range_of(starts[0]).begin, node_.range_of(starts[1] - 1).end);
    bins_ = node_.bins_in(column);
    if (n_members == 0 || bins_[members_[0]] == bins_[members_[n_members - 1]]) return;
    if (bucket == 0) {
      std::fill_n(part_, size_, 0);
    } else if (bucket > slice.commonest) {
      histograms_.subtract(part_, total_, cut_side(column, bucket - 1));
    } else {
      std::copy_n(cut_side(column, bucket - 1), size_, part_);
    }
    moved_ = 0;
    bisect(0, low.below, n_members, high.above);
  }

  // Lists the current rows among a range of a column's order.
  int gather(int column, int begin, int end) {
    const std::int32_t* order = node_.sorted(column);
    if (bin_ < 0)
      return static_cast<int>(std::copy(order + begin, order + end, members_.data()) -
                              members_.data());
    const int tested = node_.column_of(bin_);
    const std::int32_t* bins = node_.bins_in(tested);
    const int low = node_.columns()[tested].categorical ? bin_ : 0;
    const int high = bin_;
    const bool left = side_ == kLeft;
    std::int32_t* out = members_.data();
    for (int i = begin; i < end; ++i) {
      const int bin = bins[order[i]];
      *out = order[i];
      out += ((bin >= low) & (bin <= high)) == left;
    }
    return static_cast<int>(out - members_.data());
  }

  // Searches the splits strictly between two positions in the members.
  void bisect(int begin, RelaxedCost below, int end, RelaxedCost above) {
    if (bins_[members_[begin]] == bins_[members_[end - 1]] || !promising(below + above)) return;
    const auto divides = [&](int i) {
      return i > begin && i < end && bins_[members_[i - 1]] != bins_[members_[i]];
    };
    int middle = (begin + end) / 2;
    for (int step = 1; !divides(middle); ++step) middle += step % 2 ? step : -step;

    const std::int32_t* members = members_.data();
    histograms_.move({members + std::min(moved_, middle), members + std::max(moved_, middle)},
                     middle > moved_ ? 1 : -1, part_);
    moved_ = middle;
    const auto [part, rest] = histograms_.stumps(part_, accumulated_);
    record(bins_[members[middle - 1]], {part, rest});
    bisect(begin, below, middle, rest);
    bisect(middle, part, end, above);
  }

  const NodeData& node_;
  const RowCosts& costs_;
  Worker& worker_;
  RelaxedCost split_cost_;
  LaneHistograms<Lane> histograms_;
  std::size_t size_;
  Buckets<Lane> buckets_;
  std::size_t n_cuts_;
  std::vector<Cursor> cursors_;  // by column
  std::vector<int> summed_for_;  // by column: the split whose left side its summed table holds
  Lanes<Lane> lanes_;
  Lane *all_, *all_summed_, *left_, *left_summed_;
  Lane *all_total_, *left_total_, *total_, *accumulated_, *part_, *spare_;
  Cursor total_cursor_;

  // The subproblem in hand: one side of a split, or with no split all the rows.
  int bin_ = -1;
  Side side_ = kLeft;
  bool hinted_ = false;  // so that most columns may not be needed
  std::vector<int> company_;
  std::vector<std::int64_t> sums_;
  RelaxedCost* below_ = nullptr;
  RelaxedCost* above_ = nullptr;
  std::vector<char> exact_;
  RelaxedCost floor_ = 0;
  RelaxedCost best_ = 0;
  RelaxedCost lowest_ = 0;  // the least cost or bound seen
  int best_bin_ = -1;
  std::vector<std::pair<int, int>> open_buckets_;

  // The bucket in hand.
  std::vector<std::int32_t> members_;
  const std::int32_t* bins_ = nullptr;
  int moved_ = 0;
};

}  // namespace

std::unique_ptr<ChildSolver> make_depth_three_solver(const NodeData& node, const RowCosts& costs,
                                                     Worker& worker) {
  return with_lane_for(node.sum(costs.masses()), [&](auto lane) -> std::unique_ptr<ChildSolver> {
    return std::make_unique<DepthThreeSolver<decltype(lane)>>(node, costs, worker);
  });
}

std::size_t depth_three_bytes(const NodeData& node, const RowCosts& costs) {
  const std::size_t lane_bytes =
      with_lane_for(node.sum(costs.masses()), [](auto lane) { return sizeof lane; });
  const std::size_t histogram =
      (node.n_bins() * lane_bytes + 3 * simd::kWidestVectorBytes) * costs.n_planes();
  std::size_t categories = 0;
  std::size_t thresholds = 0;
  for (const Column& column : node.columns()) {
    (column.categorical ? categories : thresholds) += column.n_splits() * histogram;
  }
  return 4 * (categories + std::min(thresholds, tuning::dp::kBucketBytes)) + 6 * histogram;
}

}  // namespace paritree
