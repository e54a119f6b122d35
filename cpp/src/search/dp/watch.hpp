// A test aid that follows a known optimal tree through the search. The first bound or pruning step
// that cuts it off throws std::logic_error, with the step's name.
#pragma once

#include <array>
#include <map>

#include "search/data/candidate.hpp"
#include "search/dp/row_costs.hpp"

namespace paritree {

// The optimal tree's split of one node, and what its two subtrees cost.
struct WatchedSplit {
  int bin = -1;
  std::array<RelaxedCost, 2> costs{};
};

class Watch {
 public:
  Watch(const Dataset& dataset, const Subtree& optimum);

  static void check(bool is_kept, const char* step);
  // `bound` is claimed for the trees with this root split, or with -1 for all that have a split.
  void check_root(int bin, int depth, Cost bound, const char* step) const;

  const Candidate& whole() const { return whole_; }
  // The optimum's subtree for just these rows, if it has one within the depth.
  const Candidate* subtree_of(const NodeData& node, int depth) const;
  WatchedSplit split_of(const NodeData& node, int depth, const RowCosts& costs) const;

 private:
  void add(const Subtree& tree, std::span<std::int32_t> rows);
  RelaxedCost cost_of(const Subtree& tree, std::span<std::int32_t> rows,
                      const RowCosts& costs) const;

  const Dataset& dataset_;
  Candidate whole_;
  std::map<std::vector<std::int32_t>, Candidate> subtrees_;  // by their rows, in order
};

}  // namespace paritree
