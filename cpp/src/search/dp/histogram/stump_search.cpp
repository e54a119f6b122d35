#include "search/dp/histogram/stump_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "search/dp/histogram/block.hpp"
#include "search/dp/histogram/coarse_stumps.hpp"

namespace paritree {
namespace {

template <class Lane>
class LaneStumpSearch final : public StumpSearch {
 public:
  LaneStumpSearch(const NodeData& node, const RowCosts& costs, bool follows, Worker& worker)
      : node_(node),
        costs_(costs),
        worker_(worker),
        kernels_(worker.kernels().get<Lane>()),
        layouts_(lay_out(node, costs, kernels_.width, follows, worker)),
        weights_(worker.control(), node.rows().size() * simd::row_lanes(costs.n_planes())),
        buckets_(make_buckets(follows)),
        taken_(node, buckets_, worker),
        scratch_(worker.control(), vectors() * kernels_.width),
        sums_(costs.n_planes() + 1) {
    write_weights();
    Buffer<std::int32_t> everyone(node.size());
    std::iota(everyone.begin(), everyone.end(), 0);
    for (std::size_t i = 0; i < layouts_.size(); ++i) {
      blocks_[i].emplace(node, layouts_[i], weights_.data(), everyone, buckets_, taken_, follows,
                         worker);
      if (layouts_[i].shape.coarse > 0)
        coarse_[i].emplace(node, layouts_[i], weights_.data(), costs.split_cost(), worker);
    }
  }

  const Buckets& buckets() const override { return buckets_; }
  std::span<const std::int32_t> members(int column, int bucket) override {
    return taken_.members(column, bucket);
  }

  Solved take(int bin, Side side) override {
    taken_.take(bin, side);
    const simd::Shape& shape = layouts_[0].shape;
    const Lane* head = blocks_[0]->accumulated() + shape.head() * kernels_.width;
    for (int k = 0; k < shape.planes; ++k)
      sums_[k] = head[k * shape.plane_vectors() * kernels_.width];
    sums_[shape.planes] = head[1];
    return costs_.best_leaf(sums_.data());
  }

  void solve(const Division& division, SideBounds& bounds, RelaxedCost cap) override {
    const bool is_cut = division.bin >= 0 && division.n_members < 0;
    // The kernels know the two sides as a part and the rest.
    const Side part =
        is_cut && buckets_.slice(division.column).holds_right(division.bucket) ? kRight : kLeft;
    const std::array own{bounds[part].by_block.data(), bounds[1 - part].by_block.data()};
    const int n_blocks = static_cast<int>(layouts_.size());

    if (n_blocks == 1 && !coarse_[0]) {  // one scan is exact
      const simd::CoarseSides sides = scan(0, division, part);
      for (const int side : {0, 1}) own[side][0] = RelaxedCost::of(sides.attained[side]);
      return;
    }
    const std::array floors{own[0][0], own[1][0]};
    std::array attained{kNoRelaxedCost, kNoRelaxedCost};  // by the best stumps seen
    // The bounds must reach the cap. They go only half of the way from there to the costs, since
    // each unit more rules out more of the neighbouring splits, but takes more work to prove.
    const auto target = [&](int side) {
      const RelaxedCost excess = std::max<RelaxedCost>(0, attained[0] + attained[1] - cap);
      return attained[side] - RelaxedCost::of(excess.units() / tuning::dp::kDoubtPart);
    };
    // A better stump on one side raises the other's target, so a change takes another round.
    std::array<bool, kMostBlocks> is_scanned{};
    for (bool is_settled = false; !std::exchange(is_settled, true);) {
      for (int i = 0; i < n_blocks; ++i) {
        if (is_scanned[i] || (own[0][i] >= target(0) && own[1][i] >= target(1))) continue;
        const simd::CoarseSides sides = scan(i, division, part);
        for (const int side : {0, 1}) {
          attained[side] = std::min(attained[side], RelaxedCost::of(sides.attained[side]));
          own[side][i] = std::max(own[side][i], RelaxedCost::of(sides.possible[side]));
        }
        is_scanned[i] = true;
        is_settled &= i == 0;
      }
      for (int i = 0; i < n_blocks; ++i) {
        for (const int side : {0, 1}) {
          if (!coarse_[i] || !is_scanned[i] || own[side][i] >= target(side)) continue;
          own[side][i] = RelaxedCost::of(coarse_[i]->raise(side, target(side).units()));
          if (own[side][i] == target(side)) continue;
          attained[side] = own[side][i];
          is_settled = false;
        }
      }
    }
    for (const int side : {0, 1})
      own[side][0] = std::max(floors[side], *std::min_element(own[side], own[side] + n_blocks));
  }

