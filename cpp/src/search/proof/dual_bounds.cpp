// The first half of a proof: multipliers that bound each root split.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"
#include "search/proof/proof.hpp"
#include "search/proof/root_pass.hpp"

namespace paritree {

DualPoint::DualPoint(std::shared_ptr<const RelaxedProblem> shared, Control& control)
    : relaxed(std::move(shared)),
      masses(relaxed->dataset().root(), relaxed->costs),
      left_shifts(relaxed->dataset().root().left_sums(relaxed->costs.shifts())),
      bounds(relaxed->dataset().root().n_bins()),
      memory(control, 5 * sizeof(Cost) * left_shifts.size()) {}

void DualPoint::adopt(const ConstraintBasis& basis, Control& control) {
  allowance = relaxed->allowance(basis);
  sets = std::make_unique<ParetoCache>(control, tuning::kCachedParetoSets);
}

Cost DualPoint::objective_bound(RelaxedCost shifted) const {
  const Cost scaled = (shifted + relaxed->costs.total_shift() - allowance).units();
  return scaled / relaxed->scale() + (scaled % relaxed->scale() > 0);
}

// Wants the splits whose relaxed cost leaves room for a better tree; when minimising, only the
// cheapest of them, whose trees join the pool.
class Proof::Pass final : public RootGoal {
 public:
  Pass(Proof& proof, DualPoint& dual, Scope scope, bool minimise)
      : proof_(proof),
        dual_(dual),
        relaxed_(*dual.relaxed),
        scope_(scope),
        minimise_(minimise),
        offset_(dual.allowance - relaxed_.costs.total_shift()),
        reach_(relaxed_.scaled(
            std::llround(tuning::kClosingReach *
                         static_cast<double>(std::min(proof.incumbent_->objective(),
                                                      proof.incumbent_->max_objective()))))) {
    if (!minimise) return;
    defers_ = proof.is_unconstrained();
    thorough_ = proof.has_cheap_splits() && !proof.is_unconstrained();
    for (const CandidatePtr& tree : proof.incumbent_->pool()) {
      const int bin = proof.incumbent_->root_bin(tree->tree);
      if (!tree->tree.is_split() || tree->tree.depth() > proof.depth_ || !in_scope(bin)) continue;
      const RelaxedCost cost =
          relaxed_.relaxed_cost(tree->objective, tree->selected) - relaxed_.costs.total_shift();
      if (cost < cheapest_.load()) std::tie(cheapest_, probe_) = std::pair(cost, bin);
    }
  }

  RelaxedCost cap(int bin) const override {
    const Cost limit = proof_.limit(bin, scope_);
    if (proof_.bound(bin) > limit) return 0;
    RelaxedCost cheapest = thorough_ ? kNoRelaxedCost : cheapest_.load();
    // With no rule to break, a tree that awaits closing already beats its later equals.
    if (defers_ && bin > pending_bin_) cheapest -= kRelaxedUnit;
    return std::min(cheapest, relaxed_.scaled(limit) + offset_) + kRelaxedUnit;
  }

  RelaxedCost closing_cap(int bin) const override {
    const RelaxedCost needed = cap(bin);
    if (needed == 0 || proof_.is_unconstrained() || proof_.depth_ == 2) return needed;
    const RelaxedCost closing =
        relaxed_.scaled(proof_.incumbent_->limit(proof_.depth_, bin)) + offset_ + kRelaxedUnit;
    return closing <= needed + reach_ ? std::max(needed, closing) : needed;
  }

  void found(int bin, RelaxedCost cost, Subtree left, Subtree right) override {
    if (!minimise_) return;
    const Subtree tree =
        Subtree::branch(proof_.dataset_.root().split_at(bin), std::move(left), std::move(right));
    {
      const std::lock_guard lock(mutex_);
      // Without multipliers, a tie may be the incumbent's equal with an earlier split.
      if (cost > cheapest_.load() || (cost == cheapest_.load() && !relaxed_.is_free())) return;
      if (cost < cheapest_.load() || bin < pending_bin_) {
        pending_ = tree;
        pending_bin_ = bin;
        is_pending_ = true;
      }
      cheapest_ = cost;
    }
    if (proof_.depth_ > 2 && !defers_) submit();
  }

