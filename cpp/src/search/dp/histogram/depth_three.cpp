#include "search/dp/histogram/depth_three.hpp"

#include <algorithm>
#include <tuple>

#include "search/dp/histogram/stump_search.hpp"
#include "search/dp/tuning.hpp"

namespace paritree {
namespace {

// A hint: the bounds of both sides of each cut. Its best split is given as a column.
struct CutBounds : InnerBounds {
  explicit CutBounds(Control& control) : memory(control) {}

  std::vector<SideBounds> by_cut;
  Reservation memory;
};

class DepthThreeSolver final : public ChildSolver {
 public:
  DepthThreeSolver(const NodeData& node, const RowCosts& costs, Worker& worker)
      : node_(node),
        worker_(worker),
        split_cost_(costs.split_cost()),
        stumps_(make_stump_search(node, costs, true, worker)),
        buckets_(stumps_->buckets()),
        evaluated_(buckets_.n_cuts()) {}

  Solved solve_whole(RelaxedCost cap) override {
    Hint none;
    return solve(-1, kLeft, 0, cap, none);
  }

  Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint& hint) override {
    worker_.count_subproblem();
    const Solved leaf = stumps_->take(bin, side);
    if (leaf.cost <= std::max(floor, split_cost_)) return leaf;

    auto known = std::make_shared<CutBounds>(worker_.control());
    if (hint) known->by_cut = static_cast<const CutBounds&>(*hint).by_cut;
    known->by_cut.resize(buckets_.n_cuts());
    known->best = hint ? hint->best : last_best_;
    std::fill(evaluated_.begin(), evaluated_.end(), 0);
    floor_ = floor;
    best_ = std::min(cap, leaf.cost);
    lowest_ = leaf.cost;
    best_bin_ = -1;
    for (int i = 0; i < node_.n_columns(); ++i)
      search_column((known->best + i) % node_.n_columns(), *known);

    if (best_bin_ >= 0) last_best_ = known->best = node_.column_of(best_bin_);
    if (known->memory.try_grow(buckets_.n_cuts() * sizeof(SideBounds))) hint = std::move(known);
    if (best_bin_ >= 0) return {best_, Subtree::over_stumps(node_.split_at(best_bin_))};
    return {std::max(floor, lowest_), leaf.tree};
  }

 private:
  // Whether splits that cost at least `bound` are still worth solving.
  bool promising(RelaxedCost bound) {
    if (bound + split_cost_ < best_ && best_ > floor_) return true;
    lowest_ = std::min(lowest_, bound + split_cost_);
    return false;
  }

  bool promising(const StumpBounds& below, const StumpBounds& above) {
    return promising(below.least() + above.least());
  }

  void try_split(const Division& division, SideBounds& sides) {
    stumps_->solve(division, sides, best_ - split_cost_);
    const RelaxedCost cost = sides[kLeft].least() + sides[kRight].least() + split_cost_;
    lowest_ = std::min(lowest_, cost);
    if (cost < best_) std::tie(best_, best_bin_) = std::pair(cost, division.bin);
  }

  void try_cut(int cut) {
    if (cut < 0 || cut >= slice_.n_cuts || std::exchange(evaluated_[slice_.first_cut + cut], true))
      return;
    try_split({buckets_.starts(column_)[cut + 1] - 1, column_, cut}, cuts_[cut]);
    if (!slice_.chain) return;
    // The left side only gains rows at later cuts, and the right side at earlier ones.
    const auto [left, right] = cuts_[cut];
    for (int i = cut + 1; i < slice_.n_cuts && cuts_[i][kLeft].raise(left);) ++i;
    for (int i = cut - 1; i >= 0 && cuts_[i][kRight].raise(right);) --i;
  }

  void search_column(int column, CutBounds& known) {
    column_ = column;
    slice_ = buckets_.slice(column);
    cuts_ = known.by_cut.data() + slice_.first_cut;
    if (slice_.chain) {
      // The cuts come first, since they are cheap and lower the cost to beat.
      open_buckets_.clear();
      search_buckets(0, slice_.n_cuts);
      for (const int bucket : open_buckets_) search_inside(bucket);
      return;
    }
    for (int cut = 0; cut < slice_.n_cuts; ++cut) {
      if (promising(cuts_[cut][kLeft], cuts_[cut][kRight])) try_cut(cut);
    }
  }

