// Proofs about sparse trees, whose work follows the cap and not the depth. The root is solved as a
// whole under rising caps, each of which raises the lower bound.
#include <algorithm>
#include <cmath>

#include "search/dp/sparse/sparse.hpp"
#include "search/dp/stump.hpp"
#include "search/proof/proof.hpp"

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

}  // namespace

RelaxedCost Proof::deepen(DualPoint& dual, sparse::Size limit,
                          const std::function<RelaxedCost()>& cap) {
  const RowCosts& costs = dual.relaxed->costs;
  Steps steps(costs.split_cost() > 0 ? costs.split_cost()
                                     : dual.relaxed->scaled(dataset_.sample_cost()));
  // A limit on the splits makes a bound of its own, above that of the other passes.
  const bool counts_splits = limit != sparse::Size::at_most(depth_);
  RelaxedCost least = dual.least;
  for (RelaxedCost last; least < (last = cap());) {
    const RelaxedCost target = steps.next(least, last);
    pace_.start(steps.rounds_for(last - target));
    const std::int64_t before = runtime_.subproblems;
    const Solved solved = sparse::optimal_tree(limit, target, costs, runtime_);
    steps.record(runtime_.subproblems - before);
    least = solved.cost;
    if (!counts_splits) dual.least = least;
    if (least < target) {
      std::vector<std::int32_t> rows = dataset_.root().rows();
      incumbent_->submit(measure(dataset_, complete_tree(costs, solved.tree, rows), rows));
    }
    raise_floor(dual.objective_bound(least));
    if (least < target) break;
  }
  return least;
}

void Proof::sparse_pass(DualPoint& dual, Goal& goal, Scope scope, bool minimise) {
  const NodeData& root = dataset_.root();
  const bool is_whole = scope.only < 0 && covers_all();
  if (is_whole) {
    deepen(dual, sparse::Size::at_most(depth_), [&] { return highest_cap(goal); });
    if (minimise || dual.least >= highest_cap(goal)) return;
  }
  pace_.start(1);
  std::atomic<bool> taken = false;
  run_on_team(runtime_, [&](Worker& worker) {
    if (taken.exchange(true)) return;
    sparse::search_splits(root, depth_, dual.least, goal, dual.bounds, dual.relaxed->costs, worker);
  });
}

RelaxedCost Proof::highest_cap(const Goal& goal) const {
  RelaxedCost cap = 0;
  for (int bin = first_bin_; bin < end_bin_; ++bin) cap = std::max(cap, goal.cap(bin));
  return cap;
}

// The first of the best trees under no rule but on their size is the answer, if it is feasible.
bool Proof::solve_sparse() {
  const std::int64_t most_splits = dataset_.space().max_leaves - 1;
  const auto limit = sparse::Size::at_most(depth_, most_splits < dataset_.max_splits()
                                                       ? static_cast<int>(most_splits)
                                                       : sparse::Size::kAny);
  if (limit.depth < tuning::kLeastSparseDepth || !covers_all()) return false;
  for (int index = 0; index < basis_->n_constraints(); ++index) {
    const std::vector<int>& cells = basis_->constraints()[index].cells;
    if (multipliers_[index] > 0 && cells != std::vector{dataset_.split_cell()}) return false;
  }
  const auto split_cost = RelaxedCost::of(dataset_.problem().split_cost());
  if (!sparse::is_quicker(limit, RelaxedCost::of(incumbent_->objective()), split_cost))
    return false;

  DualPoint& dual = dual_at(Multipliers(basis_->n_constraints(), 0));
  const RowCosts& costs = dual.relaxed->costs;
  const auto to_beat = [&] {
    return RelaxedCost::of(incumbent_->objective()) - costs.total_shift();
  };
  const RelaxedCost least = deepen(dual, limit, to_beat);
  if (least < to_beat()) return false;
  if (!incumbent_->best()) return true;
  limit_tie_work();
  Worker worker(runtime_);
  const auto first = std::make_shared<const Candidate>(
      measure(dataset_, sparse::first_tree(limit, to_beat(), costs, worker)));
  incumbent_->offer(first, true);
  return incumbent_->is_feasible(*first);
}

bool Proof::try_sparse(const ConstraintBasis& basis, Incumbent& incumbent,
                       const Multipliers& start) {
  adopt(basis, incumbent, start);
  const double work = tuning::kFirstTryWork * std::clamp(runtime_.control.seconds_left(), 0.0, 1.0);
  runtime_.work_limit = runtime_.work + std::llround(work);
  bool is_solved = false;
  run_until_halt([&] { is_solved = solve_sparse(); });
  runtime_.work_limit = INT64_MAX;
  return is_solved;
}

}  // namespace paritree
