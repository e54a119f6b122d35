// The best stumps from histograms. See table.hpp.
#pragma once

#include <algorithm>

#include "simd/histogram_loops.hpp"

namespace paritree::simd {
namespace {

template <class V, class Lane = typename V::Lane>
class StumpLoops {
 public:
  PARITREE_TARGET static StumpCosts stumps(const Shape& shape, const Lane* part, const Lane* whole,
                                           std::int64_t split_cost, Lane* scratch) {
    if (shape.planes == 1) return two_classes(shape, part, whole, split_cost);
    if (shape.chain == 0) return all_classes(shape, part, whole, split_cost);
    HistogramLoops<V>::accumulate(shape, part, scratch);
    return all_classes(shape, scratch, whole, split_cost);
  }

 private:
  static constexpr int kLanes = V::kLanes;

  // The least weight on either side of any split, in the part and in the rest.
  PARITREE_TARGET static StumpCosts lightest_sides(const Shape& shape, const Lane* part,
                                                   const Lane* whole) {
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
    const auto part_total = V::broadcast(part[head]);
    const auto rest_total = V::sub(V::broadcast(whole[head]), part_total);
    return {V::least(V::min(part_low, V::sub(part_total, part_high))),
            V::least(V::min(rest_low, V::sub(rest_total, rest_high)))};
  }

  // A weight is the cost of the second class minus the cost of the first, and the base is the cost
  // of giving everyone the first. The best split gives the second to its lightest side.
  PARITREE_TARGET static StumpCosts two_classes(const Shape& shape, const Lane* part,
                                                const Lane* whole, std::int64_t split_cost) {
    const std::size_t head = static_cast<std::size_t>(shape.head()) * kLanes;
    const StumpCosts sides = lightest_sides(shape, part, whole);
    const auto change = [&](std::int64_t total, std::int64_t side) {
      return std::min(std::min<std::int64_t>(0, total), split_cost + side);
    };
    return {part[head + 1] + change(part[head], sides.part),
            whole[head + 1] - part[head + 1] + change(whole[head] - part[head], sides.rest)};
  }

  // With more classes, a plane holds what its class saves on the base cost. Each side of a split
  // takes the class that saves the most. `part` is accumulated.
  PARITREE_TARGET static StumpCosts all_classes(const Shape& shape, const Lane* part,
                                                const Lane* whole, std::int64_t split_cost) {
    const std::size_t head = static_cast<std::size_t>(shape.head()) * kLanes;
    const std::size_t stride = static_cast<std::size_t>(shape.plane_vectors()) * kLanes;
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
      part_change = std::min<std::int64_t>(part_change, -part[k + head]);
      rest_change = std::min<std::int64_t>(rest_change, part[k + head] - whole[k + head]);
    }
    return {part[head + 1] + part_change, whole[head + 1] - part[head + 1] + rest_change};
  }
};

}  // namespace
}  // namespace paritree::simd
