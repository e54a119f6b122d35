// The steps that improve on the first trees, and their shares of the time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "search/heuristics/greedy.hpp"
#include "search/heuristics/primal.hpp"

namespace paritree {
namespace {

double uniform(std::mt19937_64& random) { return std::uniform_real_distribution<double>()(random); }

unsigned effort_for(int levels) {
  return levels <= tuning::kLowLevels ? tuning::kLowEffort : tuning::kHighEffort;
}

}  // namespace

// Grows the next root split of a round. Each round has twice the effort of the last.
void PrimalHeuristics::widen(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (widening_.next >= std::ssize(widening_.roots)) {
    const int effort = std::min(2 * widening_.effort, tuning::kMostEffort);
    lock.unlock();
    if (basis_.n_dimensions() > 0) find_multipliers(1, tuning::kTrialsPerRound, worker);
    const auto current = relaxed(worker);
    Widening round{effort, 0,
                   Greedy(current->costs, worker).rank_splits(Region(dataset_.root()), effort)};
    lock.lock();
    if (widening_.next >= std::ssize(widening_.roots)) widening_ = std::move(round);
    return;
  }
  const int bin = widening_.roots[widening_.next++];
  const int effort = widening_.effort / widening_.next;
  lock.unlock();
  const auto current = relaxed(worker);
  const Solved grown =
      Greedy(current->costs, worker).grow_from(Region(dataset_.root()), bin, depth_, effort);
  repair(bring_within(grown.tree, *current, depth_, worker),
         tuning::kRepairPenalty * sum(current->multipliers()) + 1, worker);
}

// Replaces one subtree, picked at random, by a new one.
Subtree PrimalHeuristics::regrow(const Subtree& tree, Region region, int depth,
                                 const RelaxedProblem& relaxed, std::mt19937_64& random,
                                 Worker& worker) const {
  const int bin = tree.is_split() && depth > 2 ? region.node().find_bin(tree.split) : -1;
  if (bin >= 0 &&
      uniform(random) < (depth > 3 ? tuning::kDescentChance : tuning::kLastDescentChance)) {
    const Side side = random() % 2 ? kLeft : kRight;
    std::array<Subtree, 2> children = *tree.children;
    children[side] =
        regrow(children[side], region.side(bin, side), depth - 1, relaxed, random, worker);
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }
  const int effort = 1 << random() % std::bit_width(effort_for(depth));
  Greedy greedy(relaxed.costs, worker, &random);
  if (bin >= 0 && uniform(random) < tuning::kKeptSplitChance)
    return greedy.grow_from(region, bin, depth, effort).tree;
  return greedy.grow(std::move(region), depth, effort).tree;
}

CandidatePtr PrimalHeuristics::tree_to_improve(std::mt19937_64& random) const {
  std::unique_lock lock(mutex_);
  CandidatePtr from = walker_;
  lock.unlock();
  if (!from || from->objective > incumbent_.objective() + tolerance() ||
      uniform(random) < tuning::kRestartChance)
    from = incumbent_.best();
  return from ? from : incumbent_.pool().back();
}

// The worse a tree is than the best, the less likely the next step is to start from it.
void PrimalHeuristics::walk_to(Candidate candidate, std::mt19937_64& random) {
  const auto worse_by = static_cast<double>(candidate.objective - incumbent_.objective());
  if (worse_by > static_cast<double>(tolerance()) * uniform(random) ||
      !incumbent_.is_feasible(candidate))
    return;
  const std::lock_guard lock(mutex_);
  walker_ = std::make_shared<const Candidate>(std::move(candidate));
}

// Regrows one subtree under slightly different multipliers, for better or worse, and repairs.
void PrimalHeuristics::shake(std::mt19937_64& random, Worker& worker) {
  const Multipliers own = multipliers();
  Multipliers shaken = own;
  const double spread = tuning::kMostShake * uniform(random);
  for (double& multiplier : shaken) multiplier *= std::exp(spread * (2 * uniform(random) - 1));
  auto current = shaken == own ? relaxed(worker)
                               : std::make_shared<const RelaxedProblem>(relaxation(shaken), worker);
  const Subtree tree = regrow(tree_to_improve(random)->tree, Region(dataset_.root()), depth_,
                              *current, random, worker);
  Candidate candidate = bring_within(tree, *current, depth_, worker);
  current.reset();
  const double penalty =
      (sum(own) + tuning::kLeastShakenPenalty * static_cast<double>(dataset_.total_cost())) *
      std::lerp(1.0, tuning::kMostShakenPenalty, uniform(random));
  walk_to(repair(std::move(candidate), penalty, worker), random);
}

// Regrows all the subtrees of one height, which shares the cost of a repair among many changes.
void PrimalHeuristics::sweep(std::mt19937_64& random, double deadline) {
  std::unique_lock lock(mutex_);
  const int count = n_sweeps_++;
  lock.unlock();
  // The lowest come first, being the cheapest. Each time round, the effort doubles.
  const int n_heights = depth_ - tuning::kLeastSweptLevels;
  const int levels = tuning::kLeastSweptLevels + count % n_heights;
  const int effort = static_cast<int>(
      std::min<double>(std::ldexp(effort_for(levels), count / n_heights), tuning::kMostEffort));
  Worker worker(runtime_);
  Worker grower(runtime_, deadline);
  const auto current = relaxed(worker);
  const Subtree tree =
      Greedy(current->costs, grower, count >= n_heights && count % 2 ? &random : nullptr)
          .regrow_bottom(tree_to_improve(random)->tree, Region(dataset_.root()), depth_, levels,
                         effort);
  walk_to(bring_within(tree, *current, depth_, worker), random);
}

double PrimalHeuristics::seconds_spent() const {
  return std::accumulate(seconds_.begin(), seconds_.end(), 0.0);
}

void PrimalHeuristics::step() {
  const double begin = runtime_.control.seconds();
  // While a step lasts, its thread's part of the proof stands still.
  const double deadline =
      begin + tuning::kFirstStepSeconds + tuning::kStepShareOfAge * (begin - born_);
  std::unique_lock lock(mutex_);
  const auto end = seconds_.end() - (depth_ < tuning::kLeastSweepDepth);
  const auto kind = static_cast<Step>(std::min_element(seconds_.begin(), end) - seconds_.begin());
  std::mt19937_64 random((runtime_.seed << 32) + ++n_steps_);
  lock.unlock();

  Worker worker(runtime_, deadline);
  // What a halted step solved exactly stays in the cache for a later one.
  run_until_halt([&] {
    if (kind == kWiden) widen(worker);
    if (kind == kShake) shake(random, worker);
    if (kind == kSweep) sweep(random, deadline);
  });
  lock.lock();
  const double seconds = runtime_.control.seconds() - begin;
  seconds_[kind] += seconds;
  runtime_.interlude_microseconds += std::llround(1e6 * seconds);
}

void PrimalHeuristics::interlude(bool proof_is_hopeless) {
  // The time is better spent on fewer columns than on trees that cannot be returned.
  if (proof_is_hopeless && incumbent_.overspends()) throw Stopped{Halt::out_of_reach};
  const double age = runtime_.control.seconds() - born_;
  // A shallow proof finds good trees by itself, so it is left alone for longer.
  const bool shallow = depth_ <= 3 && basis_.n_dimensions() <= 1;
  const double quiet = shallow ? tuning::kShallowQuietSeconds : tuning::kQuietSeconds;
  if (age < std::min(quiet, runtime_.control.seconds_left() / 2) && !proof_is_hopeless) return;
  {
    const std::lock_guard lock(mutex_);
    const double spent = seconds_spent();
    const bool gaining = !shallow && spent < tuning::kGainingSpan * seconds_at_last_gain_;
    const double share = proof_is_hopeless ? tuning::kHopelessShare
                         : gaining         ? tuning::kGainingShare
                                           : tuning::kLeastShare;
    if (spent >= share * age * runtime_.threads) return;
  }
  step();
}

}  // namespace paritree
