#pragma once

#include <memory>

#include "search/dp/split_search.hpp"

namespace paritree {

// The children of a node of depth three or more, and everything below them. A subproblem is a
// bitset of the node's rows with the weight that passes each pair of tests, from which the last two
// levels follow without a look at any row.
std::unique_ptr<ChildSolver> make_bitset_solver(const NodeData& node, int depth,
                                                const RowCosts& costs, Worker& worker);

// Whether that solver should be quicker than histograms, and fits in `bytes_free`.
bool prefers_bitsets(const NodeData& node, int depth, const RowCosts& costs,
                     const simd::KernelTable& kernels, std::size_t bytes_free);

}  // namespace paritree
