#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/data/candidate.hpp"
#include "search/enumerate/stumps.hpp"

namespace paritree {

// A tree with its last level left free. The counts of each free node are taken once, so any
// number of multipliers can be tried on it without visiting a row.
class LastLevel {
 public:
  LastLevel(const Dataset& dataset, const ConstraintBasis& basis, const Subtree& tree, int depth,
            Worker& worker);

  // The cheapest way to finish it. Its leaves are never too small.
  Candidate cheapest(const Relaxation& relaxation);
  // A good way to finish it within the constraints and with an objective of at most `limit`. It
  // keeps the `width` most promising partial choices as it goes from node to node.
  std::optional<Candidate> feasible(const Relaxation& relaxation, Cost limit, std::size_t width);

 private:
  struct Option {
    Subtree tree;
    std::vector<Cost> value;
  };

  Subtree add_nodes(const Subtree& tree, std::span<std::int32_t> rows, int depth);
  std::vector<Option> options(const Stumps& stumps, std::size_t node, RelaxedCost slack);
  Candidate finish(const std::vector<Subtree>& choices);
  Subtree fill(const Subtree& top, const Subtree*& next) const;

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Worker& worker_;
  std::vector<Histogram> histograms_;  // by free node, from left to right
  int n_splits_ = 0;
  Subtree top_;  // its open nodes are the free ones
};

}  // namespace paritree
