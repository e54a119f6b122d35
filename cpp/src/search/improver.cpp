#include "search/improver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "search/descent.hpp"
#include "search/grower.hpp"
#include "search/stump_solver.hpp"

namespace paritree {
namespace {

// Shares of the time: while the proof cannot finish, while trees keep improving, and otherwise.
constexpr double kHopelessShare = 0.95;
constexpr double kGainingShare = 0.25;
constexpr double kLeastShare = 0.04;
constexpr double kQuietSeconds = 0.2;  // a proof shorter than this is left alone

// Ends a step that outlasts its welcome.
struct StepTooLong {};

double uniform(std::mt19937_64& random) { return std::uniform_real_distribution<double>()(random); }
double sum(const Prices& prices) { return std::accumulate(prices.begin(), prices.end(), 0.0); }

}  // namespace

Improver::Improver(const Dataset& dataset, const Limits& limits, Incumbent& incumbent,
                   Runtime& runtime, int depth)
    : dataset_(dataset),
      limits_(limits),
      incumbent_(incumbent),
      runtime_(runtime),
      depth_(depth),
      born_(runtime.control.seconds()) {}

std::shared_ptr<const Pricing> Improver::price(const Prices& prices, Worker& worker) const {
  return std::make_shared<const Pricing>(dataset_, limits_, prices, incumbent_.max_objective(),
                                         worker);
}

std::shared_ptr<const Pricing> Improver::pricing() const {
  const std::lock_guard lock(mutex_);
  return pricing_;
}

Prices Improver::prices() const {
  const auto current = pricing();
  return current ? current->prices() : Prices(limits_.n_constraints(), 0);
}

Candidate Improver::close(const Pricing& pricing, const Subtree& tree) const {
  std::vector<std::int32_t> points = dataset_.root().points();
  return measure(dataset_, close_tree(pricing, tree, points), points, limits_.min_leaf_rows());
}

void Improver::submit(const Candidate& candidate) {
  if (!incumbent_.submit(candidate)) return;
  const std::lock_guard lock(mutex_);
  seconds_at_last_gain_ = seconds_[0] + seconds_[1];
}

// Descends under a penalty that rises until the tree is feasible.
Candidate Improver::repair(Candidate candidate, double penalty, Worker& worker) {
  const double ruinous = 1e3 * static_cast<double>(dataset_.total_cost() + 1);
  for (int round = 0; round < 4; ++round, penalty *= 3) {
    candidate = descend(dataset_, limits_, std::move(candidate), depth_,
                        round < 3 ? penalty : ruinous, worker);
    if (incumbent_.is_feasible(candidate) ||
        candidate.objective >= incumbent_.objective() + dataset_.total_cost() / 100)
      break;
  }
  submit(candidate);
  return candidate;
}

void Improver::find_prices(int effort, int most_steps, Worker& worker) {
  std::shared_ptr<const Pricing> current = pricing();
  PriceWalk walk(current->prices(), dataset_.total_cost());
  for (int step = 0; step < most_steps; ++step) {
    const Solved grown =
        Grower(*current, limits_.min_leaf_rows(), worker).grow(dataset_.root(), depth_, effort);
    submit(close(*current, grown.tree));
    if (limits_.n_dimensions() == 0) return;
    const PriceModel model(incumbent_.pool(), limits_, dataset_.total_cost());
    const Prices target = model.best();
    const double value = model.value(current->prices());
    walk.report(current->prices(), value);
    if (model.value(target) - value <=
        0.3 * static_cast<double>(dataset_.row_cost()) + 0.001 * value)
      break;
    current = price(walk.propose(target), worker);
    const std::lock_guard lock(mutex_);
    pricing_ = current;
  }
}

void Improver::start(const Prices& prices) {
  Worker worker(runtime_);
  const auto first = price(prices, worker);
  {
    const std::lock_guard lock(mutex_);
    started_ = true;
    pricing_ = first;
  }
  const int most_steps = 6 + 4 * std::min(limits_.n_dimensions(), 8);
  if (sum(prices) == 0) find_prices(0, depth_ > 3 ? most_steps : 1, worker);
  if (depth_ > 3 && incumbent_.best())
    repair(*incumbent_.best(), 1.5 * sum(this->prices()), worker);
  find_prices(1, most_steps, worker);

  // The trees that are cheapest at these prices lie nearest to the best feasible ones.
  const auto current = pricing();
  std::vector<CandidatePtr> pool = incumbent_.pool();
  std::stable_sort(pool.begin(), pool.end(), [&](const CandidatePtr& a, const CandidatePtr& b) {
    return current->priced_cost(a->objective, a->selected) <
           current->priced_cost(b->objective, b->selected);
  });
  pool.resize(std::min<std::size_t>(pool.size(), limits_.n_dimensions() > 0 ? 2 : 1));
  for (const CandidatePtr& tree : pool) repair(*tree, 1.5 * sum(current->prices()) + 1, worker);
}

// Grows the next root split of a round. Each round has twice the effort of the last.
void Improver::widen(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (widening_.next >= std::ssize(widening_.roots)) {
    const int effort = std::min(2 * widening_.effort, 1 << 20);
    lock.unlock();
    if (limits_.n_dimensions() > 0) find_prices(1, 3, worker);
    const auto current = pricing();
    Widening round{
        effort, 0,
        Grower(*current, limits_.min_leaf_rows(), worker).rank_splits(dataset_.root(), effort)};
    lock.lock();
    if (widening_.next >= std::ssize(widening_.roots)) widening_ = std::move(round);
    return;
  }
  const int bin = widening_.roots[widening_.next++];
  const int effort = widening_.effort / widening_.next;
  const auto current = pricing_;
  lock.unlock();
  const Solved grown = Grower(*current, limits_.min_leaf_rows(), worker)
                           .grow_from(dataset_.root(), bin, depth_, effort, kNoCost);
  const Candidate candidate = close(*current, grown.tree);
  submit(candidate);
  repair(candidate, 1.5 * sum(current->prices()) + 1, worker);
}

// Replaces one subtree, picked at random, by a new one.
Subtree Improver::regrow(const Subtree& tree, const View& view, int depth, const Pricing& pricing,
                         std::mt19937_64& random, Worker& worker) const {
  const int bin = tree.is_split() ? view.find_bin(tree.split) : -1;
  if (bin >= 0 && depth > 2 && uniform(random) < (depth > 3 ? 0.8 : 0.4)) {
    const Side side = random() % 2 ? kLeft : kRight;
    std::array<Subtree, 2> children = *tree.children;
    children[side] =
        regrow(children[side], view.child(bin, side, worker), depth - 1, pricing, random, worker);
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }
  const int effort = 1 << random() % (depth <= 4 ? 4 : 2);
  const bool keeps_split = bin >= 0 && depth > 2 && random() % 3 == 0;
  Grower grower(pricing, limits_.min_leaf_rows(), worker, &random);
  return (keeps_split ? grower.grow_from(view, bin, depth, effort, kNoCost)
                      : grower.grow(view, depth, effort))
      .tree;
}

void Improver::shake(std::mt19937_64& random, Worker& worker) {
  std::shared_ptr<const Pricing> current = pricing();
  const double price_sum = sum(current->prices());
  if (price_sum > 0) {
    Prices prices = current->prices();
    const double spread = 0.5 * uniform(random);
    for (double& price : prices) price *= std::exp(spread * (2 * uniform(random) - 1));
    current = price(prices, worker);
  }
  std::unique_lock lock(mutex_);
  CandidatePtr from = walker_;
  lock.unlock();
  if (!from || random() % 16 == 0) from = incumbent_.best();
  if (!from) from = incumbent_.pool().back();

  const Subtree tree = regrow(from->tree, dataset_.root(), depth_, *current, random, worker);
  const double penalty =
      (price_sum + 0.01 * static_cast<double>(dataset_.total_cost())) * (1 + 3 * uniform(random));
  Candidate result = repair(close(*current, tree), penalty, worker);
  const auto best = static_cast<double>(incumbent_.objective());
  const auto row_cost = static_cast<double>(dataset_.row_cost());
  const double tolerance = 0.2 * std::sqrt(best * row_cost) * uniform(random);
  if (static_cast<double>(result.objective) > best + tolerance || !incumbent_.is_feasible(result))
    return;
  lock.lock();
  walker_ = std::make_shared<const Candidate>(std::move(result));
}

void Improver::step() {
  const double begin = runtime_.control.seconds();
  std::unique_lock lock(mutex_);
  const bool first = !std::exchange(started_, true);
  if (!first && !pricing_) return;  // another thread is starting
  const int kind = seconds_[1] < seconds_[0];
  std::mt19937_64 random(++n_steps_);
  lock.unlock();

  // While a step lasts, its thread's part of the proof stands still.
  const double end = begin + 0.05 + 0.5 * (begin - born_);
  Worker worker(runtime_, [&] {
    if (runtime_.control.seconds() > end) throw StepTooLong{};
  });
  try {
    if (first) {
      start(Prices(limits_.n_constraints(), 0));
    } else if (kind == 0) {
      widen(worker);
    } else {
      shake(random, worker);
    }
  } catch (const StepTooLong&) {
    // What it solved exactly stays in the cache for a later step.
  }
  lock.lock();
  seconds_[kind] += runtime_.control.seconds() - begin;
}

void Improver::interlude(bool proof_is_hopeless) {
  const double age = runtime_.control.seconds() - born_;
  if (age < kQuietSeconds && !proof_is_hopeless) return;
  {
    const std::lock_guard lock(mutex_);
    const double spent = seconds_[0] + seconds_[1];
    const bool gaining = spent < 3 * seconds_at_last_gain_;
    const double share = proof_is_hopeless ? kHopelessShare : gaining ? kGainingShare : kLeastShare;
    if (spent >= share * age * runtime_.threads) return;
  }
  step();
}

}  // namespace paritree
