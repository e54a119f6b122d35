// The inner loops over histograms, as one table of functions per instruction set and lane type.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paritree::simd {

// A vector is 32 bytes on every path, so that all paths share one layout.
template <class Lane>
inline constexpr int kWidth = 32 / sizeof(Lane);

// A histogram plane, in vectors. It lists the weight on one side of every candidate split.
//
//   direct  each lane is one such weight
//   chain   running sums give the weights, going down lane 0, then down lane 1, and so on
//   head    lane 0 is the plane's total; lane 1, in the first plane, is the base cost
struct Shape {
  int direct = 0;
  int chain = 0;
  int planes = 1;
  int dense = 0;  // the leading direct vectors, which rows update through a mask

  int plane_vectors() const { return direct + chain + 1; }
};

// Where each row adds its weights.
template <class Lane>
struct Rows {
  const Lane* weights;             // per row: one for each plane, then its base cost
  const std::uint32_t* starts;     // per row: where its plus and its minus positions begin
  const std::uint32_t* positions;  // lanes within a plane
  const std::int8_t* masks;        // per row: -1 or 0 for each dense lane
  bool scattered;                  // too many to stay in the cache, so worth prefetching
};

// A row, and the histogram that it goes to as an offset in lanes.
struct Move {
  std::uint32_t row;
  std::uint32_t offset;
};

// The cost of the best single split, or of none, on a part of the rows and on the rest.
struct StumpCosts {
  std::int64_t part;
  std::int64_t rest;
};

template <class Lane>
struct Kernels {
  // out = a + b and out = a - b. `out` may be either input.
  void (*add)(Lane* out, const Lane* a, const Lane* b, std::size_t vectors);
  void (*subtract)(Lane* out, const Lane* a, const Lane* b, std::size_t vectors);
  // Adds (sign 1) or removes (sign -1) rows.
  void (*move)(const Shape& shape, const Rows<Lane>& rows, const Move* moves, std::size_t n_moves,
               int sign, Lane* histograms);
  // Replaces the chain by its running sums.
  void (*accumulate)(const Shape& shape, const Lane* histogram, Lane* out);
  // `whole` is accumulated and `part` is not. `scratch` holds one histogram.
  StumpCosts (*stumps)(const Shape& shape, const Lane* part, const Lane* whole,
                       std::int64_t split_cost, Lane* scratch);
};

struct KernelTable {
  Kernels<std::int16_t> narrow;
  Kernels<std::int32_t> medium;
  Kernels<std::int64_t> wide;

  template <class Lane>
  const Kernels<Lane>& get() const {
    if constexpr (sizeof(Lane) == 2) {
      return narrow;
    } else if constexpr (sizeof(Lane) == 4) {
      return medium;
    } else {
      return wide;
    }
  }
};

bool has_avx2();
KernelTable portable_kernels();
// The fastest table that this processor can run.
KernelTable best_kernels();

}  // namespace paritree::simd
