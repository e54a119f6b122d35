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

  PARITREE_TARGET static void prefetch(const void* begin, const void* end) {
    for (auto* line = static_cast<const char*>(begin); line < end; line += 64) V::prefetch(line);
    V::prefetch(end);
  }

  // A row's positions, for rows that all have as many. They have no fewer plus than minus ones.
  struct EvenRow {
    PARITREE_TARGET static void fetch(const Rows<Lane>& rows, std::size_t later, std::size_t) {
      const std::size_t size = rows.n_plus + rows.n_minus;
      prefetch(rows.positions + later * size, rows.positions + (later + 1) * size);
    }
    PARITREE_TARGET static void add(const Rows<Lane>& rows, std::size_t row, Lane* plane,
                                    Lane weight) {
      const std::size_t n_plus = rows.n_plus, n_minus = rows.n_minus;
      const std::uint32_t* plus = rows.positions + row * (n_plus + n_minus);
      for (std::size_t i = 0; i < n_minus; ++i) {
        const std::uint32_t a = plus[i], b = plus[n_plus + i];
        plane[a] += weight;
        plane[b] -= weight;
      }
      scatter(plane, plus + n_minus, plus + n_plus, weight);
    }
  };

  // The same for so few that the loop's own steps would count.
  template <int kSize>
  struct ShortRow : EvenRow {
    PARITREE_TARGET static void add(const Rows<Lane>& rows, std::size_t row, Lane* plane,
                                    Lane weight) {
      std::uint32_t at[kSize];
      for (int i = 0; i < kSize; ++i) at[i] = rows.positions[row * kSize + i];
      for (int i = 0; i < kSize; ++i)
        plane[at[i]] += i < (kSize + 1) / 2 ? weight : static_cast<Lane>(-weight);
    }
  };

  struct UnevenRow {
    PARITREE_TARGET static void fetch(const Rows<Lane>& rows, std::size_t later,
                                      std::size_t sooner) {
      V::prefetch(rows.starts + 2 * later);
      prefetch(rows.positions + rows.starts[2 * sooner],
               rows.positions + rows.starts[2 * sooner + 2]);
    }
    PARITREE_TARGET static void add(const Rows<Lane>& rows, std::size_t row, Lane* plane,
                                    Lane weight) {
      const std::uint32_t* plus = rows.positions + rows.starts[2 * row];
      const std::uint32_t* minus = rows.positions + rows.starts[2 * row + 1];
      const std::uint32_t* end = rows.positions + rows.starts[2 * row + 2];
      scatter(plane, plus, minus, weight);
      scatter(plane, minus, end, static_cast<Lane>(-weight));
    }
  };

  // A plain move has `kDense` dense vectors and no need to prefetch, which frees registers.
  template <bool kOnePlane, class Row, bool kPlain, std::size_t kDense = 0>
  PARITREE_TARGET static void move_rows(const Shape& shape, const Rows<Lane>& given,
                                        std::span<const std::int32_t> moved, int sign,
                                        Lane* histogram) {
    const Rows<Lane> rows = given;
    const int planes = kOnePlane ? 1 : shape.planes;
    const std::size_t head = static_cast<std::size_t>(shape.head()) * kLanes;
    const std::size_t stride = static_cast<std::size_t>(shape.plane_vectors()) * kLanes;
    const std::size_t dense = (kPlain ? kDense : shape.dense) * std::size_t{kLanes};
    std::int64_t base = 0, total = 0;
    for (std::size_t i = 0; i < moved.size(); ++i) {
      if (!kPlain && rows.scattered && i + kLookAhead < moved.size()) {
        const std::size_t later = moved[i + kLookAhead];
        V::prefetch(rows.weights + later * row_lanes(planes));
        prefetch(rows.masks + later * dense, rows.masks + (later + 1) * dense);
        Row::fetch(rows, later, moved[i + kLookAhead / 2]);
      }
      const std::size_t row = moved[i];
      const Lane* weights = rows.weights + row * row_lanes(planes);
      const std::int8_t* mask = rows.masks + row * dense;
      base += weights[planes];
      const int first = kOnePlane ? 0 : static_cast<int>(weights[planes + 1]);
      const int last = kOnePlane ? 1 : static_cast<int>(weights[planes + 2]);
      Lane* plane = histogram + first * stride;
      for (int k = first; k < last; ++k, plane += stride) {
        const auto weight = static_cast<Lane>(sign * weights[k]);
        if (!kOnePlane && weight == 0) continue;
        kOnePlane ? total += weight : plane[head] += weight;
        const auto spread = V::broadcast(weight);
        for (std::size_t at = 0; at < dense; at += kLanes)
          V::store(plane + at, V::add(V::load(plane + at), V::masked(spread, mask + at)));
        Row::add(rows, row, plane, weight);
      }
    }
    histogram[head] += static_cast<Lane>(total);
    histogram[head + 1] += static_cast<Lane>(sign * base);
  }

  template <bool kOnePlane>
  static auto mover(const Shape& shape, const Rows<Lane>& rows) {
    if (rows.n_plus < 0) return &move_rows<kOnePlane, UnevenRow, false>;
    const int size = rows.n_plus + rows.n_minus;
    if (kOnePlane && shape.dense == 0 && rows.n_minus == size / 2) {
      if (size == 1) return &move_rows<true, ShortRow<1>, true>;
      if (size == 2) return &move_rows<true, ShortRow<2>, true>;
      if (size == 3) return &move_rows<true, ShortRow<3>, true>;
      if (size == 4) return &move_rows<true, ShortRow<4>, true>;
    }
    if (kOnePlane && shape.dense == 1 && !rows.scattered) return &move_rows<true, EvenRow, true, 1>;
    return shape.dense > 0 || rows.scattered ? &move_rows<kOnePlane, EvenRow, false>
                                             : &move_rows<kOnePlane, EvenRow, true>;
  }

  static void move(const Shape& shape, const Rows<Lane>& rows, std::span<const std::int32_t> moved,
                   int sign, Lane* histogram) {
    const auto move = shape.planes == 1 ? mover<true>(shape, rows) : mover<false>(shape, rows);
    move(shape, rows, moved, sign, histogram);
  }

  PARITREE_TARGET static void accumulate(const Shape& shape, const Lane* histogram, Lane* out) {
    const std::size_t direct = static_cast<std::size_t>(shape.direct) * kLanes;
    const std::size_t head = direct + static_cast<std::size_t>(shape.chain) * kLanes;
    const std::size_t stride = static_cast<std::size_t>(shape.plane_vectors()) * kLanes;
    for (int k = 0; k < shape.planes; ++k, histogram += stride, out += stride) {
      for (std::size_t i = 0; i < direct; i += kLanes) V::store(out + i, V::load(histogram + i));
      auto sum = V::broadcast(0);
      for (std::size_t i = direct; i < head; i += kLanes) sum = V::add(sum, V::load(histogram + i));
      sum = V::sum_of_earlier_lanes(sum);
      for (std::size_t i = direct; i < head; i += kLanes) {
        sum = V::add(sum, V::load(histogram + i));
        V::store(out + i, sum);
      }
      for (std::size_t i = head; i < stride; i += kLanes) V::store(out + i, V::load(histogram + i));
    }
  }
};

}  // namespace
}  // namespace paritree::simd
