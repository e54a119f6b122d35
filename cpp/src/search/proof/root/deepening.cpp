// Proofs about sparse trees, whose work follows the cap and not the depth. The root is solved as a
// whole under rising caps, each of which raises the lower bound.
#include <algorithm>
#include <cmath>

#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"
#include "search/proof/root/proof.hpp"

namespace paritree {
namespace {

// Steps between caps, sized so that each round takes several times as long as all before it.
class Steps {
 public:
  explicit Steps(RelaxedCost least) : least_(static_cast<double>(least.units())), step_(least_) {}

  RelaxedCost next(RelaxedCost floor, RelaxedCost cap) const {
    const bool is_last = static_cast<double>((cap - floor).units()) < tuning::kLastSteps * step_;
    return is_last ? cap : floor + RelaxedCost::of(std::llround(step_));
  }
  void record(std::int64_t subproblems) {
    const double before = std::exchange(done_, done_ + static_cast<double>(subproblems));
    const double log_growth = std::log(done_ / before);
    hope_ = tuning::kHopefulGrowth * std::min(log_growth / step_, 1 / least_);
    step_ *= std::min(2.0, std::log(tuning::kGrowthPerRound) / (log_growth + 0.01));
    step_ = std::clamp(step_, least_, 0x1p59);
  }
  // A low guess of how many times a round's work the rest of the gap will take.
  std::size_t rounds_for(RelaxedCost gap) const {
    return static_cast<std::size_t>(
        std::exp(std::min(hope_ * static_cast<double>(gap.units()), 20.0)));
  }

 private:
  double least_;
  double step_;
  double done_ = 1;
  double hope_ = 0;  // the logarithm of the growth for each unit of cost
};

// Raises `least` until a tree attains it, or until it meets the cap.
template <class Cap>
Routine deepen(Proof& proof, DualPoint& dual, sparse::Size limit, const Cap& cap,
               RelaxedCost& least) {
  const RowCosts& costs = dual.relaxed.costs;
  Steps steps(costs.split_cost() > 0 ? costs.split_cost()
                                     : dual.relaxed.scaled(proof.dataset.sample_cost()));
  for (RelaxedCost last; least < (last = cap());) {
    const RelaxedCost target = steps.next(least, last);
    proof.pace.start(steps.rounds_for(last - target));
    const std::int64_t before = proof.pace.subproblems();
    Solved solved;
    // The cache keeps what a halted round has solved.
    co_await
        [&] { return solved = sparse::optimal_tree(limit, target, costs, proof.runtime), true; };
    steps.record(proof.pace.subproblems() - before);
    least = solved.cost;
    // A limit on the splits makes a bound of its own, above that of the other passes.
    if (limit == sparse::Size::at_most(proof.depth)) dual.least = least;
    if (least < target) {
      std::vector<std::int32_t> rows = proof.dataset.root().rows();
      proof.incumbent->submit(
          measure(proof.dataset, complete_tree(costs, solved.tree, rows), rows));
    }
    proof.bounds.raise_floor(dual.objective_bound(least));
    if (least < target) break;
  }
}

}  // namespace

Routine sparse_pass(Proof& proof, DualPoint& dual, Goal& goal, Scope scope, bool minimise) {
  const auto cap = [&] { return highest_cap(proof, goal); };
  if (scope.only < 0 && proof.bounds.covers_all()) {
    co_await deepen(proof, dual, sparse::Size::at_most(proof.depth), cap, dual.least);
    if (minimise || dual.least >= cap()) co_return;
  }
  proof.pace.start(1);
  co_await [&] {
    Worker worker(proof.runtime);
    sparse::search_splits(proof.dataset.root(), proof.depth, dual.least, goal, dual.bounds,
                          dual.relaxed.costs, worker);
    return true;
  };
}

// The first of the best trees under no rule but on their size is the answer, if it is feasible.
Routine prove_sparse(Proof& proof, bool& is_solved) {
  const Dataset& dataset = proof.dataset;
  Incumbent& incumbent = *proof.incumbent;
  const std::int64_t most_splits = dataset.space().max_leaves - 1;
  const auto limit = sparse::Size::at_most(proof.depth, most_splits < dataset.max_splits()
                                                            ? static_cast<int>(most_splits)
                                                            : sparse::Size::kAny);
  if (limit.depth < tuning::kLeastSparseDepth || !proof.bounds.covers_all()) co_return;
  for (int index = 0; index < proof.basis->n_constraints(); ++index) {
    const std::vector<int>& cells = proof.basis->constraints()[index].cells;
    if (proof.multipliers[index] > 0 && cells != std::vector{dataset.split_cell()}) co_return;
  }
  const auto split_cost = RelaxedCost::of(dataset.problem().split_cost());
  if (!sparse::is_quicker(limit, RelaxedCost::of(incumbent.objective()), split_cost)) co_return;

  DualPoint& dual = proof.duals.free();
  const RowCosts& costs = dual.relaxed.costs;
  const auto to_beat = [&] { return RelaxedCost::of(incumbent.objective()) - costs.total_shift(); };
  RelaxedCost least = dual.least;
  co_await deepen(proof, dual, limit, to_beat, least);
  proof.bounds.raise_floor(dual.objective_bound(least));  // even if no round was needed
  if (least < to_beat()) co_return;
  co_await [&] {
    if (!incumbent.best()) return is_solved = true;
    Worker worker(proof.runtime);
    const auto first = std::make_shared<const Candidate>(
        measure(dataset, first_optimal(dataset.root(), limit, to_beat(), costs, worker)));
    incumbent.offer(first, true);
    is_solved = incumbent.is_feasible(*first);
    return true;
  };
}

}  // namespace paritree
