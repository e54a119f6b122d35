// Exact search under the constraints. The relaxed solver's optima say which subtrees fit a budget,
// and only those are listed.
#pragma once

#include <optional>

#include "search/dp/split_search.hpp"
#include "search/enumerate/pairing.hpp"
#include "search/enumerate/stumps.hpp"
#include "search/lagrangian/relaxation.hpp"

namespace paritree {

struct KnownSet {
  RelaxedCost budget = 0;
  ParetoPtr pareto_set;
};
using ParetoCache = PathCache<KnownSet>;

// A node whose splits are being listed. One thread uses it.
struct OpenNode {
  OpenNode(const NodeData& node, int depth) : node(node), depth(depth) {}

  const NodeData& node;
  int depth;
  std::optional<Histogram> histogram;  // at depth two, in place of the children's data
};

// The least relaxed cost, not shifted, of each side of a split.
using Floors = std::array<RelaxedCost, 2>;

class Enumerator {
 public:
  // The cache belongs to this relaxation and these constraints. `guides` are for the matcher.
  Enumerator(const RelaxedProblem& relaxed, const ConstraintBasis& basis, const TreeSpace& space,
             ParetoCache& cache, std::vector<Multipliers> guides, Worker& worker);

  // The best objective, up to `limit`, of a feasible tree with this split at the root. The depth
  // is 2 or more.
  std::optional<Cost> best_objective(OpenNode& root, int bin, Floors floors, Cost limit);

  // The first such tree of that objective in the canonical order, which at each node is: the
  // shallower subtree, a leaf's classes or the splits in order, the left subtree, the right one.
  std::optional<Subtree> first_tree(OpenNode& root, int bin, Floors floors, Cost objective);

  // The first of the best feasible trees with one split, if its objective is at most `limit`.
  std::optional<Subtree> best_stump(const NodeData& root, Cost limit);

 private:
  using Chosen = Pairing::Chosen;

  ParetoPtr pareto_set(const NodeData& node, int depth, RelaxedCost budget);
  ParetoPtr child_pareto_set(OpenNode& open, int bin, Side side, RelaxedCost budget);
  std::optional<std::array<ParetoPtr, 2>> child_sets(OpenNode& open, int bin, Floors floors,
                                                     RelaxedCost budget);
  ParetoPtr only_cheapest_decisions(const NodeData& node, int depth, RelaxedCost budget);
  template <class Visit>
  void for_each_split(OpenNode& open, RelaxedCost budget, Visit visit);

  bool is_ordered(const OpenNode& open, int bin) const;
  Histogram& side_of(OpenNode& open, int bin, Side side);
  TreeList list(const NodeData& node, int depth, RelaxedCost budget);
  TreeList child_list(OpenNode& open, int bin, Side side, RelaxedCost budget);
  void add_to_list(TreeList& list, const NodeData& node, int bin, int next_bin, const Cost* value,
                   ListedTree left, ListedTree right) const;
  template <class Use>
  void with_pairing(OpenNode& open, int bin, Floors floors, RelaxedCost budget, Use use);

  ParetoPtr watched(ParetoPtr set, const NodeData& node, int depth, RelaxedCost budget);
  std::vector<Cost> count(const NodeData& node) const;

  void aim_at(Cost limit);
  ParetoPtr single(std::vector<Cost> value) const;
  ParetoPtr under_split(const ParetoPtr& a, const ParetoPtr& b, RelaxedCost budget);
  bool completes(const ParetoPtr& a, const ParetoPtr& b, const Cost* extra);
  Chosen choose(const NodeData& node, int depth, const ParetoPtr& rest);
  std::optional<Chosen> choose_below(OpenNode& open, int bin, Floors floors, const ParetoPtr& rest);

  const RelaxedProblem& relaxed_;
  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  const TreeSpace& space_;
  ParetoCache& cache_;
  Worker& worker_;
  RelaxedCost allowance_;
  Stumps stumps_;
  const std::vector<Cost>& nothing_;
  const std::vector<Cost>& split_;
  Matcher matcher_;
  Cost limit_ = 0;
  RelaxedCost total_budget_ = 0;
};

}  // namespace paritree
