// The end of a proof: the one tree that stands for all those of the best objective.
#include "search/proof/root/proof.hpp"

namespace paritree {
namespace {

// The first of the best trees with the incumbent's depth and root split.
CandidatePtr first_below_root(Proof& proof, const DualPoint& dual, const Candidate& best) {
  const Dataset& dataset = proof.dataset;
  const int depth = best.tree.depth(), bin = proof.incumbent->root_bin(best.tree);
  Worker worker(proof.runtime);
  // Where the rules do not bind, the first of all trees is far quicker to find, and often feasible.
  if (proof.strategy.is_unconstrained ||
      (dual.relaxed.is_free() && dual.value(bin) >= static_cast<double>(best.objective))) {
    if (proof.strategy.is_unconstrained && proof.depth == 2 && dual.closed_bin == bin)
      return dual.closed;
    const SplitBounds unknown(depth == proof.depth ? 0 : dataset.root().n_bins());
    const SplitBounds& bounds = depth == proof.depth ? dual.bounds : unknown;
    auto first = std::make_shared<const Candidate>(measure(
        dataset,
        first_optimal_below(dataset.root(), bin, depth, bounds, dual.relaxed.costs, worker)));
    if (proof.incumbent->is_feasible(*first)) return first;
  }
  OpenNode root{dataset.root()};
  Rooted trees = dual.trees(bin, bin, depth, proof.least_loss);
  Enumerator enumerator(dual.relaxed, *proof.basis, *dual.sets, proof.duals.guides(bin), worker);
  return std::make_shared<const Candidate>(
      measure(dataset, enumerator.first_tree(root, trees, best.objective)));
}

}  // namespace

void solve_stump(Proof& proof) {
  Incumbent& incumbent = *proof.incumbent;
  const DualPoint& free = proof.duals.free();
  Worker worker(proof.runtime);
  Enumerator enumerator(free.relaxed, *proof.basis, *free.sets, {}, worker);
  Cost least = incumbent.objective();
  if (const std::optional<Subtree> stump =
          enumerator.best_stump(proof.dataset.root(), std::min(least, incumbent.max_objective()))) {
    const auto candidate = std::make_shared<const Candidate>(measure(proof.dataset, *stump));
    least = std::min(least, candidate->objective);
    incumbent.offer(candidate, true);
  }
  if (proof.depth == 1) proof.bounds.raise_floor(least);
}

// A shallower tree of the same objective comes first in the canonical order. Whatever bounds the
// trees of one depth also bounds the shallower ones.
Routine break_ties(Proof& proof) {
  Incumbent& incumbent = *proof.incumbent;
  for (int depth = 1; depth < proof.depth && depth <= incumbent.best()->tree.depth(); ++depth) {
    Proof shallower(proof.dataset, depth, proof.runtime);
    shallower.serve(*proof.basis, incumbent, proof.multipliers);
    shallower.least_loss = proof.least_loss;
    shallower.bounds.raise(0, proof.bounds.all());
    shallower.bounds.raise_floor(incumbent.objective());
    for (const auto& dual : proof.duals.points()) {
      if (dual->whole) shallower.bounds.raise_floor(dual->objective_bound(*dual->whole));
    }
    co_await prove_by_splits(shallower);
  }
  const CandidatePtr best = incumbent.best();
  if (best->tree.depth() == 1) solve_stump(proof);
  if (best->tree.depth() < 2) co_return;
  DualPoint* dual = proof.duals.best(incumbent.root_bin(best->tree));
  if (!dual) dual = &proof.duals.at(proof.multipliers);
  co_await [&] { return incumbent.offer(first_below_root(proof, *dual, *best), true), true; };
}

}  // namespace paritree