  // Closing a tree can cost more than finding the next. So at depth two only the last is closed,
  // and likewise in the first moments of a search with no rules.
  void submit() {
    std::unique_lock lock(mutex_);
    const Subtree tree = std::exchange(pending_, {});
    is_pending_ = false;
    lock.unlock();
    if (!tree.is_split()) return;
    std::vector<std::int32_t> rows = proof_.dataset_.root().rows();
    Candidate candidate = measure(proof_.dataset_, complete_tree(relaxed_.costs, tree, rows), rows);
    lock.lock();
    cheapest_tree_ = candidate.tree;
    if (proof_.depth_ == 2)
      dual_.closed = {tree.split, std::make_shared<const Candidate>(candidate)};
    lock.unlock();
    proof_.incumbent_->submit(std::move(candidate));
  }

  void raised(int first, int last) override {
    RelaxedCost cost = kNoRelaxedCost;
    Cost bound = 0;  // neighbours often share it, which saves a division
    for (int bin = first; bin <= last; ++bin) {
      if (cost != dual_.bounds.floor(bin)) {
        cost = dual_.bounds.floor(bin);
        bound = dual_.objective_bound(cost + relaxed_.split_cost());
      }
      if (bound > proof_.bounds_[bin]) proof_.raise_bound(bin, bound, "the Lagrangian bound");
    }
    if (is_pending_ && proof_.depth_ > 2 &&
        proof_.runtime_.control.seconds() > tuning::kSecondsUnclosed)
      submit();
  }

  int probe() const { return probe_; }
  const Subtree& cheapest_tree() const { return cheapest_tree_; }  // if it is a new one

 private:
  bool in_scope(int bin) const { return scope_.only < 0 ? proof_.covers(bin) : bin == scope_.only; }

