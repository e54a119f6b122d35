#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/problem.hpp"
#include "core/tree.hpp"

namespace paritree {

// What a tree does on the training rows, counted row by row with no help from any solver.
struct Recount {
  Cost objective = 0;
  std::vector<std::int64_t> selected;  // weight by cell
  std::vector<double> unrounded;       // the same before rounding, where there was any
  bool feasible = true;                // within the tree space and the constraints, as rounded
};

// The tree's depth. Throws std::invalid_argument unless the tree fits the problem's columns and
// classes.
int check_tree(const Tree& tree, const Problem& problem);

Recount recount(const Problem& problem, const Tree& tree);

// A training row's value in a column: NaN if it is missing.
double value_at(const CodedColumn& column, std::size_t row);

// The class that the subtree at `node` gives to a training row.
int decide(const Table& table, const Tree& tree, int node, std::size_t row);

// A node's test on its column's ranks. Looking up each row's value would miss the cache.
class RankTest {
 public:
  RankTest(const Table& table, const Node& node);

  bool sends_left(std::size_t row) const {
    const std::int32_t rank = ranks_[row];
    if (!is_member_.empty()) return is_member_[rank];
    return ((rank >= first_) & (rank < end_)) | (rank == gap_);
  }

 private:
  const std::int32_t* ranks_ = nullptr;
  std::int32_t first_ = 0;
  std::int32_t end_ = 0;
  std::int32_t gap_ = -1;        // the rank of a missing value, if that goes left
  std::vector<char> is_member_;  // by rank, for a set
};

}  // namespace paritree
