#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "search/data/candidate.hpp"
#include "search/enumerate/stumps.hpp"

namespace paritree {

// A tree with its last level left free. The counts of each free node are taken once, so any
// number of multipliers can be tried on it without visiting a row. A free node may become any
// stump or, where the tree is too large to keep so many histograms, only any leaf.
class LastLevel {
 public:
  // Under a monotone rule the tree must be monotone and within the leaf size, and then so are the
  // results.
  LastLevel(const Dataset& dataset, const ConstraintBasis& basis, const Subtree& tree, int depth,
            Worker& worker);

  // The cheapest way to finish it. Its leaves are never too small.
  Candidate cheapest(const Relaxation& relaxation);
  // A good way to finish it within the constraints and with an objective of at most `limit`.
  std::optional<Candidate> feasible(const Relaxation& relaxation, Cost limit);

 private:
  struct FreeNode {
    std::vector<Cost> total;  // by cell
    std::unique_ptr<Histogram> histogram;
    int held_to;  // a class of the only kind that it may have, or -1
  };
  struct Option {
    int bin;  // -1 for a leaf
    std::array<int, 2> decisions;
    std::vector<Cost> value;
  };
  using Options = std::vector<Option>;

  bool is_last(const Subtree& tree, int depth) const;
  void hold_ordered_nodes(const Subtree& tree, int depth);
  Subtree add_nodes(const Subtree& tree, std::span<std::int32_t> rows, int depth, bool held);
  Options options(const Stumps& stumps, const FreeNode& node, RelaxedCost slack);
  Subtree fill(const Subtree& top, std::span<const Option> choices, std::size_t& next,
               Candidate& result) const;
  Candidate finish(std::span<const Option> choices) const;

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Worker& worker_;
  bool has_histograms_;
  Reservation memory_;
  std::deque<bool> held_;        // of the last level's nodes that are still to be added
  std::vector<FreeNode> nodes_;  // from left to right
  Subtree top_;                  // its open nodes are the free ones
};

}  // namespace paritree
