// The kernels for histograms. See table.hpp.
#pragma once

#include "simd/kernels.hpp"

namespace paritree::simd {
namespace {

template <class V, class Lane = typename V::Lane>
struct HistogramLoops {
  static constexpr int kLanes = V::kLanes;
  static constexpr int kLookAhead = 12;

  PARITREE_TARGET static void add(Lane* out, const Lane* a, const Lane* b, std::size_t vectors) {
    for (std::size_t i = 0; i < vectors * kLanes; i += kLanes) {
      V::store(out + i, V::add(V::load(a + i), V::load(b + i)));
    }
  }

  PARITREE_TARGET static void subtract(Lane* out, const Lane* a, const Lane* b,
                                       std::size_t vectors) {
    for (std::size_t i = 0; i < vectors * kLanes; i += kLanes) {
      V::store(out + i, V::sub(V::load(a + i), V::load(b + i)));
    }
  }

  PARITREE_TARGET static void scatter(Lane* plane, const std::uint32_t* at,
                                      const std::uint32_t* end, Lane weight) {
    for (; end - at >= 4; at += 4) {
      const std::uint32_t a = at[0], b = at[1], c = at[2], d = at[3];
      plane[a] += weight;
      plane[b] += weight;
      plane[c] += weight;
      plane[d] += weight;
    }
    for (; at != end; ++at) plane[*at] += weight;
  }

  template <bool kOnePlane>
  PARITREE_TARGET static void move_planes(const Shape shape, const Rows<Lane> rows,
                                          const Move* moves, std::size_t n_moves, int sign,
                                          Lane* histograms) {
    const int planes = kOnePlane ? 1 : shape.planes;
    const std::size_t head = static_cast<std::size_t>(shape.direct + shape.chain) * kLanes;
    const std::size_t dense = static_cast<std::size_t>(shape.dense) * kLanes;
    for (const Move* move = moves; move != moves + n_moves; ++move) {
      if (rows.scattered && moves + n_moves - move > kLookAhead) {
        const std::size_t later = move[kLookAhead].row;
        const std::size_t sooner = move[kLookAhead / 2].row;
        V::prefetch(rows.starts + 2 * later);
        V::prefetch(rows.weights + later * (planes + 1));
        V::prefetch(rows.masks + later * dense);
        V::prefetch(rows.positions + rows.starts[2 * sooner]);
        V::prefetch(rows.positions + rows.starts[2 * sooner + 2]);
      }
      const std::size_t row = move->row;
      const Lane* weights = rows.weights + row * (planes + 1);
      const std::uint32_t* plus = rows.positions + rows.starts[2 * row];
      const std::uint32_t* minus = rows.positions + rows.starts[2 * row + 1];
      const std::uint32_t* end = rows.positions + rows.starts[2 * row + 2];
      const std::int8_t* mask = rows.masks + row * dense;
      Lane* plane = histograms + move->offset;
      plane[head + 1] += static_cast<Lane>(sign * weights[planes]);
      for (int k = 0; k < planes; ++k, plane += head + kLanes) {
        const auto weight = static_cast<Lane>(sign * weights[k]);
        if (!kOnePlane && weight == 0) continue;
        plane[head] += weight;
        const auto spread = V::broadcast(weight);
        for (std::size_t i = 0; i < dense; i += kLanes) {
          V::store(plane + i, V::add(V::load(plane + i), V::masked(spread, mask + i)));
        }
        scatter(plane, plus, minus, weight);
        scatter(plane, minus, end, static_cast<Lane>(-weight));
      }
    }
  }

  PARITREE_TARGET static void move(const Shape& shape, const Rows<Lane>& rows, const Move* moves,
                                   std::size_t n_moves, int sign, Lane* histograms) {
    if (shape.planes == 1) {
      move_planes<true>(shape, rows, moves, n_moves, sign, histograms);
    } else {
      move_planes<false>(shape, rows, moves, n_moves, sign, histograms);
    }
  }

  PARITREE_TARGET static void accumulate(const Shape& shape, const Lane* histogram, Lane* out) {
    const std::size_t direct = static_cast<std::size_t>(shape.direct) * kLanes;
    const std::size_t head = direct + static_cast<std::size_t>(shape.chain) * kLanes;
    for (int k = 0; k < shape.planes; ++k, histogram += head + kLanes, out += head + kLanes) {
      for (std::size_t i = 0; i < direct; i += kLanes) V::store(out + i, V::load(histogram + i));
      auto sum = V::broadcast(0);
      for (std::size_t i = direct; i < head; i += kLanes) sum = V::add(sum, V::load(histogram + i));
      sum = V::sum_of_earlier_lanes(sum);
      for (std::size_t i = direct; i < head; i += kLanes) {
        sum = V::add(sum, V::load(histogram + i));
        V::store(out + i, sum);
      }
      V::store(out + head, V::load(histogram + head));
    }
  }

