#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "search/dp/histogram/buckets.hpp"
#include "search/dp/histogram/layout.hpp"

namespace paritree {

// Some of a node's rows, divided into a part and the rest.
template <class Lane>
struct DividedRows {
  const Lane* part;   // its histogram
  const Lane* whole;  // the accumulated histogram of both
  RowTest in_whole;
  RowTest in_part;  // among those
};

// The best stumps on coarse columns. A threshold within a coarse bin can at best take all of the
// bin's weight of one sign and none of the other, so only the few bins where that would beat the
// best stump are opened, and their rows visited.
template <class Lane>
class CoarseStumps {
 public:
  // `weights` are the node's rows', as in simd::Rows.
  CoarseStumps(const NodeData& node, const Layout& layout, const Lane* weights,
               RelaxedCost split_cost, Worker& worker);

  // From the best costs without the coarse columns, to the best seen and the best possible.
  simd::CoarseSides scan(simd::StumpCosts fine, const DividedRows<Lane>& division);
  // For the part (0) or the rest (1) of the last scan: the target if no stump costs less, or else
  // the best one's cost. The target is at most the best seen.
  std::int64_t raise(int side, std::int64_t target);

 private:
  // The stumps that give one side the first class and the other the second. Each costs its side's
  // offset, plus the weight of the rows that get the second.
  struct Pair {
    int first;
    int second;
    std::array<std::int64_t, 2> offsets{};   // of the part and the rest
    std::array<std::int64_t, 2> totals{};    // of the weight
    std::array<std::int64_t, 2> possible{};  // a lower bound on their costs
  };

  // A row of the whole, with its first weight and its bin in the column that divides the whole.
  struct Member {
    std::int32_t row;
    std::int32_t bin;
    Lane weight;
  };

  void scan_pairs();
  void scan(Pair& pair);
  std::int64_t open_bins(const Pair& pair, int side, std::int64_t least);
  std::span<const Member> members(int column, std::size_t lane);
  template <class WeightOf>
  std::int64_t walk(int column, std::size_t lane, RowTest test, std::int64_t sum,
                    std::int64_t bound, std::int64_t least, WeightOf weight_of);

  const NodeData& node_;
  const CoarseBins& bins_;
  const simd::Kernels<Lane>& kernels_;
  Worker& worker_;
  const Lane* weights_;
  std::int64_t split_cost_;
  int planes_;
  std::size_t stride_;  // of the planes
  std::size_t head_;

  DividedRows<Lane> division_{};
  std::array<std::int64_t, 2> attained_{};
  std::vector<Pair> open_pairs_;
  std::vector<int> classes_;
  simd::CoarseScan<Lane> scan_;  // the last one
  const Pair* scanned_pair_ = nullptr;
  std::vector<Lane> scanned_;
  // Neighbouring splits open the same bins, so their members are kept.
  Buffer<Member> members_;
  std::vector<Range> listed_;        // by lane: where they are, or with `end` -1 nowhere
  std::vector<std::size_t> opened_;  // those lanes
};

}  // namespace paritree
