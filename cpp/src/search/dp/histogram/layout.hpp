#pragma once

#include <cstdint>
#include <vector>

#include "search/dp/histogram/coarse_bins.hpp"
#include "search/dp/row_costs.hpp"
#include "simd/kernels.hpp"

namespace paritree {

// Where each of a node's rows adds its weight, so that one histogram yields the weight on one side
// of every split worth trying at the last level, in a block of columns. See simd::Rows.
struct Layout {
  Reservation memory;
  simd::Shape shape = {};
  CoarseBins coarse = {};
  Buffer<std::uint32_t> starts = {};
  Buffer<std::uint32_t> positions = {};
  Buffer<std::int8_t> masks = {};
  int n_plus = -1;
  int n_minus = -1;
  double work_per_row = 0;  // the mean, in single additions
};

inline constexpr int kMostBlocks = 3;

// One block; or `in_tiers` perhaps several, from the columns that best part the classes down, so
// that bounds can rule out the weaker ones. A vector has `width` lanes.
std::vector<Layout> lay_out(const NodeData& node, const RowCosts& costs, int width, bool in_tiers,
                            Worker& worker);

}  // namespace paritree
