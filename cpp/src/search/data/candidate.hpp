#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/data/dataset.hpp"

namespace paritree {

// A tree with no open node, and what it does on some rows.
struct Candidate {
  Subtree tree;
  Cost objective = 0;
  std::vector<std::int64_t> selected;  // weight by cell
  std::int64_t smallest_leaf = 0;      // in samples; unlimited for a lone leaf
};

using CandidatePtr = std::shared_ptr<const Candidate>;

// Counts a tree on the rows, which it reorders. Splits that the space forbids, or that have the
// same leaf on both sides, are removed first.
Candidate measure(const Dataset& dataset, const Subtree& tree, std::span<std::int32_t> rows,
                  const TreeSpace& space = {});
// The same on all the rows.
Candidate measure(const Dataset& dataset, const Subtree& tree, const TreeSpace& space = {});

Candidate constant_tree(const Dataset& dataset, int decision);

}  // namespace paritree