  // No split in a bucket or at its ends beats the side below it plus the side above it.
  const StumpBounds& below(int bucket) const {
    return bucket > 0 ? cuts_[bucket - 1][kLeft] : kUnknown;
  }
  const StumpBounds& above(int bucket) const {
    return bucket < slice_.n_cuts ? cuts_[bucket][kRight] : kUnknown;
  }
  bool is_open(int bucket) { return promising(below(bucket), above(bucket)); }

  void search_buckets(int first, int last) {
    while (first <= last && !is_open(first)) ++first;
    while (first < last && !is_open(last)) --last;
    if (first > last) return;
    if (first == last) {
      const int* starts = buckets_.starts(column_) + first;
      if (starts[1] - starts[0] > 1) open_buckets_.push_back(first);
      return;
    }
    const int cut = (first + last - 1) / 2;
    try_cut(cut);
    search_buckets(first, cut);
    search_buckets(cut + 1, last);
  }

  // The splits within a bucket need its rows.
  void search_inside(int bucket) {
    for (const int cut : {bucket - 1, bucket}) {
      if (is_open(bucket)) try_cut(cut);
    }
    if (!is_open(bucket)) return;
    bucket_ = bucket;
    members_ = stumps_->members(column_, bucket);
    if (members_.empty()) return;
    const SideBounds first = bucket > 0 ? cuts_[bucket - 1] : SideBounds{};
    divide(0, first, static_cast<int>(members_.size()), above(bucket));
  }

  // Searches the splits strictly between two positions in the members. `first` bounds both sides
  // at the first position.
  void divide(int begin, SideBounds first, int end, const StumpBounds& above) {
    const std::int32_t* bins = node_.bins_in(column_);
    const auto divides = [&](int i) {
      return i > begin && i < end && bins[members_[i - 1]] != bins[members_[i]];
    };
    while (promising(first[kLeft], above) && bins[members_[begin]] != bins[members_[end - 1]]) {
      int next = begin + (end - begin) / pieces(first, above);
      for (int step = 1; !divides(next); ++step) next += step % 2 ? step : -step;
      SideBounds sides{first[kLeft], above};
      try_split({bins[members_[next - 1]], column_, bucket_, next}, sides);
      divide(begin, first, next, sides[kRight]);
      std::tie(begin, first) = std::pair(next, sides);
    }
  }

  // Halving would move the rows to and fro. So an interval goes from the left, in pieces over each
  // of which the right side should lose a little less than the first split has to spare.
  int pieces(const SideBounds& first, const StumpBounds& above) const {
    const RelaxedCost right = first[kRight].least();
    const RelaxedCost spare = first[kLeft].least() + right + split_cost_ - best_;
    if (spare < 0) return 2;
    const double pieces = tuning::dp::kPieceMargin *
                          static_cast<double>((right - above.least()).units()) /
                          static_cast<double>(spare.units() + 1);
    return static_cast<int>(std::clamp(pieces + 1, 2.0, tuning::dp::kMostPieces));
  }

  static constexpr StumpBounds kUnknown{};

  const NodeData& node_;
  Worker& worker_;
  RelaxedCost split_cost_;
  std::unique_ptr<StumpSearch> stumps_;
  const Buckets& buckets_;
  int last_best_ = 0;

  // The subproblem in hand.
  std::vector<char> evaluated_;
  RelaxedCost floor_ = 0;
  RelaxedCost best_ = 0;
  RelaxedCost lowest_ = 0;  // the least cost or bound seen
  int best_bin_ = -1;

  // Its column and bucket in hand.
  int column_ = 0;
  Slice slice_{};
  SideBounds* cuts_ = nullptr;
  std::vector<int> open_buckets_;
  int bucket_ = 0;
  std::span<const std::int32_t> members_;
};

}  // namespace

std::unique_ptr<ChildSolver> make_depth_three_solver(const NodeData& node, const RowCosts& costs,
                                                     Worker& worker) {
  return std::make_unique<DepthThreeSolver>(node, costs, worker);
}

}  // namespace paritree
