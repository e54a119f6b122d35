// The end of a proof: the one tree that stands for all those of the best objective.
#include <algorithm>

#include "search/proof.hpp"
#include "search/stump_solver.hpp"

namespace paritree {

// Whatever bounds the trees of one depth also bounds the shallower ones.
Proof::Proof(const Proof& deeper, int depth)
    : dataset_(deeper.dataset_),
      runtime_(deeper.runtime_),
      depth_(depth),
      first_bin_(deeper.first_bin_),
      end_bin_(deeper.end_bin_),
      limits_(deeper.limits_),
      incumbent_(deeper.incumbent_),
      bounds_(deeper.bounds_.size()),
      prices_(deeper.prices_) {
  for (int bin = 0; bin < std::ssize(bounds_); ++bin) bounds_[bin] = deeper.bound(bin);
}

void Proof::solve_stump() {
  const Attempt& free = attempt_at(Prices(limits_->n_constraints(), 0));
  Worker worker(runtime_);
  Enumerator enumerator(*free.pricing, *limits_, *free.fronts, worker);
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
    for (const auto& attempt : attempts_) {
      if (attempt->whole) shallower.raise_floor(attempt->objective_bound(*attempt->whole));
    }
    shallower.solve();
  }
}

void Proof::write_canonical_tree() {
  const CandidatePtr best = incumbent_->best();
  const int depth = best->tree.depth();
  const int bin = incumbent_->root_bin(best->tree);
  if (depth == 0 || !covers(bin)) return;
  if (depth == 1) return solve_stump();

  Worker worker(runtime_);
  Opened root(dataset_.root(), depth);
  Attempt* attempt = best_attempt(bin, false);
  if (!attempt) attempt = &attempt_at(prices_);
  if (depth == 2 && !limits_->restrict_trees()) {  // the two stumps do not depend on each other
    std::vector<std::int32_t> points = dataset_.root().points();
    const Subtree tree =
        close_tree(*attempt->pricing, Subtree::over_stumps(best->tree.split), points);
    incumbent_->offer(std::make_shared<const Candidate>(measure(dataset_, tree, points)), true);
    return;
  }
  const auto write = [&](const Limits& limits, FrontCache& fronts) {
    const std::optional<Subtree> tree =
        Enumerator(*attempt->pricing, limits, fronts, worker)
            .first_tree(root, bin, floors(*attempt, bin), best->objective);
    const auto candidate = std::make_shared<const Candidate>(measure(dataset_, tree.value()));
    incumbent_->offer(candidate, true);
    return incumbent_->is_feasible(*candidate);
  };
  // Where the limits do not bind, the first of all trees is far quicker to find, and often
  // feasible.
  if (limits_->restrict_trees() && attempt->pricing->is_free() &&
      dual_value(*attempt, bin) >= static_cast<double>(best->objective)) {
    FrontCache fronts(runtime_.control, kCachedFronts);
    if (write(Limits(dataset_, {}, 1), fronts)) return;
  }
  write(*limits_, *attempt->fronts);
}

}  // namespace paritree
