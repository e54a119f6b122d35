#include "search/proof/root/proof.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "search/lagrangian/closure.hpp"

namespace paritree {
namespace {

constexpr Work kFirstListingWork = 600'000'000;
// The sieve gets as much again for each so many root splits, since it takes near ones together.
constexpr int kSplitsPerFavour = 512;
constexpr int kMostFavour = 8;

int least_bin(const RootBounds& bounds, const std::vector<int>& bins) {
  return std::ranges::min(bins, {}, [&](int bin) { return bounds[bin]; });
}

// Looks for the multipliers that raise the scope's least bound the most, from `best` on.
Routine tighten(Proof& proof, Scope scope, Multipliers& best) {
  const Incumbent& incumbent = *proof.incumbent;
  const RootBounds& bounds = proof.bounds;
  const int n_dimensions = proof.basis->n_dimensions();
  const int most_passes = scope.only >= 0
                              ? tuning::kPassesPerSplit
                              : tuning::kPasses + tuning::kPassesPerDimension * n_dimensions;
  TrustRegion region(best, proof.dataset.total_cost());
  std::vector<Multipliers> tried;
  for (Multipliers next = best; std::ssize(tried) < most_passes;) {
    if (!bounds.has_open(scope) || std::ranges::count(tried, next) > 0) break;
    DualPoint& dual = proof.duals.at(tried.emplace_back(next));
    co_await pass(proof, dual, scope, true);
    if (n_dimensions == 0) break;
    double value = std::numeric_limits<double>::max();
    for (const int bin : bounds.open_bins(scope)) value = std::min(value, dual.value(bin));
    region.report(next, value);
    best = region.centre();
    const auto least = static_cast<double>(bounds.least_open(scope));
    if (least == static_cast<double>(kNoCost)) break;

    std::vector<CandidatePtr> trees = incumbent.pool();
    std::erase_if(trees, [&](const CandidatePtr& one) {
      return one->tree.is_split() && (one->tree.depth() > proof.depth ||
                                      !bounds.covers(incumbent.root_bin(one->tree), scope));
    });
    const CuttingPlaneModel model(trees, *proof.basis, proof.dataset.total_cost());
    const Multipliers target = model.best();
    const double gap = static_cast<double>(std::min(incumbent.objective(), scope.target)) - least;
    const double enough =
        std::max(tuning::kLeastGainSamples * static_cast<double>(proof.dataset.sample_cost()),
                 proof.strategy.lists_cheaply
                     ? tuning::kCheapGainShare * least
                     : std::min(tuning::kGainOfGap * gap, tuning::kGainShare * least));
    if (model.value(target) - value <= enough) break;
    next = region.propose(target);
  }
}

// Different root splits want different multipliers. Those that help one are tried on all the
// others.
Routine relax_single_splits(Proof& proof, Scope scope, std::vector<char>& visited) {
  const RootBounds& bounds = proof.bounds;
  const NodeData& root = proof.dataset.root();
  for (int misses = 0; misses < tuning::kPatience;) {
    std::vector<int> bins = bounds.open_bins(scope);
    std::erase_if(bins, [&](int bin) { return visited[bin]; });
    if (std::ssize(bins) < tuning::kLeastSplitsPerThread * proof.runtime.threads) break;
    const Scope own{scope.target, least_bin(bounds, bins)};
    const Cost before = bounds[own.only], slack = bounds.limit(own.only, scope) - before;
    if (slack < tuning::kLeastSamples * proof.dataset.sample_cost()) break;
    // Neighbouring thresholds want much the same multipliers.
    const Column& column = root.columns()[root.column_of(own.only)];
    const int reach = column.categorical ? 0 : column.n_bins / 8;
    std::fill(visited.begin() + std::max(column.first_bin, own.only - reach),
              visited.begin() + std::min(column.end_bin(), own.only + reach + 1), true);
    Multipliers multipliers = proof.duals.best(own.only)->relaxed.multipliers();
    co_await tighten(proof, own, multipliers);
    if (bounds[own.only] - before > slack / 4) {
      co_await pass(proof, proof.duals.at(multipliers), scope, false);
    } else {
      ++misses;
    }
  }
}

// Listing costs far more with each sample of slack, so the target rises from the bound in steps. A
// sieve costs much the same for any target, and then takes steps of its own.
Routine close_gap(Proof& proof, bool sifts) {
  const RootBounds& bounds = proof.bounds;
  const Strategy& strategy = proof.strategy;
  const Cost widest = proof.dataset.total_cost() / tuning::kWidestStepShare;
  // The most promising split's best tree often leaves one round enough.
  if (const std::vector<int> bins = bounds.open_bins({});
      strategy.lists_cheaply && bins.size() > tuning::kSplitsWorthAProbe) {
    co_await list_splits(proof, Scope{kNoCost, least_bin(bounds, bins)}, false);
  }
  std::vector<char> visited(proof.dataset.root().n_bins(),
                            strategy.has_cheap_splits || sifts || proof.basis->n_dimensions() == 0);
  const int steps = !sifts             ? strategy.steps_per_gap
                    : proof.depth == 3 ? 1
                                       : tuning::kStepsPerCheapGap;
  Cost step = strategy.lists_cheaply ? widest : 0;
  Cost settled_to = -1;
  Work last_round = 0;
  for (Cost least; (least = bounds.least_open({})) < kNoCost;) {
    const Work start = proof.pace.total();
    const Cost gap = std::min(proof.incumbent->objective() - least, widest);
    if (step == 0) step = std::max(proof.dataset.sample_cost(), gap / steps);
    const Scope scope{least + step - !sifts};
    if (scope.target > settled_to && !sifts) {
      settled_to = scope.target + (strategy.rounds_per_pass - 1) * step;
      co_await pass(proof, proof.duals.at(proof.multipliers), Scope{settled_to}, false);
    }
    co_await relax_single_splits(proof, scope, visited);
    co_await list_splits(proof, scope, sifts);
    const Work round = proof.pace.total() - start;
    if (round < 2 * std::exchange(last_round, round) + tuning::kQuickRound)
      step = std::min(2 * step, proof.incumbent->max_objective() + 1);
  }
}

}  // namespace

Strategy::Strategy(const Dataset& dataset, const ConstraintBasis& basis, int depth)
    : is_unconstrained(basis.n_dimensions() == 0 && dataset.space().is_free()),
      has_cheap_splits(depth == 2 &&
                       std::pow(dataset.root().n_bins(), 2) <
                           8.0 * static_cast<double>(dataset.root().n_entries()) + 1e6),
      lists_cheaply(has_cheap_splits && basis.n_dimensions() == 1),
      has_dear_splits(depth > 2),
      closes_splits(depth > 2 && !(is_unconstrained && dataset.space().column_budgets.empty())),
      bounds_by_whole(depth <= 3),
      // At depth three a pass costs much the same for any near target.
      rounds_per_pass(depth == 3 ? 3 : 1),
      steps_per_gap(depth == 3 && basis.n_dimensions() <= 1 ? tuning::kStepsPerCheapGap
                                                            : tuning::kStepsPerGap) {}

void Proof::serve(const ConstraintBasis& new_basis, Incumbent& new_incumbent,
                  const Multipliers& start, std::optional<SplitRange> share) {
  basis = &new_basis;
  incumbent = &new_incumbent;
  multipliers = start;
  strategy = Strategy(dataset, new_basis, depth);
  has_bounds = false;
  bounds.serve(new_incumbent, share);
  duals.serve(new_basis, new_incumbent.max_objective());
}

Routine prove_by_splits(Proof& proof) {
  if (!proof.bounds.has_open({})) co_return;
  if (proof.depth == 1) co_return solve_stump(proof);
  proof.least_loss = std::max(proof.least_loss, least_monotone_loss(proof.dataset, *proof.basis,
                                                                    proof.depth, proof.runtime));
  proof.bounds.raise_floor(proof.least_loss + proof.dataset.problem().split_cost());
  // Multipliers for one split cost little, and the best tree's are nearly right for all.
  if (const CandidatePtr best = proof.incumbent->best(); proof.strategy.has_dear_splits &&
                                                         proof.basis->n_dimensions() > 0 && best &&
                                                         best->tree.is_split()) {
    const Scope own{kNoCost, proof.incumbent->root_bin(best->tree)};
    co_await tighten(proof, own, proof.multipliers);
  }
  co_await tighten(proof, Scope{}, proof.multipliers);
  proof.has_bounds = true;
  if (!proof.bounds.has_open({})) co_return;
  if (!has_sieve(proof.dataset, proof.depth)) co_await close_gap(proof, false);
  // The sieve is far quicker where the rules on the shape cost much, and slower where they do not.
  // So the two ways take turns, and each keeps the other's bounds.
  const int favour = std::min(1 + proof.dataset.root().n_bins() / kSplitsPerFavour, kMostFavour);
  for (Work allowance = kFirstListingWork; proof.bounds.has_open({}); allowance *= 2) {
    for (int sifts = 0; sifts < 2; ++sifts) {
      Routine attempt = close_gap(proof, sifts);
      attempt.limit_to(sifts ? favour * allowance : allowance);
      co_await std::move(attempt);
    }
  }
}

}  // namespace paritree
