#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/data/node_data.hpp"
#include "search/dp/row_costs.hpp"
#include "search/dp/tuning.hpp"
#include "simd/kernels.hpp"

namespace paritree {

// Where each of a node's rows adds its weight, so that one histogram yields the weight on one
// side of every split worth trying at the last level.
class Layout {
 public:
  // A vector has `width` lanes.
  Layout(const NodeData& node, const RowCosts& costs, int width, Worker& worker);

  const simd::Shape& shape() const { return shape_; }
  const std::uint32_t* starts() const { return starts_.data(); }
  const std::uint32_t* positions() const { return positions_.data(); }
  const std::int8_t* masks() const { return masks_.data(); }
  int n_plus() const { return n_plus_; }
  int n_minus() const { return n_minus_; }
  // The mean work of adding one row, in single additions.
  double work_per_row() const { return work_per_row_; }

 private:
  struct Plan;
  void write_positions(const NodeData& node, const Plan& plan, int width, Worker& worker);
  void write_even_positions(const NodeData& node, const Plan& plan, Worker& worker);
  void write_masks(const NodeData& node, const Plan& plan, int width, Worker& worker);

  simd::Shape shape_;
  Buffer<std::uint32_t> starts_;
  Buffer<std::uint32_t> positions_;
  Buffer<std::int8_t> masks_;
  int n_plus_ = -1;
  int n_minus_ = -1;
  double work_per_row_ = 0;
  Reservation memory_;
};

// The optimum at depth one for a part of some rows, and for the rest.
struct StumpPair {
  RelaxedCost part;
  RelaxedCost rest;
};

// Uninitialised lanes that start on a cache line.
template <class Lane>
class Lanes {
 public:
  Lanes(Control& control, std::size_t size)
      : memory_(control, size * sizeof(Lane)), storage_(size + 64 / sizeof(Lane)) {
    const auto address = reinterpret_cast<std::uintptr_t>(storage_.data());
    data_ = storage_.data() + (64 - address % 64) % 64 / sizeof(Lane);
  }
  Lanes(const Lanes&) = delete;
  Lane* data() const { return data_; }

 private:
  Reservation memory_;
  Buffer<Lane> storage_;
  Lane* data_;
};

// LaneHistograms of a node's rows. `Lane` must hold the node's mass.
template <class Lane>
class LaneHistograms {
 public:
  LaneHistograms(const NodeData& node, const RowCosts& costs, Worker& worker)
      : worker_(worker),
        kernels_(worker.kernels().get<Lane>()),
        layout_(node, costs, kernels_.width, worker),
        vectors_(static_cast<std::size_t>(layout_.shape().plane_vectors()) *
                 layout_.shape().planes),
        split_cost_(costs.split_cost()),
        weights_(worker.control(), node.rows().size() * simd::row_lanes(costs.n_planes())),
        scratch_(worker.control(), size()),
        rows_{weights_.data(),  layout_.starts(),  layout_.positions(),      layout_.masks(),
              layout_.n_plus(), layout_.n_minus(), node.n_entries() > 50'000},
        work_per_row_(static_cast<std::size_t>(layout_.work_per_row()) + 1) {
    Lane* out = weights_.data();
    const int stride = costs.n_planes() + 1;
    for (const std::int32_t row : node.rows()) {
      const Cost* weights = costs.weights(row);
      for (int k = 0; k < stride; ++k) *out++ = static_cast<Lane>(weights[k]);
      if (stride == 2) continue;
      int first = 0, end = stride - 1;
      while (end > 0 && weights[end - 1] == 0) --end;
      while (first < end && weights[first] == 0) ++first;
      *out++ = static_cast<Lane>(first);
      *out++ = static_cast<Lane>(end);
    }
  }

  std::size_t vectors() const { return vectors_; }
  std::size_t size() const { return vectors_ * kernels_.width; }  // of one, in lanes
  double work_per_row() const { return layout_.work_per_row(); }
  bool is_scattered() const { return rows_.scattered; }

  // Adds or removes rows. `offset_of(row)` is its histogram's first lane, or -1 for none.
  template <class OffsetOf>
  void move(std::span<const std::int32_t> rows, int sign, Lane* target, OffsetOf offset_of) {
    constexpr std::size_t kBatch = 512;
    simd::Move moves[kBatch];
    for (std::size_t begin = 0; begin < rows.size(); begin += kBatch) {
      std::size_t n_moves = 0;
      for (const std::int32_t row : rows.subspan(begin, std::min(kBatch, rows.size() - begin))) {
        const std::int32_t offset = offset_of(row);
        moves[n_moves] = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(offset)};
        n_moves += offset >= 0;
      }
      kernels_.move(layout_.shape(), rows_, moves, n_moves, sign, target);
      worker_.tick(8 + n_moves * work_per_row_);
    }
  }
  void move(std::span<const std::int32_t> rows, int sign, Lane* target) {
    move(rows, sign, target, [](std::int32_t) { return 0; });
  }

  void add(Lane* out, const Lane* a, const Lane* b) const {
    worker_.tick(vectors_);
    kernels_.add(out, a, b, vectors_);
  }
  void subtract(Lane* out, const Lane* a, const Lane* b) const {
    kernels_.subtract(out, a, b, vectors_);
  }
  void accumulate(const Lane* histogram, Lane* out) const {
    kernels_.accumulate(layout_.shape(), histogram, out);
  }

  // The optimum at depth one for the rows in `part`, and for the others in `whole`.
  StumpPair stumps(const Lane* part, const Lane* accumulated_whole) {
    worker_.tick(4 * vectors_ + 32);
    const auto costs = kernels_.stumps(layout_.shape(), part, accumulated_whole,
                                       split_cost_.units(), scratch_.data());
    return {RelaxedCost::of(costs.part), RelaxedCost::of(costs.rest)};
  }

  // The summed planes and base of a histogram's rows.
  void totals(const Lane* histogram, Cost* sums) const {
    const int planes = layout_.shape().planes;
    const std::size_t stride = size() / planes;
    const Lane* head = histogram + stride - kernels_.width;
    for (int k = 0; k < planes; ++k) sums[k] = head[k * stride];
    sums[planes] = head[1];
  }

 private:
  Worker& worker_;
  const simd::Kernels<Lane>& kernels_;
  Layout layout_;
  std::size_t vectors_;
  RelaxedCost split_cost_;
  Lanes<Lane> weights_;
  Lanes<Lane> scratch_;
  simd::Rows<Lane> rows_;
  std::size_t work_per_row_;
};

// Calls `use` with a value of the narrowest lane type that holds `mass`.
template <class Use>
auto with_lane_for(RelaxedCost mass, Use use) {
  if (mass.units() <= INT16_MAX) return use(std::int16_t{});
  if (mass.units() <= INT32_MAX) return use(std::int32_t{});
  return use(std::int64_t{});
}

}  // namespace paritree
