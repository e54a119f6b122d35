#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <vector>

#include "search/dp/histogram/layout.hpp"

namespace paritree {

// A column's buckets are runs of its bins, with a cut between each two; for categories, each one
// is a bucket and a cut. A table has one histogram for each cut. The commonest bucket's rows
// are never counted, since a cut's histogram can hold the side without them.
struct Slice {
  bool chain;
  int first_cut;  // among all the columns'
  int first_bucket;
  int n_cuts = 0;
  int commonest = 0;

  bool holds_right(int cut) const { return chain ? cut >= commonest : cut == commonest; }
};

template <class Lane>
class Buckets {
 public:
  // Summing a column's buckets takes about as long as walking through one of them. They are larger
  // if the thresholds' tables would otherwise pass `most_bytes`.
  Buckets(const NodeData& node, LaneHistograms<Lane>& histograms, std::size_t most_bytes)
      : node_(node), histograms_(histograms), size_(histograms.size()), offsets_(node.n_bins()) {
    const double work = node.size() * (static_cast<double>(histograms.vectors()) + 10);
    double rows = tuning::dp::kBucketRows * std::sqrt(work / histograms.work_per_row());
    while (cut_into_buckets(rows) * size_ * sizeof(Lane) > most_bytes) rows *= 2;
  }

  std::size_t n_cuts() const { return n_cuts_; }
  const Slice& slice(int column) const { return slices_[column]; }
  // Each bucket's first bin, and then the column's end.
  const int* starts(const Slice& slice) const { return &starts_[slice.first_bucket]; }

  // Adds or removes rows in a column's table of buckets.
  void move(int column, std::span<const std::int32_t> rows, int sign, Lane* table) {
    histograms_.move(rows, sign, table,
                     [offsets = offsets_.data(), bins = node_.bins_in(column)](std::int32_t row) {
                       return offsets[bins[row]];
                     });
  }

  // From a histogram for each bucket to one for each cut. The tables may be the same.
  void sum(const Slice& slice, const Lane* buckets, Lane* cuts) const {
    const auto copy = [&](int cut, int count) {
      if (cuts != buckets) std::copy_n(buckets + cut * size_, count * size_, cuts + cut * size_);
    };
    const auto add = [&](int to, int from, int bucket) {
      histograms_.add(cuts + to * size_, cuts + from * size_, buckets + bucket * size_);
    };
    const int commonest = slice.commonest;
    if (!slice.chain) {
      copy(0, slice.n_cuts);
      for (int cut = 0; cut < slice.n_cuts; ++cut) {
        if (cut != commonest) add(commonest, commonest, cut);
      }
      return;
    }
    if (commonest > 0) copy(0, 1);
    for (int cut = 1; cut < commonest; ++cut) add(cut, cut - 1, cut);
    if (commonest < slice.n_cuts) copy(slice.n_cuts - 1, 1);
    for (int cut = slice.n_cuts - 2; cut >= commonest; --cut) add(cut, cut + 1, cut);
  }

 private:
  // Returns the number of cuts at thresholds.
  std::size_t cut_into_buckets(double rows) {
    slices_.clear();
    starts_.clear();
    n_cuts_ = 0;
    std::size_t at_thresholds = 0;
    for (const Column& column : node_.columns()) {
      add_slice(column, rows);
      if (!column.categorical) at_thresholds += slices_.back().n_cuts;
    }
    return at_thresholds;
  }

  void add_slice(const Column& column, double bucket_rows) {
    Slice slice{!column.categorical || column.n_bins == 2, static_cast<int>(n_cuts_),
                static_cast<int>(starts_.size())};
    int n_buckets = 0, size = 0, largest = 0;
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      if (n_buckets == 0 || column.categorical || size + node_.count(bin) > bucket_rows) {
        starts_.push_back(bin);
        ++n_buckets;
        size = 0;
      }
      size += node_.count(bin);
      offsets_[bin] = n_buckets - 1;
      if (size > largest) std::tie(largest, slice.commonest) = std::pair(size, n_buckets - 1);
    }
    starts_.push_back(column.end_bin());
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const int bucket = offsets_[bin];
      const int cut = bucket - (slice.chain && bucket > slice.commonest);
      offsets_[bin] = bucket == slice.commonest ? -1 : static_cast<std::int32_t>(cut * size_);
    }
    slice.n_cuts = n_buckets - slice.chain;
    n_cuts_ += slice.n_cuts;
    slices_.push_back(slice);
  }

  const NodeData& node_;
  LaneHistograms<Lane>& histograms_;
  std::size_t size_;
  std::vector<Slice> slices_;
  std::vector<int> starts_;
  std::vector<std::int32_t> offsets_;  // by bin: its histogram's first lane in the table, or -1
  std::size_t n_cuts_ = 0;
};

}  // namespace paritree
