#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/tree.hpp"

namespace paritree {

// Of any two inputs that differ only in a rising column, both present, the higher is selected if
// the lower is. The other columns may hold anything: a gap, or a category never seen.
struct Monotonicity {
  std::vector<int> directions;    // by column: 1 for rising, -1 for falling, or 0; may be empty
  std::vector<char> is_positive;  // by class

  int direction(int column) const { return directions.empty() ? 0 : directions[column]; }
  bool is_empty() const {
    return std::all_of(directions.begin(), directions.end(), [](int one) { return one == 0; });
  }

  // The pairs of leaves of which the second must be selected if the first is.
  std::vector<std::pair<int, int>> ordered_leaves(const Tree& tree) const;
  bool holds(const Tree& tree) const;
  // Raises thresholds, none above its node's `highest`, until it holds. False if no choice does.
  bool repair(Tree& tree, std::span<const double> highest) const;
};

}  // namespace paritree
