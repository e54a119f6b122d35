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
    StumpCosts costs;
    if (by_pairs_of_classes(shape, part, whole, split_cost, costs)) return costs;
    if (shape.chain == 0) return all_classes(shape, part, whole, split_cost);
    HistogramLoops<V>::accumulate(shape, part, scratch);
    return all_classes(shape, scratch, whole, split_cost);
  }

 private:
  static constexpr int kLanes = V::kLanes;
  static constexpr int kMostPairs = 64;

  struct Plane {
    const Lane* lanes;
    PARITREE_TARGET auto load(std::size_t at) const { return V::load(lanes + at); }
    Lane operator[](std::size_t at) const { return lanes[at]; }
  };
  struct Difference {
    const Lane* plus;
    const Lane* minus;
    PARITREE_TARGET auto load(std::size_t at) const {
      return V::sub(V::load(plus + at), V::load(minus + at));
    }
    Lane operator[](std::size_t at) const { return static_cast<Lane>(plus[at] - minus[at]); }
  };

  // The least weight on either side of any split, in the part and in the rest.
  template <class Weights>
  PARITREE_TARGET static StumpCosts lightest_sides(const Shape& shape, Weights part,
                                                   Weights whole) {
    const std::size_t direct = static_cast<std::size_t>(shape.direct) * kLanes;
    const std::size_t head = direct + static_cast<std::size_t>(shape.chain) * kLanes;
    auto sum = V::broadcast(0);
    auto part_low = sum, part_high = sum, rest_low = sum, rest_high = sum;
    if (shape.chain > 0) {
      sum = part_low = part_high = part.load(direct);
      rest_low = rest_high = V::sub(whole.load(direct), sum);
      for (std::size_t i = direct + kLanes; i < head; i += kLanes) {
        sum = V::add(sum, part.load(i));
        part_low = V::min(part_low, sum);
        part_high = V::max(part_high, sum);
        const auto rest = V::sub(whole.load(i), sum);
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
      const auto side = part.load(i);
      part_low = V::min(part_low, side);
      part_high = V::max(part_high, side);
      const auto rest = V::sub(whole.load(i), side);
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
    const StumpCosts sides = lightest_sides(shape, Plane{part}, Plane{whole});
    const auto change = [&](std::int64_t total, std::int64_t side) {
      return std::min(std::min<std::int64_t>(0, total), split_cost + side);
    };
    return {part[head + 1] + change(part[head], sides.part),
            whole[head + 1] - part[head + 1] + change(whole[head] - part[head], sides.rest)};
  }

  // With more classes, a plane holds what its class saves on the base cost. A stump has two
  // classes and saves at most their totals, so few pairs can beat the commonest pair's best.
  // False if so many can that a scan of all the planes at once is quicker.
  PARITREE_TARGET static bool by_pairs_of_classes(const Shape& shape, const Lane* part,
                                                  const Lane* whole, std::int64_t split_cost,
                                                  StumpCosts& costs) {
    const int vectors = shape.head() + 1;
    const int planes = shape.planes;
    const int most_pairs = static_cast<int>(std::min<std::int64_t>(
        kMostPairs, planes * (std::int64_t{6} * vectors) / (2 * vectors + 60)));
    if (most_pairs < 2) return false;
    const std::size_t stride = static_cast<std::size_t>(shape.plane_vectors()) * kLanes;
    const std::size_t head = static_cast<std::size_t>(shape.head()) * kLanes;
    const auto total = [&](int side, int k) -> std::int64_t {
      return side == 0 ? part[k * stride + head]
                       : whole[k * stride + head] - part[k * stride + head];
    };

    struct Pair {
      int a, b;
      bool operator==(const Pair&) const = default;
    };
    Pair commonest[2];
    std::int64_t top[2];    // a leaf's savings
    std::int64_t saved[2];  // what a stump must beat, before its split is paid for
    for (int side = 0; side < 2; ++side) {
      int first = total(side, 1) > total(side, 0), second = 1 - first;
      for (int k = 2; k < planes; ++k) {
        if (total(side, k) > total(side, second)) second = k;
        if (total(side, second) > total(side, first)) std::swap(first, second);
      }
      commonest[side] = {std::min(first, second), std::max(first, second)};
      top[side] = total(side, first);
      saved[side] = top[side] + split_cost;
    }
    const auto room = [&](Pair pair) {
      return std::max(total(0, pair.a) + total(0, pair.b) - saved[0],
                      total(1, pair.a) + total(1, pair.b) - saved[1]);
    };

    Pair pairs[kMostPairs] = {commonest[0], commonest[1]};
    int n_pairs = commonest[0] == commonest[1] ? 1 : 2;
    for (bool listed = false;; listed = true) {
      while (n_pairs > 0) {
        Pair* next = std::max_element(pairs, pairs + n_pairs,
                                      [&](Pair x, Pair y) { return room(x) < room(y); });
        if (room(*next) <= 0) break;
        const auto [a, b] = *next;
        *next = pairs[--n_pairs];
        const StumpCosts sides =
            lightest_sides(shape, Difference{part + a * stride, part + b * stride},
                           Difference{whole + a * stride, whole + b * stride});
        saved[0] = std::max(saved[0], total(0, a) - sides.part);
        saved[1] = std::max(saved[1], total(1, a) - sides.rest);
      }
      if (listed) break;
      n_pairs = 0;
      for (int a = 0; a < planes; ++a) {
        if (top[0] + total(0, a) <= saved[0] && top[1] + total(1, a) <= saved[1]) continue;
        for (int b = a + 1; b < planes; ++b) {
          const Pair pair{a, b};
          if (room(pair) <= 0 || pair == commonest[0] || pair == commonest[1]) continue;
          if (n_pairs == most_pairs) return false;
          pairs[n_pairs++] = pair;
        }
      }
    }
    costs = {part[head + 1] + split_cost - saved[0],
             whole[head + 1] - part[head + 1] + split_cost - saved[1]};
    return true;
  }

  // Each side of a split takes the class that saves the most. `part` is accumulated.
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
