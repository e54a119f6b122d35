#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "search/data/node_data.hpp"

namespace paritree {

// A column's buckets are runs of its bins, with a cut between each two; for categories, each one
// is a bucket and a cut. One bucket's rows are never counted, since a cut's histogram can hold the
// side without them.
struct Slice {
  bool chain;
  int first_cut;  // among all the columns'
  int first_bucket;
  int n_cuts = 0;
  int skipped = 0;  // the commonest bucket, or of even ones the middle

  bool holds_right(int cut) const { return chain ? cut >= skipped : cut == skipped; }
  // The bucket next to a cut, on the side that its histogram holds.
  int bucket_beside(int cut) const { return cut + (chain && cut >= skipped); }
};

class Buckets {
 public:
  // Each has at most `rows` rows or one bin, unless that would put over `most_cuts` at thresholds.
  Buckets(const NodeData& node, double rows, std::size_t most_cuts, Control& control);

  std::size_t n_cuts() const { return n_cuts_; }
  const Slice& slice(int column) const { return slices_[column]; }
  // Each bucket's first bin, and then the column's end.
  const int* starts(int column) const { return &starts_[slices_[column].first_bucket]; }
  int bucket_of(int column, int bin) const;
  // The buckets from `first` to `last`, in the column's order.
  Range range(int column, int first, int last) const {
    const int* positions = &positions_[slices_[column].first_bucket];
    return {positions[first], positions[last + 1]};
  }
  // Sorts part of some column's order by the cut beside their bucket. The column's cuts must number
  // under 2^15.
  void sort(int column, std::span<const std::int32_t> rows);
  std::span<const std::int32_t> sorted(int cut) const {
    return {sorted_.data() + lists_[cut + 1].begin, sorted_.data() + lists_[cut + 1].end};
  }

 private:
  std::size_t cut_into_buckets(double rows);
  // By row: one more than the cut beside its bucket, or 0 in the skipped one.
  const std::int16_t* keys(int column);

  const NodeData& node_;
  std::vector<Slice> slices_;
  std::vector<int> starts_;
  std::vector<int> positions_;  // likewise, in the column's order
  std::size_t n_cuts_ = 0;
  std::vector<Buffer<std::int16_t>> keys_;
  Buffer<std::int32_t> counted_;
  Buffer<std::int32_t> sorted_;
  std::vector<Range> lists_;  // by key, in sorted_
  std::tuple<int, const std::int32_t*, std::size_t> last_sort_{};
  Reservation memory_;
};

// The rows whose bin in one column lies within a range, which may wrap around.
class RowTest {
 public:
  RowTest() = default;
  // One side of a split. With bin -1, all the rows are on the left.
  RowTest(const NodeData& node, int column, int bin, Side side)
      : bins_(node.bins_in(column)),
        low_(bin >= 0 && node.columns()[column].categorical ? bin : 0),
        span_(bin < 0 ? INT_MAX : bin - low_) {
    if (side == kRight) *this = opposite();
  }

  const std::int32_t* bins() const { return bins_; }
  bool passes_bin(std::int32_t bin) const { return bin - low_ <= span_; }
  bool passes(std::int32_t row) const { return passes_bin(bins_[row]); }
  bool operator==(const RowTest&) const = default;
  RowTest opposite() const {
    RowTest other = *this;
    other.low_ = low_ + span_ + 1;
    other.span_ = ~0u - span_ - 1;
    return other;
  }

 private:
  const std::int32_t* bins_ = nullptr;
  std::uint32_t low_ = 0;
  std::uint32_t span_ = 0;
};

// The rows in hand: one side of a node's split, or with bin -1 all of them.
class TakenRows {
 public:
  TakenRows(const NodeData& node, const Buckets& buckets, Worker& worker)
      : node_(node), buckets_(buckets), worker_(worker) {
    take(-1, kLeft);
  }

  void take(int bin, Side side);
  // Those in one bucket, in the column's order. They last until another column's are asked for.
  std::span<const std::int32_t> members(int column, int bucket);

  int bin = -1;
  Side side = kLeft;
  RowTest test;
  std::int64_t count = 0;  // of the calls to take()
  int step = 0;            // the rows that a histogram moves to follow the split from the last one

 private:
  const NodeData& node_;
  const Buckets& buckets_;
  Worker& worker_;
  int column_ = -1;
  std::vector<int> n_members_;    // by bucket, or -1 if they are not yet listed
  Buffer<std::int32_t> members_;  // each bucket's from the start of its range
};

}  // namespace paritree
