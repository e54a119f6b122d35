#include "search/heuristics/primal.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "search/dp/stump.hpp"
#include "search/heuristics/greedy.hpp"
#include "search/heuristics/last_level.hpp"
#include "search/heuristics/leaves.hpp"
#include "search/heuristics/local_search.hpp"

namespace paritree {

PrimalHeuristics::PrimalHeuristics(const Dataset& dataset, const ConstraintBasis& basis,
                                   Incumbent& incumbent, int depth, Multipliers multipliers,
                                   std::uint64_t seed)
    : dataset_(dataset),
      basis_(basis),
      incumbent_(incumbent),
      depth_(std::min(depth, kMaxDepth)),
      multipliers_(std::move(multipliers)),
      next_seed_(seed << 32) {}

Relaxation PrimalHeuristics::relaxation(const Multipliers& multipliers) const {
  return Relaxation(dataset_, basis_, multipliers, incumbent_.max_objective());
}

std::shared_ptr<const RelaxedProblem> PrimalHeuristics::relaxed(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (relaxed_ && relaxed_->multipliers() == multipliers_) return relaxed_;
  const Multipliers wanted = multipliers_;
  relaxed_.reset();
  lock.unlock();
  auto made = std::make_shared<const RelaxedProblem>(relaxation(wanted), worker);
  lock.lock();
  return relaxed_ = std::move(made);
}

Multipliers PrimalHeuristics::multipliers() const {
  const std::lock_guard lock(mutex_);
  return multipliers_;
}

void PrimalHeuristics::move_to(Multipliers multipliers) {
  const std::lock_guard lock(mutex_);
  multipliers_ = std::move(multipliers);
  for (int index = 0; index < basis_.n_constraints(); ++index)
    multipliers_[index] *= basis_.can_break(index);
}

bool PrimalHeuristics::is_settled(const CuttingPlaneModel& model, const Multipliers& target,
                                  const Multipliers& multipliers) const {
  const double value = model.value(multipliers);
  return model.value(target) - value <=
         tuning::kLeastGainSamples * static_cast<double>(dataset_.sample_cost()) +
             tuning::kSettledShare * value;
}

// Fills the open nodes, and makes the tree one of its space.
Candidate PrimalHeuristics::close(const RelaxedProblem& relaxed, const Subtree& tree,
                                  Worker& worker) const {
  worker.tick(2 * dataset_.root().n_entries() + 16 * depth_ * dataset_.root().rows().size());
  std::vector<std::int32_t> rows = dataset_.root().rows();
  Candidate closed =
      measure(dataset_, complete_tree(relaxed.costs, tree, rows), rows, dataset_.space());
  if (is_monotone(dataset_, closed.tree)) return closed;
  return measure(dataset_, label_leaves(relaxed.costs, closed.tree, rows).tree);
}

Candidate PrimalHeuristics::descend(Candidate candidate, const ConstraintBasis& basis,
                                    double penalty, Worker& worker) {
  for (int pass = 0; pass < tuning::kMostLocalPasses; ++pass) {
    std::optional<Candidate> better =
        improve_each_node(dataset_, basis, candidate, depth_, penalty, worker);
    if (!better) break;
    candidate = std::move(*better);
    // A stop in the next pass must not lose this one.
    if (candidate.objective < incumbent_.objective() && incumbent_.is_feasible(candidate))
      incumbent_.submit(candidate);
  }
  return candidate;
}

// Descends under a penalty that rises until the tree is feasible.
void PrimalHeuristics::repair(Candidate candidate, double penalty, Worker& worker) {
  // While the constraints do not bind, they should neither slow the descent nor divert it.
  if (basis_.n_dimensions() > 0 && sum(multipliers()) == 0 && incumbent_.is_feasible(candidate)) {
    candidate = descend(std::move(candidate), ConstraintBasis(dataset_, {}), 0, worker);
    incumbent_.submit(candidate);
    if (incumbent_.is_feasible(candidate)) return;
  }
  const double ruinous = tuning::kRuinousPenalty * static_cast<double>(dataset_.total_cost() + 1);
  for (int round = 1; round <= tuning::kRepairRounds; ++round, penalty *= tuning::kPenaltyGrowth) {
    candidate = descend(std::move(candidate), basis_,
                        round < tuning::kRepairRounds ? penalty : ruinous, worker);
    if (incumbent_.is_feasible(candidate) ||
        candidate.objective >=
            incumbent_.objective() + dataset_.total_cost() / tuning::kAbandonedPart)
      break;
  }
  incumbent_.submit(candidate);
}

std::optional<Candidate> PrimalHeuristics::resolve_last_level(const Subtree& tree, Worker& worker) {
  if (dataset_.space().monotone.is_empty()) return resolve_last_level(tree, depth_, worker);
  return bring_within(tree, *relaxed(worker), depth_, worker);
}

std::optional<Candidate> PrimalHeuristics::resolve_last_level(const Subtree& tree, int depth,
                                                              Worker& worker) {
  if (basis_.n_dimensions() == 0) return std::nullopt;
  LastLevel last_level(dataset_, basis_, tree, depth, worker);
  std::vector<CandidatePtr> planes = incumbent_.pool();
  std::erase_if(planes, [](const CandidatePtr& known) { return known->tree.is_split(); });
  // The last few straddle the best multipliers, which is what the pool needs to know.
  std::deque<Candidate> last_few;
  TrustRegion region(multipliers(), dataset_.total_cost());
  Multipliers trial = multipliers();
  for (int step = 0; step < tuning::kLastLevelTrials.with(basis_.n_dimensions()); ++step) {
    Candidate cheapest = last_few.emplace_back(last_level.cheapest(relaxation(trial)));
    const std::size_t room = Incumbent::room_for(std::exchange(cheapest.tree, {}));
    if (last_few.size() > std::min<std::size_t>(room, 2 + basis_.n_dimensions()))
      last_few.pop_front();
    planes.push_back(std::make_shared<const Candidate>(std::move(cheapest)));
    const CuttingPlaneModel model(planes, basis_, dataset_.total_cost());
    const Multipliers target = model.best();
    worker.tick(tuning::kWorkPerTrial * (1 + basis_.n_constraints()));
    region.report(trial, model.value(trial));
    if (is_settled(model, target, trial)) break;
    trial = region.propose(target);
  }
  for (const Candidate& candidate : last_few) incumbent_.submit(candidate);

  // A tree that is a little worse than the best is still worth working on.
  const Cost best = incumbent_.objective();
  const double variance = static_cast<double>(best) * static_cast<double>(dataset_.sample_cost());
  const Cost limit = std::min<Cost>(best + std::llround(tuning::kTolerance * std::sqrt(variance)),
                                    incumbent_.max_objective());
  std::optional<Candidate> found = last_level.feasible(relaxation(region.centre()), limit);
  if (!found) return std::move(last_few.back());
  incumbent_.submit(*found);
  return found;
}

// Submits a grown tree, and returns the nearest thing to it within the rules.
Candidate PrimalHeuristics::bring_within(const Subtree& tree, const RelaxedProblem& grown_at,
                                         int depth, Worker& worker) {
  Candidate candidate = close(grown_at, tree, worker);
  incumbent_.submit(candidate);
  if (const std::int64_t most = dataset_.space().max_leaves; candidate.tree.n_leaves() > most) {
    std::vector<std::int32_t> rows = dataset_.root().rows();
    candidate = close(grown_at, prune(grown_at.costs, candidate.tree, rows, most).tree, worker);
    incumbent_.submit(candidate);
  }
  if (grown_at.is_free() && incumbent_.is_feasible(candidate)) return candidate;
  return resolve_last_level(candidate.tree, depth, worker).value_or(candidate);
}

// Grows a tree at the present multipliers, and moves them to the best that the pool then knows of.
// False if they are settled.
bool PrimalHeuristics::try_multipliers(TrustRegion& region, int effort, Worker& worker) {
  const auto current = relaxed(worker);
  const Solved grown = Greedy(current->costs, worker).grow(Region(dataset_.root()), depth_, effort);
  bring_within(grown.tree, *current, depth_, worker);
  if (basis_.n_dimensions() == 0) return false;
  const CuttingPlaneModel known = model();
  const Multipliers target = known.best();
  region.report(current->multipliers(), known.value(current->multipliers()));
  if (is_settled(known, target, current->multipliers())) return false;
  move_to(region.propose(target));
  return true;
}

void PrimalHeuristics::first_tree(Worker& worker) {
  const int depth = std::min(depth_, tuning::kFirstTreeDepth);
  const auto current = relaxed(worker);
  const Solved grown = Greedy(current->costs, worker).grow(Region(dataset_.root()), depth, 0);
  bring_within(grown.tree, *current, depth, worker);
}

// Each tree takes a few passes over the rows for each level, so none is worth halting.
Routine PrimalHeuristics::start(Runtime& runtime) {
  const TreeSpace& space = dataset_.space();
  const bool is_free =
      basis_.n_dimensions() == 0 && space.is_free() && space.column_budgets.empty();
  if (depth_ < 2 || dataset_.root().n_columns() == 0 ||
      (depth_ <= 3 && is_free && dataset_.root().n_entries() < tuning::kLeastAidedEntries &&
       !dataset_.is_sketch()))
    co_return;
  Worker worker(runtime);
  if (depth_ == 2) {
    const auto current = relaxed(worker);
    for (const int bin : Greedy(current->costs, worker).rank_splits(Region(dataset_.root()), 1)) {
      const Split split = dataset_.root().split_at(bin);
      if (basis_.n_dimensions() == 0)
        co_return void(incumbent_.submit(close(*current, Subtree::over_stumps(split), worker)));
      resolve_last_level(Subtree::branch(split, {}, {}), worker);
      move_to(TrustRegion(multipliers(), dataset_.total_cost()).propose(model().best()));
    }
    co_return;
  }
  for (const int effort : {0, 1}) {
    TrustRegion region(multipliers(), dataset_.total_cost());
    int trials = depth_ == 3 && effort == 0 ? 1 : tuning::kFirstTrials.with(basis_.n_dimensions());
    while (trials-- > 0 && incumbent_.objective() > 0) {
      if (!try_multipliers(region, effort, worker)) trials = 0;
      co_await Routine::pause;
    }
  }
  if (const CandidatePtr best = incumbent_.best(); best && best->objective > 0 && depth_ > 3)
    repair(*best, tuning::kRepairPenalty * sum(multipliers()), worker);
}

}  // namespace paritree
