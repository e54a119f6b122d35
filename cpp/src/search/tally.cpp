#include "search/tally.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace paritree {

Tally::Tally(const View& view, const Dataset& dataset, Worker& worker,
             std::span<const std::int32_t> members)
    : view_(view),
      dataset_(dataset),
      worker_(worker),
      width_(dataset.n_cells() + 1),
      counts_rows_(dataset.problem().rules().min_samples_leaf > 1),
      has_blocks_(view.n_bins() > 4 * kBlock && 8 * std::int64_t{view.n_bins()} > view.size()),
      memory_(worker.control(), 2 * sizeof(Cost) * (block_row(view.n_bins()) + 2) * width_),
      all_((block_row(view.n_bins()) + 2) * width_, 0),
      sum_(width_),
      block_(width_) {
  std::vector<std::int32_t> everyone(members.empty() ? view.size() : 0);
  std::iota(everyone.begin(), everyone.end(), 0);
  add(members.empty() ? everyone : members, 1, all_);
  total_.assign(all_.end() - width_, all_.end());
}

void Tally::add(std::span<const std::int32_t> members, int sign, Buffer<Cost>& counts) {
  constexpr std::size_t kBatch = 1024;
  const std::size_t width = width_;
  for (std::size_t begin = 0; begin < members.size(); begin += kBatch) {
    entries_.clear();
    Cost* totals = &counts[counts.size() - width];
    for (const std::int32_t member :
         members.subspan(begin, std::min(kBatch, members.size() - begin))) {
      const int point = view_.points()[member];
      Cost rows = sign * dataset_.rows()[point];
      totals[width - 1] += rows;
      for (const auto& [cell, weight] : dataset_.weights_of(point)) {
        entries_.push_back({member, cell, sign * weight, std::exchange(rows, 0)});
        totals[cell] += sign * weight;
      }
    }
    const auto member = [&](std::size_t i) { return entries_[i].member; };
    view_.for_each_cell(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
      counts[bin * width + entries_[i].cell] += entries_[i].weight;
    });
    if (has_blocks_) {
      view_.for_each_cell(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
        counts[block_row(bin) * width + entries_[i].cell] += entries_[i].weight;
        if (counts_rows_) counts[block_row(bin) * width + width - 1] += entries_[i].rows;
      });
    }
    if (counts_rows_) {
      view_.for_each_cell(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
        counts[bin * width + width - 1] += entries_[i].rows;
      });
    }
    worker_.tick(2 * entries_.size() * view_.n_columns());
  }
}

std::vector<Cost> Tally::left_of(int bin) const {
  const Column& column = view_.columns()[view_.column_of(bin)];
  std::vector<Cost> left(width_, 0);
  for (int from = column.categorical ? bin : column.first_bin; from <= bin; ++from) {
    for (int k = 0; k < width_; ++k) left[k] += count(static_cast<std::size_t>(from) * width_ + k);
  }
  return left;
}

void Tally::take(int bin, Side side) {
  cursor_.seek(
      view_, view_.column_of(bin), view_.left_range(bin),
      [&](bool full) { full ? void(left_ = all_) : left_.assign(all_.size(), 0); },
      [&](std::span<const std::int32_t> members, int sign) { add(members, sign, left_); });
  split_ = true;
  side_ = side;
  for (int k = 0; k < width_; ++k) total_[k] = count(all_.size() - width_ + k);
}

}  // namespace paritree
