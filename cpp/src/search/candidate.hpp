#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/dataset.hpp"

namespace paritree {

// A tree with no open node, and what it does on some points.
struct Candidate {
  Subtree tree;
  Cost objective = 0;
  std::vector<std::int64_t> selected;  // weight by cell
  std::int64_t smallest_leaf = 0;      // in rows; unlimited for a lone leaf
};

// Counts a tree on the points, which it reorders. Splits that leave a side with fewer than
// `min_leaf_rows` rows, or that have the same leaf on both sides, are removed first.
Candidate measure(const Dataset& dataset, const Subtree& tree, std::span<std::int32_t> points,
                  std::int64_t min_leaf_rows = 1);
// The same on all the points.
Candidate measure(const Dataset& dataset, const Subtree& tree, std::int64_t min_leaf_rows = 1);

Candidate constant_tree(const Dataset& dataset, int decision);

}  // namespace paritree
