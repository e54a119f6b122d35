#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/tree_space.hpp"

namespace paritree {

// A few hundred thresholds for each numeric column, near its quantiles. Trees over them are true
// trees, counted exactly, but nothing is proved by searching them all.
class Sketch {
 public:
  // The thresholds of `trees` are among them.
  Sketch(const Table& table, std::span<const Tree> trees);

  // Whether the table has so many values that a sketch is far quicker to search.
  static bool pays(const Table& table, const TreeSpace& space);

  // Raises each of a column's ranks to that of the next threshold.
  void round_up(int column, std::span<std::int32_t> ranks) const;

 private:
  const Table& table_;
  std::vector<std::vector<std::int32_t>> kept_;  // ranks, by column
};

}  // namespace paritree