  Proof& proof_;
  DualPoint& dual_;
  const RelaxedProblem& relaxed_;
  Scope scope_;
  bool minimise_;
  bool thorough_ = false;
  bool defers_ = false;
  RelaxedCost offset_;  // from a scaled objective to a budget of shifted cost
  RelaxedCost reach_;   // of the closing cap above the cap
  std::mutex mutex_;
  std::atomic<RelaxedCost> cheapest_ = kNoRelaxedCost;
  int probe_ = -1;
  Subtree cheapest_tree_;
  Subtree pending_;
  std::atomic<int> pending_bin_ = INT32_MAX;
  std::atomic<bool> is_pending_ = false;
};

DualPoint& Proof::dual_at(const Multipliers& multipliers) {
  for (const auto& dual : duals_) {
    if (dual->relaxed->multipliers() == multipliers) return *dual;
  }
  if (duals_.size() >= tuning::kMostDualPoints ||
      (duals_.size() > 2 && !runtime_.control.try_reserve(0))) {
    duals_.erase(std::min_element(duals_.begin(), duals_.end(),
                                  [](auto& a, auto& b) { return a->last_used < b->last_used; }));
  }
  ++relaxations_;
  Worker worker(runtime_);
  auto relaxed = std::make_shared<const RelaxedProblem>(
      Relaxation(dataset_, *basis_, multipliers, incumbent_->max_objective()), worker);
  DualPoint& dual =
      *duals_.emplace_back(std::make_unique<DualPoint>(std::move(relaxed), runtime_.control));
  dual.adopt(*basis_, runtime_.control);
  dual.last_used = ++clock_;
  return dual;
}

// The higher a split's bound under some multipliers, the less of its budget is left to list.
DualPoint* Proof::best_dual(int bin) const {
  DualPoint* best = nullptr;
  for (const auto& dual : duals_) {
    if (!best || dual_value(*dual, bin) > dual_value(*best, bin)) best = dual.get();
  }
  return best;
}

// The multipliers that bound a split best come first.
std::vector<Multipliers> Proof::guides(int bin) const {
  std::vector<Multipliers> guides{best_dual(bin)->relaxed->multipliers()};
  for (const auto& dual : duals_) {
    if (basis_->n_dimensions() > 1 && dual->relaxed->multipliers() != guides[0])
      guides.push_back(dual->relaxed->multipliers());
  }
  return guides;
}

void Proof::pass(DualPoint& dual, Scope scope, bool minimise) {
  dual.last_used = ++clock_;
  // A split on its own is solved again for the sake of its tree.
  if (scope.only >= 0 && minimise) dual.bounds.settled[scope.only] = false;
  if (runtime_.watch)
    dual.bounds.watched = runtime_.watch->split_of(dataset_.root(), depth_, dual.relaxed->costs);
  Pass goal(*this, dual, scope, minimise);
  goal.raised(first_bin_, end_bin_ - 1);
  // The whole is solved by one thread, which is worth it only while that is quick.
  const bool by_whole = depth_ <= 3 && scope.only < 0 && !dual.whole;
  pace_.start(4 * dataset_.root().columns().size());
  try {
    if (sparse::is_quicker(sparse::Size::at_most(depth_), highest_cap(goal),
                           dual.relaxed->split_cost())) {
      sparse_pass(dual, goal, scope, minimise);
    } else {
      search_root(dual.relaxed->costs, depth_, dual.masses, dual.bounds, goal, goal.probe(),
                  by_whole ? &dual.whole : nullptr, runtime_, pace_);
    }
  } catch (const Stopped&) {
    goal.submit();
    throw;
  }
  goal.submit();
  if (!minimise || !heuristics_ || !(is_first_run_ || is_share_) ||
      !goal.cheapest_tree().is_split())
    return;
  Worker worker(runtime_);
  heuristics_->resolve_last_level(goal.cheapest_tree(), worker);
}

// Looks for the multipliers that raise the scope's least bound the most, and returns their dual
// point.
DualPoint* Proof::tighten(Scope scope, const Multipliers& start) {
  const auto sample_cost = static_cast<double>(dataset_.sample_cost());
  const int most_passes =
      scope.only >= 0 ? tuning::kPassesPerSplit
                      : tuning::kPasses + tuning::kPassesPerDimension * basis_->n_dimensions();
  TrustRegion region(start, dataset_.total_cost());
  std::vector<const DualPoint*> tried;
  for (Multipliers multipliers = start; std::ssize(tried) < most_passes;) {
    if (open_bins(scope).empty()) break;
    DualPoint& dual = dual_at(multipliers);
    if (std::count(tried.begin(), tried.end(), &dual) > 0) break;
    tried.push_back(&dual);
    pass(dual, scope, true);
    double value = std::numeric_limits<double>::max();
    for (const int bin : open_bins(scope)) value = std::min(value, dual_value(dual, bin));
    region.report(multipliers, value);
    const auto least = static_cast<double>(least_bound(scope));
    if (basis_->n_dimensions() == 0 || least == static_cast<double>(kNoCost)) break;

    std::vector<CandidatePtr> trees = incumbent_->pool();
    std::erase_if(trees, [&](const CandidatePtr& tree) {
      const int bin = incumbent_->root_bin(tree->tree);
      return tree->tree.is_split() &&
             (tree->tree.depth() > depth_ || (scope.only < 0 ? !covers(bin) : bin != scope.only));
    });
    const CuttingPlaneModel model(trees, *basis_, dataset_.total_cost());
    const Multipliers target = model.best();
    const double ceiling = std::min<double>(static_cast<double>(incumbent_->objective()),
                                            static_cast<double>(scope.target));

    const bool lists_cheaply = has_cheap_splits() && basis_->n_dimensions() == 1;
    const double enough = std::max(tuning::kLeastGainSamples * sample_cost,
                                   lists_cheaply ? tuning::kCheapGainShare * least
                                                 : std::min(tuning::kGainOfGap * (ceiling - least),
                                                            tuning::kGainShare * least));
    if (model.value(target) - value <= enough) break;
    multipliers = region.propose(target);
    // Multipliers that were already tried come with their bounds.
    for (const auto& known : duals_) {
      if (std::count(tried.begin(), tried.end(), known.get()) == 0 &&
          model.value(known->relaxed->multipliers()) >= model.value(target) - enough) {
        multipliers = known->relaxed->multipliers();
      }
    }
  }
  return tried.empty() ? nullptr : &dual_at(region.centre());
}

// Different root splits want different multipliers. Those that help one are tried on all the
// others.
void Proof::relax_single_splits(Scope scope, std::vector<char>& visited) {
  for (int misses = 0; misses < tuning::kPatience;) {
    std::vector<int> bins = open_bins(scope);
    std::erase_if(bins, [&](int bin) { return visited[bin]; });
    if (std::ssize(bins) < tuning::kLeastSplitsPerThread * runtime_.threads) return;
    const int bin = least_bin(bins);
    const Cost before = bound(bin);
    const Cost slack = limit(bin, scope) - before;
    if (slack < tuning::kLeastSamples * dataset_.sample_cost()) return;
    // Neighbouring thresholds want much the same multipliers.
    const Column& column = dataset_.root().columns()[dataset_.root().column_of(bin)];
    const int reach = column.categorical ? 0 : column.n_bins / 8;
    std::fill(visited.begin() + std::max(column.first_bin, bin - reach),
              visited.begin() + std::min(column.end_bin(), bin + reach + 1), true);
    const Multipliers start = best_dual(bin)->relaxed->multipliers();
    DualPoint* dual = tighten({scope.target, bin}, start);
    if (dual && bound(bin) - before > slack / 4) {
      pass(*dual, scope, false);
    } else {
      ++misses;
    }
  }
}

}  // namespace paritree
