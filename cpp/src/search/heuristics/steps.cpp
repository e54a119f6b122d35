// The steps that improve on the first trees.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "search/heuristics/greedy.hpp"
#include "search/heuristics/primal.hpp"

namespace paritree {
namespace {

unsigned effort_for(int levels) {
  return levels <= tuning::kLowLevels ? tuning::kLowEffort : tuning::kHighEffort;
}

// Replaces one subtree, picked at random, by a new one. Its effort may double `doublings` times.
Subtree replace_one(const Subtree& tree, Region region, int depth, int doublings, Greedy& greedy,
                    std::mt19937_64& random) {
  const int bin = tree.is_split() && depth > 2 ? region.node().find_bin(tree.split) : -1;
  if (bin >= 0 &&
      uniform(random) < (depth > 3 ? tuning::kDescentChance : tuning::kLastDescentChance)) {
    const Side side = random() % 2 ? kLeft : kRight;
    std::array<Subtree, 2> children = *tree.children;
    children[side] =
        replace_one(children[side], region.side(bin, side), depth - 1, doublings, greedy, random);
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }
  const int effort = 1 << random() % (std::bit_width(effort_for(depth)) + doublings);
  if (bin >= 0 && uniform(random) < tuning::kKeptSplitChance)
    return greedy.grow_from(region, bin, depth, effort).tree;
  return greedy.grow(std::move(region), depth, effort).tree;
}

}  // namespace

// Regrows one subtree under slightly different multipliers, for better or worse, and repairs. Each
// time that the shakes have doubled, the multipliers follow the trees found meanwhile.
void PrimalHeuristics::shake(std::mt19937_64& random, Worker& worker) {
  const unsigned count = ++n_shakes_;
  TrustRegion region(multipliers(), dataset_.total_cost());
  if (basis_.n_dimensions() > 0 && count > 1 && std::has_single_bit(count)) {
    for (int trial = 0; trial < tuning::kTrialsPerRound && try_multipliers(region, 1, worker);)
      ++trial;
  }
  const Multipliers own = multipliers();
  Multipliers shaken = own;
  const double spread = tuning::kMostShake * uniform(random);
  for (double& multiplier : shaken) multiplier *= std::exp(spread * (2 * uniform(random) - 1));
  auto current = shaken == own ? relaxed(worker)
                               : std::make_shared<const RelaxedProblem>(relaxation(shaken), worker);
  Greedy greedy(current->costs, worker, &random);
  const Subtree tree = replace_one(incumbent_.best_or_latest(), Region(dataset_.root()), depth_,
                                   static_cast<int>(std::bit_width(count)) / 3, greedy, random);
  Candidate candidate = bring_within(tree, *current, depth_, worker);
  current.reset();
  const double penalty =
      (sum(own) + tuning::kLeastShakenPenalty * static_cast<double>(dataset_.total_cost())) *
      std::lerp(1.0, tuning::kMostShakenPenalty, uniform(random));
  repair(std::move(candidate), penalty, worker);
}

// Regrows all the subtrees of one height, which shares the cost of a repair among many changes.
void PrimalHeuristics::regrow(std::mt19937_64& random, Worker& worker) {
  const int count = n_regrowths_++;
  // The lowest come first, being the cheapest. Each time round, the effort doubles.
  const int n_heights = depth_ - tuning::kLeastRegrownLevels;
  const int levels = tuning::kLeastRegrownLevels + count % n_heights;
  const int effort = static_cast<int>(effort_for(levels)) << std::min(count / n_heights, 16);
  const auto current = relaxed(worker);
  const Subtree tree =
      Greedy(current->costs, worker, count >= n_heights && count % 2 ? &random : nullptr)
          .regrow_bottom(incumbent_.best_or_latest(), Region(dataset_.root()), depth_, levels,
                         effort);
  bring_within(tree, *current, depth_, worker);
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
  return !incumbent_.overspent() && (step != kRegrow || depth_ >= tuning::kLeastRegrowthDepth);
}

void PrimalHeuristics::take(Step step, Worker& worker) {
  std::mt19937_64 random(++next_seed_);
  worker.tick(tuning::kWorkPerTrial);
  if (step == kRegrow) regrow(random, worker);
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
