// The kernels are written once, over a vector type `V`. Each instruction set's file defines that
// type and PARITREE_TARGET, and includes this; the unnamed namespace keeps their copies apart.
#pragma once

#include "simd/coarse_loop.hpp"
#include "simd/histogram_loops.hpp"
#include "simd/pair_loops.hpp"
#include "simd/stump_loops.hpp"
#include "simd/weigh_loop.hpp"

namespace paritree::simd {
namespace {

template <class V>
Kernels<typename V::Lane> make_kernels() {
  using Histograms = HistogramLoops<V>;
  return {V::kLanes,           Histograms::add,        Histograms::subtract,
          Histograms::move,    Histograms::accumulate, StumpLoops<V>::stumps,
          CoarseLoop<V>::scan, PairCounts<V>::count,   PairStumps<V>::stumps};
}

template <template <class> class Vector>
KernelTable make_table(const char* name, decltype(KernelTable::count_common) count_common) {
  return {name,
          count_common,
          weigh_common,
          make_kernels<Vector<std::int16_t>>(),
          make_kernels<Vector<std::int32_t>>(),
          make_kernels<Vector<std::int64_t>>()};
}

}  // namespace
}  // namespace paritree::simd
