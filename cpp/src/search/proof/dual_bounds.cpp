// The first half of a proof: multipliers that bound each root split.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "search/dp/depth_two.hpp"
#include "search/proof/proof.hpp"
#include "search/proof/root_pass.hpp"

namespace paritree {
namespace {

constexpr std::size_t kMostDualPoints = 24;

}  // namespace

DualPoint::DualPoint(std::shared_ptr<const RelaxedProblem> shared, Control& control)
    : relaxed_problem(std::move(shared)),
      masses(relaxed_problem->dataset().root(), relaxed_problem->costs),
      left_shifts(relaxed_problem->dataset().root().left_sums(relaxed_problem->costs.shifts())),
      bounds(relaxed_problem->dataset().root().n_bins()),
      memory(control, 5 * sizeof(Cost) * left_shifts.size()) {}

void DualPoint::adopt(const ConstraintBasis& basis, Control& control) {
  allowance = relaxed_problem->allowance(basis);
  pareto_sets = std::make_unique<ParetoCache>(control, kCachedParetoSets);
}

Cost DualPoint::objective_bound(Cost shifted) const {
  const Cost scaled = shifted + relaxed_problem->costs.total_shift() - allowance;
  return scaled / relaxed_problem->scale() + (scaled % relaxed_problem->scale() > 0);
}

// Wants the splits whose relaxed cost leaves room for a better tree; when minimising, only the
// cheapest of them, whose trees join the pool.
class Proof::RootGoal final : public Goal {
 public:
  RootGoal(Proof& proof, DualPoint& dual, Scope scope, bool minimise)
      : proof_(proof),
        dual_(dual),
        relaxed_problem_(*dual.relaxed_problem),
        scope_(scope),
        minimise_(minimise),
        offset_(dual.allowance - relaxed_problem_.costs.total_shift()) {
    if (!minimise) return;
    thorough_ = proof.has_cheap_splits() && proof.basis_->restrict_trees();
    for (const CandidatePtr& tree : proof.incumbent_->pool()) {
      const int bin = proof.incumbent_->root_bin(tree->tree);
      if (!tree->tree.is_split() || tree->tree.depth() > proof.depth_ || !in_scope(bin)) continue;
      const Cost cost = relaxed_problem_.relaxed_cost(tree->objective, tree->selected) -
                        relaxed_problem_.costs.total_shift();
      if (cost < cheapest_) std::tie(cheapest_, probe_) = std::pair(cost, bin);
    }
  }

  Cost cap(int bin) const override {
    const Cost limit = proof_.limit(bin, scope_);
    if (proof_.bound(bin) > limit) return 0;
    return std::min(thorough_ ? kNoCost : cheapest_.load(),
                    relaxed_problem_.scale() * limit + offset_) +
           1;
  }

  void found(int bin, Cost cost, Subtree left, Subtree right) override {
    if (!minimise_) return;
    const Subtree tree =
        Subtree::branch(proof_.dataset_.root().split_at(bin), std::move(left), std::move(right));
    {
      const std::lock_guard lock(mutex_);
      // Without multipliers, a tie may be the incumbent's equal with an earlier split.
      if (cost > cheapest_ || (cost == cheapest_ && !relaxed_problem_.is_free())) return;
      if (cost < cheapest_ || bin < pending_bin_)
        std::tie(pending_, pending_bin_) = std::pair(tree, bin);
      cheapest_ = cost;
    }
    if (proof_.depth_ > 2) submit();
  }

  // At depth two, closing a tree costs more than finding the next, so only the last is closed.
  void submit() {
    std::unique_lock lock(mutex_);
    const Subtree tree = std::exchange(pending_, {});
    lock.unlock();
    if (!tree.is_split()) return;
    std::vector<std::int32_t> rows = proof_.dataset_.root().rows();
    Candidate candidate =
        measure(proof_.dataset_, complete_tree(relaxed_problem_.costs, tree, rows), rows);
    lock.lock();
    cheapest_tree_ = candidate.tree;
    lock.unlock();
    proof_.incumbent_->submit(std::move(candidate));
  }

  void raised(int first, int last) override {
    for (int bin = first; bin <= last; ++bin) {
      const Cost relaxed = dual_.bounds.floor(bin) + relaxed_problem_.split_cost();
      const Cost bound = dual_.objective_bound(relaxed);
      if (bound > proof_.bounds_[bin]) proof_.bounds_[bin].store(bound, std::memory_order_relaxed);
    }
  }

  int probe() const { return probe_; }
  const Subtree& cheapest_tree() const { return cheapest_tree_; }  // if it is a new one

 private:
  bool in_scope(int bin) const { return scope_.only < 0 ? proof_.covers(bin) : bin == scope_.only; }

