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

}  // namespace paritree
