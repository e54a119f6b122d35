#include "search/dp/histogram/buckets.hpp"

#include <algorithm>
#include <tuple>

#include "search/dp/tuning.hpp"

namespace paritree {

Buckets::Buckets(const NodeData& node, double rows, std::size_t most_cuts, Control& control)
    : node_(node), keys_(node.n_columns()), memory_(control) {
  while (cut_into_buckets(rows) > most_cuts) rows *= 1.5;
}

// Returns the number of cuts at thresholds.
std::size_t Buckets::cut_into_buckets(double rows) {
  slices_.clear();
  starts_.clear();
  positions_.clear();
  n_cuts_ = 0;
  std::size_t at_thresholds = 0;
  for (const Column& column : node_.columns()) {
    Slice slice{!column.categorical || column.n_bins == 2, static_cast<int>(n_cuts_),
                static_cast<int>(starts_.size())};
    int n_buckets = 0, size = 0, largest = 0;
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      if (n_buckets == 0 || column.categorical || size + node_.count(bin) > rows) {
        starts_.push_back(bin);
        positions_.push_back(node_.range_of(bin).begin);
        ++n_buckets;
        size = 0;
      }
      size += node_.count(bin);
      if (size > largest) std::tie(largest, slice.skipped) = std::pair(size, n_buckets - 1);
    }
    if (slice.chain && largest < tuning::dp::kLeastSkippedShare * node_.size())
      slice.skipped = n_buckets / 2;
    starts_.push_back(column.end_bin());
    positions_.push_back(node_.size());
    n_cuts_ += slice.n_cuts = n_buckets - slice.chain;
    if (!column.categorical) at_thresholds += slice.n_cuts;
    slices_.push_back(slice);
  }
  return at_thresholds;
}

int Buckets::bucket_of(int column, int bin) const {
  const int* ends = starts(column) + 1;
  return static_cast<int>(std::upper_bound(ends, ends + slices_[column].n_cuts, bin) - ends);
}

const std::int16_t* Buckets::keys(int column) {
  Buffer<std::int16_t>& cuts = keys_[column];
  if (!cuts.empty()) return cuts.data();
  memory_.resize(memory_.bytes() + sizeof(std::int16_t) * node_.size());
  cuts.assign(node_.size(), 0);
  const Slice& slice = slices_[column];
  const std::int32_t* order = node_.sorted(column);
  for (int cut = 0; cut < slice.n_cuts; ++cut) {
    const int bucket = slice.bucket_beside(cut);
    if (bucket == slice.skipped) continue;
    for (auto [at, end] = range(column, bucket, bucket); at < end; ++at)
      cuts[order[at]] = static_cast<std::int16_t>(cut + 1);
  }
  return cuts.data();
}

void Buckets::sort(int column, std::span<const std::int32_t> rows) {
  // One block after another asks for the same.
  const std::tuple asked(column, rows.data(), rows.size());
  if (std::exchange(last_sort_, asked) == asked) return;
  const std::int16_t* key = keys(column);
  const Slice& slice = slices_[column];
  // Each bucket has room for all of its rows, so they need no counting.
  sorted_.resize(node_.size() + 1);
  lists_.assign(slice.n_cuts + 1, {});
  for (int cut = -1; cut < slice.n_cuts; ++cut) {
    const int bucket = cut < 0 ? slice.skipped : slice.bucket_beside(cut);
    lists_[cut + 1].begin = lists_[cut + 1].end = range(column, bucket, bucket).begin;
  }
  // Many rows of one key are slow to place, since each waits for the last.
  if (range(column, slice.skipped, slice.skipped).size() >
      tuning::dp::kLeastSkippedShare * node_.size()) {
    counted_.resize(rows.size());
    std::int32_t* const first = slice.n_cuts == 1 ? sorted_.data() : counted_.data();
    std::int32_t* out = first;
    for (const std::int32_t row : rows) {
      *out = row;
      out += key[row] != 0;
    }
    rows = {first, out};
    if (slice.n_cuts == 1) return void(lists_[1] = {0, static_cast<int>(rows.size())});
  }
  Range* lists = lists_.data();
  std::int32_t* sorted = sorted_.data();
  for (const std::int32_t row : rows) sorted[lists[key[row]].end++] = row;
}

void TakenRows::take(int new_bin, Side new_side) {
  const int n_left = new_bin < 0 ? node_.size() : node_.left_range(new_bin).size();
  if (new_bin >= 0 && new_bin != bin) {
    Cursor last;
    if (bin >= 0) last = {node_.column_of(bin), node_.left_range(bin)};
    step = std::min({n_left, node_.size() - n_left, last.distance_to(node_, new_bin)});
  }
  bin = new_bin;
  side = new_side;
  test = RowTest(node_, bin < 0 ? 0 : node_.column_of(bin), bin, side);
  column_ = -1;
  ++count;
}

std::span<const std::int32_t> TakenRows::members(int column, int bucket) {
  const Range range = buckets_.range(column, bucket, bucket);
  const std::span order(node_.sorted(column) + range.begin, range.size());
  if (bin < 0) return order;
  if (std::exchange(column_, column) != column) {
    n_members_.assign(buckets_.slice(column).n_cuts + 1, -1);
    members_.resize(node_.size());
  }
  std::int32_t* const members = members_.data() + range.begin;
  if (n_members_[bucket] < 0) {
    const RowTest own = test;
    std::int32_t* out = members;
    for (const std::int32_t row : order) {
      *out = row;
      out += own.passes(row);
    }
    n_members_[bucket] = static_cast<int>(out - members);
    worker_.tick(order.size());
  }
  return {members, members + n_members_[bucket]};
}

}  // namespace paritree
