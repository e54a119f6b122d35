// The end of a proof: the one tree that stands for all those of the best objective.
#include <algorithm>

#include "search/dp/recursion.hpp"
#include "search/proof/proof.hpp"

namespace paritree {

// Whatever bounds the trees of one depth also bounds the shallower ones.
Proof::Proof(const Proof& deeper, int depth)
    : dataset_(deeper.dataset_),
      runtime_(deeper.runtime_),
      depth_(depth),
      end_bin_(dataset_.root().n_bins()),
      basis_(deeper.basis_),
      incumbent_(deeper.incumbent_),
      bounds_(deeper.bounds_.size()),
      multipliers_(deeper.multipliers_) {
  for (int bin = 0; bin < std::ssize(bounds_); ++bin) bounds_[bin] = deeper.bound(bin);
}

void Proof::limit_tie_work() {
  if (depth_ <= tuning::kDeepestFullTieRule || runtime_.work_limit < INT64_MAX) return;
  runtime_.work_limit = tuning::kTieWork + tuning::kTieWorkPerProofWork * runtime_.work;
}

void Proof::solve_stump() {
  const DualPoint& free = dual_at(Multipliers(basis_->n_constraints(), 0));
  Worker worker(runtime_);
  Enumerator enumerator(*free.relaxed, *basis_, dataset_.space(), *free.sets, {}, worker);
  const Cost most = std::min(incumbent_->objective(), incumbent_->max_objective());
  if (const std::optional<Subtree> stump = enumerator.best_stump(dataset_.root(), most)) {
    incumbent_->offer(std::make_shared<const Candidate>(measure(dataset_, *stump)), true);
  }
  raise_floor(incumbent_->objective());
}

// A shallower tree of the same objective comes first in the canonical order.
void Proof::break_ties() {
  for (int depth = 1; depth < depth_ && depth <= incumbent_->best()->tree.depth(); ++depth) {
    Proof shallower(*this, depth);
    shallower.raise_floor(incumbent_->objective());
    for (const auto& dual : duals_) {
      if (dual->whole) shallower.raise_floor(dual->objective_bound(*dual->whole));
    }
    shallower.solve();
  }
}

void Proof::write_canonical_tree() {
  const CandidatePtr best = incumbent_->best();
  const int depth = best->tree.depth();
  const int bin = incumbent_->root_bin(best->tree);
  if (depth == 0) return;
  if (depth == 1) return solve_stump();

  Worker worker(runtime_);
  OpenNode root(dataset_.root(), depth);
  DualPoint* dual = best_dual(bin);
  if (!dual) dual = &dual_at(multipliers_);
  if (is_unconstrained()) {  // the two sides do not depend on each other
    if (const auto& [split, closed] = dual->closed;
        depth == 2 && closed && dataset_.bin_of(split) == bin) {
      incumbent_->offer(closed, true);
      return;
    }
    const SplitBounds unknown(depth == depth_ ? 0 : dataset_.root().n_bins());
    const Subtree tree =
        first_optimal_below(dataset_.root(), bin, depth, depth == depth_ ? dual->bounds : unknown,
                            dual->relaxed->costs, worker);
    incumbent_->offer(std::make_shared<const Candidate>(measure(dataset_, tree)), true);
    return;
  }
  const auto write = [&](const ConstraintBasis& basis, const TreeSpace& space, ParetoCache& sets,
                         std::vector<Multipliers> guides) {
    const std::optional<Subtree> tree =
        Enumerator(*dual->relaxed, basis, space, sets, std::move(guides), worker)
            .first_tree(root, bin, floors(*dual, bin), best->objective);
    const auto candidate = std::make_shared<const Candidate>(measure(dataset_, tree.value()));
    incumbent_->offer(candidate, true);
    return incumbent_->is_feasible(*candidate);
  };
  // Where the constraints do not bind, the first of all trees is far quicker to find, and often
  // feasible.
  if (dual->relaxed->is_free() && dual_value(*dual, bin) >= static_cast<double>(best->objective)) {
    ParetoCache sets(runtime_.control, tuning::kCachedParetoSets);
    if (write(ConstraintBasis(dataset_, {}), TreeSpace{}, sets, {})) return;
  }
  write(*basis_, dataset_.space(), *dual->sets, guides(bin));
}

}  // namespace paritree
