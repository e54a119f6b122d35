// Proves, one root split at a time, that no tree beats the incumbent. Multipliers give each split a
// lower bound, and the splits that survive all multipliers have their subtrees listed.
#pragma once

#include "search/heuristics/primal.hpp"
#include "search/proof/root/bounds.hpp"
#include "search/proof/root/duals.hpp"
#include "search/runtime/pace.hpp"

namespace paritree {

// All that depends on the depth and on the problem's shape.
struct Strategy {
  Strategy() = default;
  Strategy(const Dataset& dataset, const ConstraintBasis& basis, int depth);

  bool is_unconstrained;  // the dynamic program's optimum is the problem's
  bool has_cheap_splits;  // a pass costs the same whatever it skips, and listing little more
  bool lists_cheaply;     // so one round of listing is often enough
  bool has_dear_splits;   // each is worth choosing, and worth multipliers of its own
  bool closes_splits;     // a pass looks beyond its needs, to rule out splits for good
  bool bounds_by_whole;   // the optimum one level shallower is quick enough for one thread
  int rounds_per_pass;    // of listing
  int steps_per_gap;      // of the listing's target
};

// What is known so far. It stays true under tighter constraints.
struct Proof {
  Proof(const Dataset& dataset, int depth, Runtime& runtime)
      : dataset(dataset), depth(depth), runtime(runtime) {}

  // Before each routine below. A share of the splits leaves the ties unbroken.
  void serve(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start,
             std::optional<SplitRange> share = {});

  const Dataset& dataset;
  int depth;
  Runtime& runtime;
  RootBounds bounds{dataset, depth, runtime};
  DualPool duals{dataset, runtime};
  Pace pace{};
  const ConstraintBasis* basis = nullptr;
  Incumbent* incumbent = nullptr;
  PrimalHeuristics* heuristics = nullptr;  // if any, they repair the best tree of each pass
  Strategy strategy{};
  Multipliers multipliers{};
  Cost least_loss = 0;      // if known: of any feasible tree, without the cost of its splits
  bool has_bounds = false;  // that multipliers have made as high as they can
};

// Leaves the incumbent the best of the covered trees, with the first root split among equals.
Routine prove_by_splits(Proof& proof);
// Makes a proved incumbent the first of its equals.
Routine break_ties(Proof& proof);
// Does both, if the tree is sparse and no other rule binds. Otherwise `is_solved` stays false.
Routine prove_sparse(Proof& proof, bool& is_solved);

// Their parts. A pass raises the scope's bounds as far as one dual point can. If it minimises, it
// needs only the cheapest splits, whose trees join the pool.
Routine pass(Proof& proof, DualPoint& dual, Scope scope, bool minimise);
Routine sparse_pass(Proof& proof, DualPoint& dual, Goal& goal, Scope scope, bool minimise);
Routine list_splits(Proof& proof, Scope scope, bool sifts);
RelaxedCost highest_cap(const Proof& proof, const Goal& goal);
void solve_stump(Proof& proof);

}  // namespace paritree
