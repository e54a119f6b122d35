// The steps that improve on the first trees.
#include <algorithm>
#include <bit>
#include <cmath>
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
    TrustRegion region(multipliers(), dataset_.total_cost());
    for (int trials = basis_.n_dimensions() > 0 ? tuning::kTrialsPerRound : 0; trials > 0;
         --trials) {
      if (!try_multipliers(region, 1, worker)) break;
    }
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
void PrimalHeuristics::sweep(std::mt19937_64& random, Worker& worker) {
  std::unique_lock lock(mutex_);
  const int count = n_sweeps_++;
  lock.unlock();
  // The lowest come first, being the cheapest. Each time round, the effort doubles.
  const int n_heights = depth_ - tuning::kLeastSweptLevels;
  const int levels = tuning::kLeastSweptLevels + count % n_heights;
  const int effort = static_cast<int>(
      std::min<double>(std::ldexp(effort_for(levels), count / n_heights), tuning::kMostEffort));
  const auto current = relaxed(worker);
  const Subtree tree =
      Greedy(current->costs, worker, count >= n_heights && count % 2 ? &random : nullptr)
          .regrow_bottom(tree_to_improve(random)->tree, Region(dataset_.root()), depth_, levels,
                         effort);
  walk_to(bring_within(tree, *current, depth_, worker), random);
}

// Goes on for the rest of the turn. False if another thread is at it.
bool PrimalHeuristics::look_ahead(Worker& worker) {
  const std::unique_lock lock(lookahead_mutex_, std::try_to_lock);
  if (!lock) return false;
  // New multipliers lose the completions, so they wait until the turns have doubled.
  if (const auto current = relaxed(worker); n_looks_++ % 4 == 0 && current != looked_at_) {
    lookahead_.emplace(current->costs, depth_, worker.control());
    looked_at_ = current;
  }
  const Halt halt = run_until_halt([&] {
    Worker prompt = worker.prompt();
    while (!has_seen_all_) has_seen_all_ = !lookahead_->advance(prompt);
  });
  if (halt != Halt::none && halt != Halt::turn) throw Stopped{halt};
  const Candidate candidate =
      bring_within(lookahead_->tree(worker).tree, *looked_at_, depth_, worker);
  if (basis_.n_dimensions() > 0)
    repair(candidate, tuning::kRepairPenalty * sum(looked_at_->multipliers()) + 1, worker);
  return true;
}

// Trees that cannot be returned are not worth improving.
bool PrimalHeuristics::can_take(Step step) const {
  if (step == kLookAhead && (has_seen_all_ || !Lookahead::suits(dataset_))) return false;
  return !incumbent_.overspent() && (step != kSweep || depth_ >= tuning::kLeastSweepDepth);
}

void PrimalHeuristics::take(Step step, Worker& worker) {
  std::mt19937_64 random(++next_seed_);
  worker.tick(tuning::kWorkPerTrial);
  if (step == kWiden) widen(worker);
  if (step == kSweep) sweep(random, worker);
  if (step == kShake || (step == kLookAhead && !look_ahead(worker))) shake(random, worker);
}

std::size_t PrimalHeuristics::most_threads(const Control& control) const {
  if (!dataset_.is_sketch()) return tuning::kMostThreads;
  const std::size_t room =
      std::min(tuning::kSmallBytes / 4 + 2 * sizeof(double) * dataset_.root().n_entries(),
               control.bytes_free() / 2);
  return std::max<std::size_t>(1, room / (tuning::kStepBytesPerRow * dataset_.n_rows()));
}

}  // namespace paritree
