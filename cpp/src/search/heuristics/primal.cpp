#include "search/heuristics/primal.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "search/dp/depth_two.hpp"
#include "search/heuristics/greedy.hpp"
#include "search/heuristics/last_level.hpp"
#include "search/heuristics/local_search.hpp"

namespace paritree {
namespace {

double uniform(std::mt19937_64& random) { return std::uniform_real_distribution<double>()(random); }

}  // namespace

PrimalHeuristics::PrimalHeuristics(const Dataset& dataset, const ConstraintBasis& basis,
                                   Incumbent& incumbent, Runtime& runtime, Multipliers multipliers)
    : dataset_(dataset),
      basis_(basis),
      incumbent_(incumbent),
      runtime_(runtime),
      depth_(dataset.space().max_depth),
      born_(runtime.control.seconds()),
      multipliers_(std::move(multipliers)) {}

Relaxation PrimalHeuristics::relaxation(const Multipliers& multipliers) const {
  return Relaxation(dataset_, basis_, multipliers, incumbent_.max_objective());
}

std::shared_ptr<const RelaxedProblem> PrimalHeuristics::relaxed(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (relaxed_ && relaxed_->multipliers() == multipliers_) return relaxed_;
  const Multipliers wanted = multipliers_;
  lock.unlock();
  auto made = std::make_shared<const RelaxedProblem>(relaxation(wanted), worker);
  lock.lock();
  return relaxed_ = std::move(made);
}

Multipliers PrimalHeuristics::multipliers() const {
  const std::lock_guard lock(mutex_);
  return multipliers_;
}

bool PrimalHeuristics::is_settled(const CuttingPlaneModel& model, const Multipliers& target,
                                  const Multipliers& multipliers) const {
  const double value = model.value(multipliers);
  return model.value(target) - value <=
         0.3 * static_cast<double>(dataset_.sample_cost()) + 0.0005 * value;
}

// How much worse than the best a tree may be and still be worth working on.
Cost PrimalHeuristics::tolerance() const {
  const double variance =
      static_cast<double>(incumbent_.objective()) * static_cast<double>(dataset_.sample_cost());
  return std::llround(0.2 * std::sqrt(variance));
}

Candidate PrimalHeuristics::close(const RelaxedProblem& relaxed, const Subtree& tree) const {
  std::vector<std::int32_t> rows = dataset_.root().rows();
  return measure(dataset_, complete_tree(relaxed.costs, tree, rows), rows, dataset_.space());
}

void PrimalHeuristics::submit(const Candidate& candidate) {
  if (!incumbent_.submit(candidate)) return;
  const std::lock_guard lock(mutex_);
  seconds_at_last_gain_ = seconds_[0] + seconds_[1];
}

// Descends under a penalty that rises until the tree is feasible.
Candidate PrimalHeuristics::repair(Candidate candidate, double penalty, Worker& worker) {
  const double ruinous = 1e3 * static_cast<double>(dataset_.total_cost() + 1);
  for (int round = 0; round < 4; ++round, penalty *= 3) {
    candidate = local_search(dataset_, basis_, std::move(candidate), depth_,
                             round < 3 ? penalty : ruinous, worker);
    if (incumbent_.is_feasible(candidate) ||
        candidate.objective >= incumbent_.objective() + dataset_.total_cost() / 100)
      break;
  }
  submit(candidate);
  return candidate;
}

std::optional<Candidate> PrimalHeuristics::resolve_last_level(const Subtree& tree, Worker& worker) {
  const std::size_t n_nodes =
      std::min<std::size_t>(std::size_t{1} << (depth_ - 1), dataset_.n_rows());
  const std::size_t bytes =
      n_nodes * dataset_.root().n_bins() * (dataset_.n_cells() + 1) * 2 * sizeof(Cost);
  if (basis_.n_dimensions() == 0 ||
      bytes > std::min(tuning::kMostLastLevelBytes, worker.control().bytes_free() / 8))
    return std::nullopt;

  LastLevel last_level(dataset_, basis_, tree, depth_, worker);
  std::vector<CandidatePtr> own = incumbent_.pool();
  std::erase_if(own, [](const CandidatePtr& known) { return known->tree.is_split(); });
  TrustRegion region(multipliers(), dataset_.total_cost());
  Multipliers trial = multipliers();
  for (int step = 0; step < 8 + 4 * std::min(basis_.n_dimensions(), 16); ++step) {
    own.push_back(std::make_shared<const Candidate>(last_level.cheapest(relaxation(trial))));
    const CuttingPlaneModel model(own, basis_, dataset_.total_cost());
    const Multipliers target = model.best();
    region.report(trial, model.value(trial));
    if (is_settled(model, target, trial)) break;
    trial = region.propose(target);
  }
  // The last few straddle the best multipliers, which is what the pool needs to know.
  for (std::size_t i = own.size() - std::min<std::size_t>(own.size(), 2 + basis_.n_dimensions());
       i < own.size(); ++i)
    submit(*own[i]);

  const Cost limit = std::min(incumbent_.objective() + tolerance(), incumbent_.max_objective());
  const std::size_t width = std::clamp<std::size_t>(
      dataset_.root().n_entries() / (8 * n_nodes * dataset_.root().n_bins()), 8, 256);
  const std::optional<Candidate> found =
      last_level.feasible(relaxation(region.centre()), limit, width);
  if (!found) return *own.back();
  submit(*found);
  return *found;
}

// Grows a tree at the present multipliers, and moves them to the best that the pool then knows of.
void PrimalHeuristics::find_multipliers(int effort, int most_steps, Worker& worker) {
  TrustRegion region(multipliers(), dataset_.total_cost());
  for (int step = 0; step < most_steps; ++step) {
    const auto current = relaxed(worker);
    const Solved grown = Greedy(current->costs, worker).grow(dataset_.root(), depth_, effort);
    const Candidate candidate = close(*current, grown.tree);
    submit(candidate);
    if (basis_.n_dimensions() == 0) return;
    resolve_last_level(candidate.tree, worker);
    const CuttingPlaneModel model(incumbent_.pool(), basis_, dataset_.total_cost());
    const Multipliers target = model.best();
    region.report(current->multipliers(), model.value(current->multipliers()));
    if (is_settled(model, target, current->multipliers())) break;
    const std::lock_guard lock(mutex_);
    multipliers_ = region.propose(target);
  }
}

void PrimalHeuristics::start() {
  Worker worker(runtime_);
  const std::vector<int> roots =
      depth_ > 2 ? std::vector<int>()
                 : Greedy(relaxed(worker)->costs, worker).rank_splits(dataset_.root(), 1);
  for (const int bin : roots) {
    const Split split = dataset_.root().split_at(bin);
    if (basis_.n_dimensions() == 0)
      return submit(close(*relaxed(worker), Subtree::over_stumps(split)));
    resolve_last_level(Subtree::branch(split, {}, {}), worker);
    const Multipliers target =
        CuttingPlaneModel(incumbent_.pool(), basis_, dataset_.total_cost()).best();
    const std::lock_guard lock(mutex_);
    multipliers_ = TrustRegion(multipliers_, dataset_.total_cost()).propose(target);
  }
  if (depth_ == 2) return;
  const int most_steps = 2 + std::min(basis_.n_dimensions(), 8);
  // A deep tree takes long to grow, and a stop meanwhile should not find only a constant one.
  if (depth_ > 6) {
    const auto current = relaxed(worker);
    submit(close(*current, Greedy(current->costs, worker).grow(dataset_.root(), 4, 0).tree));
  }
  find_multipliers(0, depth_ == 3 ? 1 : most_steps, worker);
  if (incumbent_.objective() == 0) return;
  find_multipliers(1, most_steps, worker);
  if (const CandidatePtr best = incumbent_.best(); best && depth_ > 3)
    repair(*best, 1.5 * sum(multipliers()), worker);
}

// Grows the next root split of a round. Each round has twice the effort of the last.
void PrimalHeuristics::widen(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (widening_.next >= std::ssize(widening_.roots)) {
    const int effort = std::min(2 * widening_.effort, 1 << 20);
    lock.unlock();
    if (basis_.n_dimensions() > 0) find_multipliers(1, 3, worker);
    const auto current = relaxed(worker);
    Widening round{effort, 0, Greedy(current->costs, worker).rank_splits(dataset_.root(), effort)};
    lock.lock();
    if (widening_.next >= std::ssize(widening_.roots)) widening_ = std::move(round);
    return;
  }
  const int bin = widening_.roots[widening_.next++];
  const int effort = widening_.effort / widening_.next;
  lock.unlock();
  const auto current = relaxed(worker);
  const Solved grown = Greedy(current->costs, worker)
                           .grow_from(dataset_.root(), bin, depth_, effort, kNoRelaxedCost);
  const Candidate candidate = close(*current, grown.tree);
  submit(candidate);
  repair(resolve_last_level(candidate.tree, worker).value_or(candidate),
         1.5 * sum(current->multipliers()) + 1, worker);
}

// Replaces one subtree, picked at random, by a new one.
Subtree PrimalHeuristics::regrow(const Subtree& tree, const NodeData& node, int depth,
                                 const RelaxedProblem& relaxed, std::mt19937_64& random,
                                 Worker& worker) const {
  const int bin = tree.is_split() ? node.find_bin(tree.split) : -1;
  if (bin >= 0 && depth > 2 && uniform(random) < (depth > 3 ? 0.8 : 0.4)) {
    const Side side = random() % 2 ? kLeft : kRight;
    std::array<Subtree, 2> children = *tree.children;
    children[side] =
        regrow(children[side], node.child(bin, side, worker), depth - 1, relaxed, random, worker);
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }
  const int effort = 1 << random() % (depth <= 4 ? 4 : 2);
  const bool keeps_split = bin >= 0 && depth > 2 && random() % 3 == 0;
  Greedy greedy(relaxed.costs, worker, &random);
  return (keeps_split ? greedy.grow_from(node, bin, depth, effort, kNoRelaxedCost)
                      : greedy.grow(node, depth, effort))
      .tree;
}

void PrimalHeuristics::shake(std::mt19937_64& random, Worker& worker) {
  std::shared_ptr<const RelaxedProblem> current = relaxed(worker);
  const double multiplier_sum = sum(current->multipliers());
  if (multiplier_sum > 0) {
    Multipliers multipliers = current->multipliers();
    const double spread = 0.5 * uniform(random);
    for (double& multiplier : multipliers)
      multiplier *= std::exp(spread * (2 * uniform(random) - 1));
    current = std::make_shared<const RelaxedProblem>(relaxation(multipliers), worker);
  }
  std::unique_lock lock(mutex_);
  CandidatePtr from = walker_;
  lock.unlock();
  if (!from || random() % 16 == 0) from = incumbent_.best();
  if (!from) from = incumbent_.pool().back();

  const Subtree tree = regrow(from->tree, dataset_.root(), depth_, *current, random, worker);
  const double penalty = (multiplier_sum + 0.01 * static_cast<double>(dataset_.total_cost())) *
                         (1 + 3 * uniform(random));
  const Candidate candidate = close(*current, tree);
  Candidate result =
      repair(resolve_last_level(candidate.tree, worker).value_or(candidate), penalty, worker);
  const auto worse_by = static_cast<double>(result.objective - incumbent_.objective());
  if (worse_by > static_cast<double>(tolerance()) * uniform(random) ||
      !incumbent_.is_feasible(result))
    return;
  lock.lock();
  walker_ = std::make_shared<const Candidate>(std::move(result));
}

void PrimalHeuristics::step() {
  const double begin = runtime_.control.seconds();
  std::unique_lock lock(mutex_);
  const int kind = seconds_[1] < seconds_[0];
  std::mt19937_64 random(++n_steps_);
  lock.unlock();

  // While a step lasts, its thread's part of the proof stands still.
  Worker worker(runtime_, begin + 0.05 + 0.5 * (begin - born_));
  // What a halted step solved exactly stays in the cache for a later one.
  run_until_halt([&] { kind == 0 ? widen(worker) : shake(random, worker); });
  lock.lock();
  const double seconds = runtime_.control.seconds() - begin;
  seconds_[kind] += seconds;
  runtime_.interlude_microseconds += std::llround(1e6 * seconds);
}

void PrimalHeuristics::interlude(bool proof_is_hopeless) {
  const double age = runtime_.control.seconds() - born_;
  // A shallow proof finds good trees by itself, so it is left alone for longer.
  const bool shallow = depth_ <= 3 && basis_.n_dimensions() <= 1;
  const double quiet = shallow ? 5 : 0.2;
  if (age < std::min(quiet, runtime_.control.seconds_left() / 2) && !proof_is_hopeless) return;
  {
    const std::lock_guard lock(mutex_);
    const double spent = seconds_[0] + seconds_[1];
    const bool gaining = !shallow && spent < 3 * seconds_at_last_gain_;
    const double share = proof_is_hopeless ? tuning::kHopelessShare
                         : gaining         ? tuning::kGainingShare
                                           : tuning::kLeastShare;
    if (spent >= share * age * runtime_.threads) return;
  }
  step();
}

}  // namespace paritree
