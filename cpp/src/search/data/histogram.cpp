#include "search/data/histogram.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace paritree {

Histogram::Histogram(const NodeData& node, const Dataset& dataset, Worker& worker,
                     std::span<const std::int32_t> members)
    : node_(node),
      dataset_(dataset),
      worker_(worker),
      width_(dataset.n_cells() + 1),
      counts_samples_(dataset.space().counts_samples()),
      has_blocks_(node.n_bins() > 4 * kBlock && 8 * std::int64_t{node.n_bins()} > node.size()),
      memory_(worker.control(), 2 * sizeof(Cost) * (block_slot(node.n_bins()) + 2) * width_),
      all_((block_slot(node.n_bins()) + 2) * width_, 0),
      sum_(width_),
      block_(width_) {
  std::vector<std::int32_t> everyone(members.empty() ? node.size() : 0);
  std::iota(everyone.begin(), everyone.end(), 0);
  add(members.empty() ? everyone : members, 1, all_);
  total_.assign(all_.end() - width_, all_.end());
}

void Histogram::add(std::span<const std::int32_t> members, int sign, Buffer<Cost>& counts) {
  constexpr std::size_t kBatch = 1024;
  const std::size_t width = width_;
  for (std::size_t begin = 0; begin < members.size(); begin += kBatch) {
    entries_.clear();
    Cost* totals = &counts[counts.size() - width];
    for (const std::int32_t member :
         members.subspan(begin, std::min(kBatch, members.size() - begin))) {
      const int row = node_.rows()[member];
      Cost samples = sign * dataset_.samples()[row];
      totals[width - 1] += samples;
      for (const auto& [cell, weight] : dataset_.weights_of(row)) {
        entries_.push_back({member, cell, sign * weight, std::exchange(samples, 0)});
        totals[cell] += sign * weight;
      }
    }
    const auto member = [&](std::size_t i) { return entries_[i].member; };
    node_.for_each_entry(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
      counts[bin * width + entries_[i].cell] += entries_[i].weight;
    });
    if (has_blocks_) {
      node_.for_each_entry(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
        counts[block_slot(bin) * width + entries_[i].cell] += entries_[i].weight;
        if (counts_samples_) counts[block_slot(bin) * width + width - 1] += entries_[i].samples;
      });
    }
    if (counts_samples_) {
      node_.for_each_entry(entries_.size(), member, [&, width](std::size_t i, std::size_t bin) {
        counts[bin * width + width - 1] += entries_[i].samples;
      });
    }
    worker_.tick(2 * entries_.size() * node_.n_columns());
  }
}

std::vector<Cost> Histogram::left_of(int bin) const {
  const Column& column = node_.columns()[node_.column_of(bin)];
  std::vector<Cost> left(width_, 0);
  for (int from = column.categorical ? bin : column.first_bin; from <= bin; ++from) {
    for (int k = 0; k < width_; ++k) left[k] += count(static_cast<std::size_t>(from) * width_ + k);
  }
  return left;
}

int Histogram::next_bin(int bin) const {
  for (std::size_t at = std::size_t{1} * (bin + 1) * width_;; ++at) {
    if (count(at) != 0) return static_cast<int>(at / width_);
  }
}

void Histogram::take(int bin, Side side) {
  cursor_.seek(
      node_, bin, [&](bool full) { full ? void(left_ = all_) : left_.assign(all_.size(), 0); },
      [&](std::span<const std::int32_t> members, int sign) { add(members, sign, left_); });
  split_ = true;
  side_ = side;
  for (int k = 0; k < width_; ++k) total_[k] = count(all_.size() - width_ + k);
}

}  // namespace paritree
