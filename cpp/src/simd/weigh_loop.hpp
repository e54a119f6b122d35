// The kernel that weighs the rows common to one set and each of several others. See table.hpp.
#pragma once

#include <bit>

#include "simd/kernels.hpp"

namespace paritree::simd {
namespace {

// Several sets at once share the loads of each term.
template <std::size_t kSets>
PARITREE_TARGET void weigh_block(std::span<const WeightedBits> terms,
                                 const std::uint64_t* const* sets, std::int64_t* out,
                                 std::size_t stride) {
  std::int64_t sums[kSets] = {};
  for (const WeightedBits& term : terms) {
    for (std::size_t i = 0; i < kSets; ++i)
      sums[i] += term.weight * std::popcount(term.bits & sets[i][term.word]);
  }
  for (std::size_t i = 0; i < kSets; ++i) out[i * stride] = sums[i];
}

PARITREE_TARGET void weigh_common(std::span<const WeightedBits> terms,
                                  std::span<const std::uint64_t* const> sets, std::int64_t* out,
                                  std::size_t stride) {
  std::size_t i = 0;
  for (; i + 4 <= sets.size(); i += 4) weigh_block<4>(terms, &sets[i], out + i * stride, stride);
  for (; i < sets.size(); ++i) weigh_block<1>(terms, &sets[i], out + i * stride, stride);
}

}  // namespace
}  // namespace paritree::simd
