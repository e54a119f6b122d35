#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/problem.hpp"
#include "search/runtime/worker.hpp"

namespace paritree {

// A few hundred thresholds for each numeric column, near its quantiles. Trees over them are true
// trees, counted exactly, but nothing is proved by searching them all.
class Sketch {
 public:
  // The thresholds of `trees` are among them.
  Sketch(const Table& table, std::span<const Tree> trees);

  // Whether the table has so many values that a sketch is far quicker to search.
  static bool pays(const Table& table, const TreeSpace& space);
  // Whether the exact data is by now worth its memory, for trees of up to `most_splits`.
  static bool is_outgrown(const Table& table, const TreeSpace& space, Cost most_splits,
                          bool lacks_tree, const Runtime& runtime);

  // Raises each of a column's ranks to that of the next threshold.
  void round_up(int column, std::span<std::int32_t> ranks) const;

 private:
  const Table& table_;
  std::vector<std::vector<std::int32_t>> kept_;  // ranks, by column
};

// A column's seven quantiles, the thresholds of `tree`, and some more up to a share `reach` of the
// samples away from those. Nothing if the column has no more values than that anyway.
std::optional<Thresholds> quantile_grid(const Problem& problem, int column, const Tree& tree = {},
                                        double reach = 0);

}  // namespace paritree
