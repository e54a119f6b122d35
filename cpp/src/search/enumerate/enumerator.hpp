// Exact search under the constraints. The relaxed solver's optima say which subtrees fit a budget,
// and only those are listed.
#pragma once

#include <optional>

#include "search/enumerate/pairing.hpp"
#include "search/enumerate/sieve.hpp"
#include "search/enumerate/stumps.hpp"
#include "search/lagrangian/relaxation.hpp"

namespace paritree {

struct KnownSet {
  RelaxedCost budget = 0;
  int splits = 0;
  ParetoPtr pareto_set;
};
using ParetoCache = PathCache<KnownSet>;

// A node whose splits are being listed. One thread uses it.
struct OpenNode {
  const NodeData& node;
  std::optional<Histogram> histogram{};  // for children of depth one, in place of their data
};

// The trees that start with one split, or for sifting with any of a run.
struct Rooted {
  int first;
  int last;
  int depth;
  Floors floors;           // shifted
  RelaxedCost left_shift;  // of the first split
  RelaxedCost mass;        // between the first and the last
  Cost least_loss;         // of any tree, without the cost of its splits
  Sieve sieve;
};

// A subtree must complete one of the values that the other parts of the tree can still take.
struct Completion {
  ParetoPtr rest;
  Demand demand;
};

class Enumerator final : TieChooser<Completion> {
 public:
  // The cache belongs to this relaxation and these constraints. `guides` are for the matcher.
  Enumerator(const RelaxedProblem& relaxed, const ConstraintBasis& basis, ParetoCache& cache,
             std::vector<Multipliers> guides, Worker& worker);

  // Makes the trees' sieve finer, if that is of use up to this objective.
  bool refine(Rooted& trees, Cost limit);
  // The best objective, up to `limit`, of the feasible trees. The depth is 2 or more.
  std::optional<Cost> best_objective(OpenNode& root, Rooted& trees, Cost limit);
  // The first tree of that objective in the canonical order.
  Subtree first_tree(OpenNode& root, Rooted& trees, Cost objective);
  // The first of the best feasible trees with one split, if its objective is at most `limit`.
  std::optional<Subtree> best_stump(const NodeData& root, Cost limit);

 private:
  void aim_at(Cost limit);
  Demand demand_on(const Rooted& trees) const;
  Fork fork_at(const Demand& demand, Rooted& trees);
  template <class Visit>
  void for_each_split(const NodeData& node, const Demand& demand, bool mirrors, Visit visit);
  Histogram& side_of(OpenNode& open, int bin, Side side);
  std::vector<Cost> count(const NodeData& node) const;

  ParetoPtr pareto_set(const NodeData& node, Demand demand);
  ParetoPtr child_pareto_set(OpenNode& open, int bin, Side side, const Demand& demand);
  std::optional<std::array<ParetoPtr, 2>> child_sets(OpenNode& open, int bin, Fork& fork);
  ParetoPtr only_cheapest_decisions(const NodeData& node, const Demand& demand);
  ParetoPtr watched(ParetoPtr set, const NodeData& node, const Demand& demand);

  bool is_paired(const Fork& fork) const;
  TreeList list(const NodeData& node, const Demand& demand);
  TreeList child_list(OpenNode& open, int bin, Side side, const Demand& demand);
  void add_leaves(TreeList& list, const Cost* counts, const Demand& demand) const;
  template <class Use>
  void with_pairing(OpenNode& open, int bin, Fork& fork, Use use);

  ParetoPtr single(std::vector<Cost> value) const;
  ParetoPtr under_split(const ParetoPtr& a, const ParetoPtr& b, RelaxedCost budget);
  bool completes(const ParetoPtr& a, const ParetoPtr& b, const Cost* extra);
  Answer first_shallow(const NodeData& node, int depth, const Completion& need) override;
  Answer first_split(const NodeData& node, int depth, const Completion& need) override;
  Answer first_below(OpenNode& open, int bin, Fork& fork, const ParetoPtr& rest);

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
