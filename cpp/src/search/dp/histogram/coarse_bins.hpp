#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/data/node_data.hpp"

namespace paritree {

// The columns with so many thresholds that a histogram has one lane for a few dozen of them. Each
// takes whole vectors, and its coarse bins go down lane 0, then down lane 1, and so on.
struct CoarseBins {
  // `runs` changes, for each of the column's bins, from a run to a lane. The column gets about
  // `fineness` times the root of its runs, where scanning its bins and opening a few cost alike.
  void add(const NodeData& node, int column, std::span<std::int32_t> runs, int width,
           double fineness);

  std::size_t n_lanes() const { return ranges.size(); }

  std::vector<int> columns;
  std::vector<std::size_t> ends;       // of each column's lanes
  std::vector<Range> ranges;           // by lane, in the column's order
  std::vector<std::int8_t> divisible;  // by lane: -1 if a threshold lies within, or else 0
};

}  // namespace paritree