  Proof& proof_;
  DualPoint& dual_;
  const RelaxedProblem& relaxed_problem_;
  Scope scope_;
  bool minimise_;
  bool thorough_ = false;
  Cost offset_;  // from a scaled objective to a budget of shifted cost
  std::mutex mutex_;
  std::atomic<Cost> cheapest_ = kNoCost;
  int probe_ = -1;
  Subtree cheapest_tree_;
  Subtree pending_;
  int pending_bin_ = INT32_MAX;
};

DualPoint& Proof::dual_at(const Multipliers& multipliers) {
  for (const auto& dual : duals_) {
    if (dual->relaxed_problem->multipliers() == multipliers) return *dual;
  }
  if (duals_.size() >= kMostDualPoints || (duals_.size() > 2 && !runtime_.control.try_reserve(0))) {
    duals_.erase(std::min_element(duals_.begin(), duals_.end(),
                                  [](auto& a, auto& b) { return a->last_used < b->last_used; }));
  }
  ++relaxations_;
  Worker worker(runtime_);
  auto relaxed_problem = std::make_shared<const RelaxedProblem>(
      Relaxation(dataset_, *basis_, multipliers, incumbent_->max_objective()), worker);
  DualPoint& dual = *duals_.emplace_back(
      std::make_unique<DualPoint>(std::move(relaxed_problem), runtime_.control));
  dual.adopt(*basis_, runtime_.control);
  dual.last_used = ++clock_;
  return dual;
}

// The higher a split's bound under some multipliers, the less of its budget is left to list.
DualPoint* Proof::best_dual(int bin, bool settled) const {
  DualPoint* best = nullptr;
  for (const auto& dual : duals_) {
    if (settled && !dual->bounds.settled[bin]) continue;
    if (!best || dual_value(*dual, bin) > dual_value(*best, bin)) best = dual.get();
  }
  return best;
}

void Proof::pass(DualPoint& dual, Scope scope, bool minimise) {
  dual.last_used = ++clock_;
  // A split on its own is solved again for the sake of its tree.
  if (scope.only >= 0 && minimise) dual.bounds.settled[scope.only] = false;
  RootGoal goal(*this, dual, scope, minimise);
  goal.raised(first_bin_, end_bin_ - 1);
  // The whole is solved by one thread, which is worth it only while that is quick.
  const bool by_whole = depth_ <= 3 && scope.only < 0 && !dual.whole;
  start_pace(4 * dataset_.root().columns().size());
  try {
    search_root(dual.relaxed_problem->costs, depth_, dual.masses, dual.bounds, goal, goal.probe(),
                by_whole ? &dual.whole : nullptr, runtime_, [&](std::size_t steps_left) {
                  ++steps_done_;
                  steps_left_ = steps_left;
                });
  } catch (const Stopped&) {
    goal.submit();
    throw;
  }
  goal.submit();
  if (minimise && on_cheapest_ && goal.cheapest_tree().is_split())
    on_cheapest_(goal.cheapest_tree());
}

// Looks for the multipliers that raise the scope's least bound the most, and returns their dual
// point.
DualPoint* Proof::tighten(Scope scope, const Multipliers& start) {
  const auto sample_cost = static_cast<double>(dataset_.sample_cost());
  const int most_passes = scope.only >= 0 ? 6 : 12 + 8 * basis_->n_dimensions();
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

    const double enough =
        std::max(0.3 * sample_cost, has_cheap_splits() && basis_->n_dimensions() == 1
                                        ? 0.01 * least
                                        : std::min(0.1 * (ceiling - least), 0.002 * least));
    if (model.value(target) - value <= enough) break;
    multipliers = region.propose(target);
    // Multipliers that were already tried come with their bounds.
    for (const auto& known : duals_) {
      if (std::count(tried.begin(), tried.end(), known.get()) == 0 &&
          model.value(known->relaxed_problem->multipliers()) >= model.value(target) - enough) {
        multipliers = known->relaxed_problem->multipliers();
      }
    }
  }
  return tried.empty() ? nullptr : &dual_at(region.centre());
}

// Different root splits want different multipliers. Those that help one are tried on all the
// others.
void Proof::relax_single_splits(Scope scope, std::vector<char>& relaxed) {
  constexpr int kPatience = 2;
  // One thread does the relaxation, in the time that all could list this many splits each.
  constexpr int kLeastSplitsPerThread = 8;
  constexpr Cost kLeastSamples = 6;  // of slack, below which listing is cheaper than relaxation
  for (int misses = 0; misses < kPatience;) {
    std::vector<int> bins = open_bins(scope);
    std::erase_if(bins, [&](int bin) { return relaxed[bin]; });
    if (std::ssize(bins) < kLeastSplitsPerThread * runtime_.threads) return;
    const int bin = least_bin(bins);
    const Cost before = bound(bin);
    const Cost slack = limit(bin, scope) - before;
    if (slack < kLeastSamples * dataset_.sample_cost()) return;
    // Neighbouring thresholds want much the same multipliers.
    const Column& column = dataset_.root().columns()[dataset_.root().column_of(bin)];
    const int reach = column.categorical ? 0 : column.n_bins / 8;
    std::fill(relaxed.begin() + std::max(column.first_bin, bin - reach),
              relaxed.begin() + std::min(column.end_bin(), bin + reach + 1), true);
    const Multipliers start = best_dual(bin, false)->relaxed_problem->multipliers();
    DualPoint* dual = tighten({scope.target, bin}, start);
    if (dual && bound(bin) - before > slack / 4) {
      pass(*dual, scope, false);
    } else {
      ++misses;
    }
  }
}

}  // namespace paritree
