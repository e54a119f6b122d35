// One search of the root's splits under one dual point.
#include <algorithm>
#include <cmath>

#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"
#include "search/proof/root/proof.hpp"
#include "search/proof/root/sweep.hpp"

namespace paritree {
namespace {

// Wants the splits whose relaxed cost leaves room for a better tree; when minimising, only the
// cheapest of them.
class PassGoal final : public RootGoal {
 public:
  PassGoal(Proof& proof, DualPoint& dual, Scope scope, bool minimise)
      : proof_(proof),
        incumbent_(*proof.incumbent),
        dual_(dual),
        relaxed_(dual.relaxed),
        scope_(scope),
        minimise_(minimise),
        defers_(minimise && proof.strategy.is_unconstrained),
        thorough_(proof.strategy.has_cheap_splits && !proof.strategy.is_unconstrained),
        offset_(dual.allowance - relaxed_.costs.total_shift()),
        reach_(relaxed_.scaled(std::llround(
            tuning::kClosingReach *
            static_cast<double>(std::min(incumbent_.objective(), incumbent_.max_objective()))))) {
    if (!minimise) return;
    for (const CandidatePtr& one : incumbent_.pool()) {
      const int bin = incumbent_.root_bin(one->tree);
      if (!one->tree.is_split() || one->tree.depth() > proof.depth) continue;
      const RelaxedCost cost =
          relaxed_.relaxed_cost(one->objective, one->selected) - relaxed_.costs.total_shift();
      if (proof.bounds.covers(bin, scope) && cost < cheapest_.load())
        std::tie(cheapest_, probe_) = std::pair(cost, bin);
    }
  }

  RelaxedCost cap(int bin) const override {
    const Cost limit = proof_.bounds.limit(bin, scope_);
    if (proof_.bounds[bin] > limit) return 0;
    RelaxedCost cheapest = thorough_ ? kNoRelaxedCost : cheapest_.load();
    // With no rule to break, a tree that awaits closing already beats its later equals.
    if (defers_ && bin > pending_bin_) cheapest -= kRelaxedUnit;
    return std::min(cheapest, relaxed_.scaled(limit) + offset_) + kRelaxedUnit;
  }

  RelaxedCost closing_cap(int bin) const override {
    const RelaxedCost needed = cap(bin);
    if (needed == 0 || !proof_.strategy.closes_splits) return needed;
    const RelaxedCost closing =
        relaxed_.scaled(incumbent_.limit(proof_.depth, bin)) + offset_ + kRelaxedUnit;
    return closing <= needed + reach_ ? std::max(needed, closing) : needed;
  }

  void found(int bin, RelaxedCost cost, Subtree left, Subtree right) override {
    if (!minimise_) return;
    {
      const std::lock_guard lock(mutex_);
      // Without multipliers, a tie may be the incumbent's equal with an earlier split.
      if (cost > cheapest_.load() || (cost == cheapest_.load() && !relaxed_.is_free())) return;
      if (cost < cheapest_.load() || bin < pending_bin_) {
        pending_ =
            Subtree::branch(proof_.dataset.root().split_at(bin), std::move(left), std::move(right));
        pending_bin_ = bin;
      }
      cheapest_ = cost;
    }
    if (proof_.strategy.has_dear_splits && !defers_) submit();
  }

  // Closing a tree can cost more than finding the next. So where splits are cheap, or no rule needs
  // the pool, only the last of each turn is closed.
  void submit() {
    std::unique_lock lock(mutex_);
    const Subtree tree = std::exchange(pending_, {});
    lock.unlock();
    if (!tree.is_split()) return;
    std::vector<std::int32_t> rows = proof_.dataset.root().rows();
    Candidate candidate = measure(proof_.dataset, complete_tree(relaxed_.costs, tree, rows), rows);
    lock.lock();
    dual_.closed = std::make_shared<const Candidate>(candidate);
    dual_.closed_bin = proof_.dataset.bin_of(tree.split);
    has_new_tree_ = candidate.tree.is_split();
    lock.unlock();
    incumbent_.submit(std::move(candidate));
  }

  void raised(int first, int last) override {
    RelaxedCost cost = kNoRelaxedCost;
    Cost bound = 0;  // neighbours often share it, which saves a division
    for (int bin = first; bin <= last; ++bin) {
      if (cost != dual_.bounds.floor(bin)) {
        cost = dual_.bounds.floor(bin);
        bound = dual_.objective_bound(cost + relaxed_.split_cost());
      }
      proof_.bounds.raise(bin, bound, "the Lagrangian bound");
    }
  }

  int probe() const { return probe_; }
  bool has_new_tree() const { return has_new_tree_; }

 private:
  Proof& proof_;
  Incumbent& incumbent_;
  DualPoint& dual_;
  const RelaxedProblem& relaxed_;
  Scope scope_;
  bool minimise_;
  bool defers_;
  bool thorough_;
  RelaxedCost offset_;  // from a scaled objective to a budget of shifted cost
  RelaxedCost reach_;   // of the closing cap above the cap
  std::mutex mutex_;
  std::atomic<RelaxedCost> cheapest_ = kNoRelaxedCost;
  int probe_ = -1;
  bool has_new_tree_ = false;
  Subtree pending_;
  std::atomic<int> pending_bin_ = INT32_MAX;
};

}  // namespace

RelaxedCost highest_cap(const Proof& proof, const Goal& goal) {
  RelaxedCost cap = 0;
  for (auto [bin, end] = proof.bounds.covered(); bin < end; ++bin)
    cap = std::max(cap, goal.cap(bin));
  return cap;
}

Routine pass(Proof& proof, DualPoint& dual, Scope scope, bool minimise) {
  const RowCosts& costs = dual.relaxed.costs;
  // A split on its own is solved again for the sake of its tree.
  if (scope.only >= 0 && minimise) dual.bounds.settled[scope.only] = false;
  if (const Watch* watch = proof.runtime.watch)
    dual.bounds.watched = watch->split_of(proof.dataset.root(), proof.depth, costs);
  PassGoal goal(proof, dual, scope, minimise);
  goal.raised(proof.bounds.covered().first, proof.bounds.covered().end - 1);
  if (sparse::is_quicker(sparse::Size::at_most(proof.depth), highest_cap(proof, goal),
                         costs.split_cost())) {
    co_await sparse_pass(proof, dual, goal, scope, minimise);
    goal.submit();
  } else {
    const bool by_whole = proof.strategy.bounds_by_whole && scope.only < 0 && !dual.whole;
    RootSweep sweep(dual, proof.depth, goal, goal.probe(), by_whole, proof.runtime, proof.pace);
    co_await [&] {
      const Halt halt = run_until_halt([&] { sweep.run(); });
      goal.submit();
      return halt == Halt::none ? sweep.is_finished() : throw Stopped{halt};
    };
  }
  if (!proof.heuristics || !goal.has_new_tree()) co_return;
  Worker worker(proof.runtime);
  proof.heuristics->resolve_last_level(dual.closed->tree, worker);
}

}  // namespace paritree