  static std::int64_t lesser(std::int64_t a, std::int64_t b) { return a < b ? a : b; }

  // Two classes: a weight is the cost of the second minus the cost of the first, and the base is
  // the cost of giving everyone the first. The best split gives the second to its lightest side.
  PARITREE_TARGET static StumpCosts two_class_stumps(const Shape& shape, const Lane* part,
                                                     const Lane* whole, std::int64_t split_cost) {
    const std::size_t direct = static_cast<std::size_t>(shape.direct) * kLanes;
    const std::size_t head = direct + static_cast<std::size_t>(shape.chain) * kLanes;
    auto sum = V::broadcast(0);
    auto part_low = sum, part_high = sum, rest_low = sum, rest_high = sum;
    if (shape.chain > 0) {
      sum = part_low = part_high = V::load(part + direct);
      rest_low = rest_high = V::sub(V::load(whole + direct), sum);
      for (std::size_t i = direct + kLanes; i < head; i += kLanes) {
        sum = V::add(sum, V::load(part + i));
        part_low = V::min(part_low, sum);
        part_high = V::max(part_high, sum);
        const auto rest = V::sub(V::load(whole + i), sum);
        rest_low = V::min(rest_low, rest);
        rest_high = V::max(rest_high, rest);
      }
      const auto offset = V::sum_of_earlier_lanes(sum);
      part_low = V::add(part_low, offset);
      part_high = V::add(part_high, offset);
      rest_low = V::sub(rest_low, offset);
      rest_high = V::sub(rest_high, offset);
    }
    for (std::size_t i = 0; i < direct; i += kLanes) {
      const auto side = V::load(part + i);
      part_low = V::min(part_low, side);
      part_high = V::max(part_high, side);
      const auto rest = V::sub(V::load(whole + i), side);
      rest_low = V::min(rest_low, rest);
      rest_high = V::max(rest_high, rest);
    }
    const Lane part_total = part[head];
    const auto rest_total = static_cast<Lane>(whole[head] - part_total);
    const Lane part_side = V::least(V::min(part_low, V::sub(V::broadcast(part_total), part_high)));
    const Lane rest_side = V::least(V::min(rest_low, V::sub(V::broadcast(rest_total), rest_high)));
    return {
        part[head + 1] + lesser(lesser(0, part_total), split_cost + part_side),
        whole[head + 1] - part[head + 1] + lesser(lesser(0, rest_total), split_cost + rest_side)};
  }

  // More classes: a plane holds what its class saves on the base cost. Each side takes the class
  // that saves the most.
  PARITREE_TARGET static StumpCosts many_class_stumps(const Shape& shape, const Lane* part,
                                                      const Lane* whole, std::int64_t split_cost) {
    const std::size_t head = static_cast<std::size_t>(shape.direct + shape.chain) * kLanes;
    const std::size_t stride = head + kLanes;
    const std::size_t end = stride * shape.planes;
    const auto zero = V::broadcast(0);
    auto part_best = zero, rest_best = zero;
    for (std::size_t i = 0; i < head; i += kLanes) {
      auto part_in = zero, part_out = zero, rest_in = zero, rest_out = zero;
      for (std::size_t k = 0; k < end; k += stride) {
        const auto part_total = V::broadcast(part[k + head]);
        const auto rest_total = V::sub(V::broadcast(whole[k + head]), part_total);
        const auto side = V::load(part + k + i);
        const auto rest = V::sub(V::load(whole + k + i), side);
        part_in = V::max(part_in, side);
        part_out = V::max(part_out, V::sub(part_total, side));
        rest_in = V::max(rest_in, rest);
        rest_out = V::max(rest_out, V::sub(rest_total, rest));
      }
      part_best = V::max(part_best, V::add(part_in, part_out));
      rest_best = V::max(rest_best, V::add(rest_in, rest_out));
    }
    std::int64_t part_change = split_cost + V::least(V::sub(zero, part_best));
    std::int64_t rest_change = split_cost + V::least(V::sub(zero, rest_best));
    for (std::size_t k = 0; k < end; k += stride) {
      part_change = lesser(part_change, -part[k + head]);
      rest_change = lesser(rest_change, part[k + head] - whole[k + head]);
    }
    return {part[head + 1] + part_change, whole[head + 1] - part[head + 1] + rest_change};
  }

  PARITREE_TARGET static StumpCosts stumps(const Shape& shape, const Lane* part, const Lane* whole,
                                           std::int64_t split_cost, Lane* scratch) {
    if (shape.planes == 1) return two_class_stumps(shape, part, whole, split_cost);
    if (shape.chain == 0) return many_class_stumps(shape, part, whole, split_cost);
    accumulate(shape, part, scratch);
    return many_class_stumps(shape, scratch, whole, split_cost);
  }
};

}  // namespace
}  // namespace paritree::simd