 private:
  std::size_t vectors() const {
    std::size_t vectors = 0;
    for (const Layout& layout : layouts_) vectors += layout.shape.vectors();
    return vectors;
  }

  // Summing a column's buckets takes about as long as walking through one of them.
  Buckets make_buckets(bool follows) const {
    double work = 0;
    for (const Layout& layout : layouts_) work += layout.work_per_row;
    const double rows =
        (layouts_.size() > 1 ? tuning::dp::kTieredBucketRows : tuning::dp::kBucketRows) *
        std::sqrt(node_.size() * (static_cast<double>(vectors()) + 10) / work);
    const std::size_t bytes =
        follows ? tuning::dp::kBucketBytes : tuning::dp::kSumBytes * node_.n_columns();
    return {node_, rows, bytes / (vectors() * kernels_.width * sizeof(Lane)), worker_.control()};
  }

  void write_weights() {
    Lane* out = weights_.data();
    const int planes = costs_.n_planes();
    for (const std::int32_t row : node_.rows()) {
      const Cost* weights = costs_.weights(row);
      for (int k = 0; k <= planes; ++k) *out++ = static_cast<Lane>(weights[k]);
      if (planes == 1) continue;
      int first = 0, end = planes;
      while (end > 0 && weights[end - 1] == 0) --end;
      while (first < end && weights[first] == 0) ++first;
      *out++ = static_cast<Lane>(first);
      *out++ = static_cast<Lane>(end);
    }
  }

  simd::CoarseSides scan(int index, const Division& division, Side side) {
    Block<Lane>& block = *blocks_[index];
    const auto [bin, column, bucket, n_members] = division;
    const Lane* whole = block.accumulated();
    const Lane* part = bin < 0         ? block.whole()
                       : n_members < 0 ? block.beside(column, bucket)
                                       : block.below(column, bucket, n_members);
    const simd::Shape& shape = layouts_[index].shape;
    worker_.tick(shape.head() * shape.planes + 48);
    const simd::StumpCosts fine =
        kernels_.stumps(shape, part, whole, costs_.split_cost().units(), scratch_.data());
    if (!coarse_[index]) return {{fine.part, fine.rest}, {fine.part, fine.rest}};
    return coarse_[index]->scan(fine,
                                {part, whole, taken_.test, RowTest(node_, column, bin, side)});
  }

  const NodeData& node_;
  const RowCosts& costs_;
  Worker& worker_;
  const simd::Kernels<Lane>& kernels_;
  std::vector<Layout> layouts_;
  Lanes<Lane> weights_;
  Buckets buckets_;
  TakenRows taken_;
  std::array<std::optional<Block<Lane>>, kMostBlocks> blocks_;
  std::array<std::optional<CoarseStumps<Lane>>, kMostBlocks> coarse_;
  Lanes<Lane> scratch_;
  std::vector<Cost> sums_;
};

}  // namespace

std::unique_ptr<StumpSearch> make_stump_search(const NodeData& node, const RowCosts& costs,
                                               bool follows, Worker& worker) {
  return with_lane_for(node.sum(costs.masses()), [&](auto lane) -> std::unique_ptr<StumpSearch> {
    return std::make_unique<LaneStumpSearch<decltype(lane)>>(node, costs, follows, worker);
  });
}

}  // namespace paritree
