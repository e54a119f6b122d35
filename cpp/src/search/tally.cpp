#include "search/tally.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace paritree {

Tally::Tally(const View& view, const Dataset& dataset, Worker& worker)
    : view_(view),
      dataset_(dataset),
      worker_(worker),
      width_(dataset.n_cells() + 1),
      memory_(worker.control(), 2 * sizeof(Cost) * (view.n_bins() + 1) * width_),
      all_(static_cast<std::size_t>(view.n_bins() + 1) * width_, 0),
      sum_(width_) {
  std::vector<std::int32_t> everyone(view.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  add(everyone, 1, all_);
  total_.assign(all_.end() - width_, all_.end());
}

void Tally::add(std::span<const std::int32_t> members, int sign, std::vector<Cost>& counts) {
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
    for (int column = 0; column < view_.n_columns(); ++column) {
      const std::int32_t* bins = view_.bins_in(column);
      for (const Entry& entry : entries_) {
        Cost* bin = &counts[bins[entry.member] * width];
        bin[entry.cell] += entry.weight;
        bin[width - 1] += entry.rows;
      }
    }
    worker_.tick(2 * entries_.size() * view_.n_columns());
  }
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
