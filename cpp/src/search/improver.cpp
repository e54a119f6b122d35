#include "search/improver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "search/descent.hpp"
#include "search/grower.hpp"
#include "search/scaffold.hpp"
#include "search/stump_solver.hpp"

namespace paritree {
namespace {

// Shares of the time: while the proof cannot finish, while trees keep improving, and otherwise.
constexpr double kHopelessShare = 0.95;
constexpr double kGainingShare = 0.25;
constexpr double kLeastShare = 0.04;

constexpr std::size_t kMostScaffoldBytes = std::size_t{1} << 26;

// Ends a step that outlasts its welcome.
struct StepTooLong {};

double uniform(std::mt19937_64& random) { return std::uniform_real_distribution<double>()(random); }
double sum(const Prices& prices) { return std::accumulate(prices.begin(), prices.end(), 0.0); }

}  // namespace

Improver::Improver(const Dataset& dataset, const Limits& limits, Incumbent& incumbent,
                   Runtime& runtime, int depth, Prices prices)
    : dataset_(dataset),
      limits_(limits),
      incumbent_(incumbent),
      runtime_(runtime),
      depth_(depth),
      born_(runtime.control.seconds()),
      prices_(std::move(prices)) {}

Tariff Improver::tariff(const Prices& prices) const {
  return Tariff(dataset_, limits_, prices, incumbent_.max_objective());
}

std::shared_ptr<const Pricing> Improver::pricing(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (pricing_ && pricing_->prices() == prices_) return pricing_;
  const Prices wanted = prices_;
  lock.unlock();
  auto made = std::make_shared<const Pricing>(tariff(wanted), worker);
  lock.lock();
  return pricing_ = std::move(made);
}

Prices Improver::prices() const {
  const std::lock_guard lock(mutex_);
  return prices_;
}

bool Improver::is_settled(const PriceModel& model, const Prices& target,
                          const Prices& prices) const {
  const double value = model.value(prices);
  return model.value(target) - value <=
         0.3 * static_cast<double>(dataset_.row_cost()) + 0.0005 * value;
}

// How much worse than the best a tree may be and still be worth working on.
Cost Improver::tolerance() const {
  const double variance =
      static_cast<double>(incumbent_.objective()) * static_cast<double>(dataset_.row_cost());
  return std::llround(0.2 * std::sqrt(variance));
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

std::optional<Candidate> Improver::refinish(const Subtree& tree, Worker& worker) {
  const std::size_t n_nodes =
      std::min<std::size_t>(std::size_t{1} << (depth_ - 1), dataset_.n_points());
  const std::size_t bytes =
      n_nodes * dataset_.root().n_bins() * (dataset_.n_cells() + 1) * 2 * sizeof(Cost);
  if (limits_.n_dimensions() == 0 ||
      bytes > std::min(kMostScaffoldBytes, worker.control().bytes_free() / 8))
    return std::nullopt;

  Scaffold scaffold(dataset_, limits_, tree, depth_, worker);
  std::vector<CandidatePtr> own = incumbent_.pool();
  std::erase_if(own, [](const CandidatePtr& known) { return known->tree.is_split(); });
  PriceWalk walk(prices(), dataset_.total_cost());
  Prices trial = prices();
  for (int step = 0; step < 8 + 4 * std::min(limits_.n_dimensions(), 16); ++step) {
    own.push_back(std::make_shared<const Candidate>(scaffold.cheapest(tariff(trial))));
    const PriceModel model(own, limits_, dataset_.total_cost());
    const Prices target = model.best();
    walk.report(trial, model.value(trial));
    if (is_settled(model, target, trial)) break;
    trial = walk.propose(target);
  }
  // The last few straddle the best prices, which is what the pool needs to know.
  for (std::size_t i = own.size() - std::min<std::size_t>(own.size(), 2 + limits_.n_dimensions());
       i < own.size(); ++i)
    submit(*own[i]);

  const Cost limit = std::min(incumbent_.objective() + tolerance(), incumbent_.max_objective());
  const std::size_t width = std::clamp<std::size_t>(
      dataset_.root().n_cells() / (8 * n_nodes * dataset_.root().n_bins()), 8, 256);
  const std::optional<Candidate> found = scaffold.feasible(tariff(walk.centre()), limit, width);
  if (!found) return *own.back();
  submit(*found);
  return *found;
}

// Grows a tree at the present prices, and moves them to the best that the pool then knows of.
void Improver::find_prices(int effort, int most_steps, Worker& worker) {
  PriceWalk walk(prices(), dataset_.total_cost());
  for (int step = 0; step < most_steps; ++step) {
    const auto current = pricing(worker);
    const Solved grown =
        Grower(*current, limits_.min_leaf_rows(), worker).grow(dataset_.root(), depth_, effort);
    const Candidate candidate = close(*current, grown.tree);
    submit(candidate);
    if (limits_.n_dimensions() == 0) return;
    refinish(candidate.tree, worker);
    const PriceModel model(incumbent_.pool(), limits_, dataset_.total_cost());
    const Prices target = model.best();
    walk.report(current->prices(), model.value(current->prices()));
    if (is_settled(model, target, current->prices())) break;
    const std::lock_guard lock(mutex_);
    prices_ = walk.propose(target);
  }
}

void Improver::start() {
  Worker worker(runtime_);
  const std::vector<int> roots = depth_ > 2
                                     ? std::vector<int>()
                                     : Grower(*pricing(worker), limits_.min_leaf_rows(), worker)
                                           .rank_splits(dataset_.root(), 1);
  for (const int bin : roots) {
    const Split split = dataset_.root().split_at(bin);
    if (limits_.n_dimensions() == 0)
      return submit(close(*pricing(worker), Subtree::over_stumps(split)));
    refinish(Subtree::branch(split, {}, {}), worker);
    const Prices target = PriceModel(incumbent_.pool(), limits_, dataset_.total_cost()).best();
    const std::lock_guard lock(mutex_);
    prices_ = PriceWalk(prices_, dataset_.total_cost()).propose(target);
  }
  if (depth_ == 2) return;
  const int most_steps = 2 + std::min(limits_.n_dimensions(), 8);
  // A deep tree takes long to grow, and a stop meanwhile should not find only a constant one.
  if (depth_ > 6) {
    const auto current = pricing(worker);
    submit(
        close(*current,
              Grower(*current, limits_.min_leaf_rows(), worker).grow(dataset_.root(), 4, 0).tree));
  }
  find_prices(0, depth_ == 3 ? 1 : most_steps, worker);
  if (incumbent_.objective() == 0) return;
  find_prices(1, most_steps, worker);
  if (const CandidatePtr best = incumbent_.best(); best && depth_ > 3)
    repair(*best, 1.5 * sum(prices()), worker);
}

// Grows the next root split of a round. Each round has twice the effort of the last.
void Improver::widen(Worker& worker) {
  std::unique_lock lock(mutex_);
  if (widening_.next >= std::ssize(widening_.roots)) {
    const int effort = std::min(2 * widening_.effort, 1 << 20);
    lock.unlock();
    if (limits_.n_dimensions() > 0) find_prices(1, 3, worker);
    const auto current = pricing(worker);
    Widening round{
        effort, 0,
        Grower(*current, limits_.min_leaf_rows(), worker).rank_splits(dataset_.root(), effort)};
    lock.lock();
    if (widening_.next >= std::ssize(widening_.roots)) widening_ = std::move(round);
    return;
  }
  const int bin = widening_.roots[widening_.next++];
  const int effort = widening_.effort / widening_.next;
  lock.unlock();
  const auto current = pricing(worker);
  const Solved grown = Grower(*current, limits_.min_leaf_rows(), worker)
                           .grow_from(dataset_.root(), bin, depth_, effort, kNoCost);
  const Candidate candidate = close(*current, grown.tree);
  submit(candidate);
  repair(refinish(candidate.tree, worker).value_or(candidate), 1.5 * sum(current->prices()) + 1,
         worker);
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
  std::shared_ptr<const Pricing> current = pricing(worker);
  const double price_sum = sum(current->prices());
  if (price_sum > 0) {
    Prices prices = current->prices();
    const double spread = 0.5 * uniform(random);
    for (double& price : prices) price *= std::exp(spread * (2 * uniform(random) - 1));
    current = std::make_shared<const Pricing>(tariff(prices), worker);
  }
  std::unique_lock lock(mutex_);
  CandidatePtr from = walker_;
  lock.unlock();
  if (!from || random() % 16 == 0) from = incumbent_.best();
  if (!from) from = incumbent_.pool().back();

  const Subtree tree = regrow(from->tree, dataset_.root(), depth_, *current, random, worker);
  const double penalty =
      (price_sum + 0.01 * static_cast<double>(dataset_.total_cost())) * (1 + 3 * uniform(random));
  const Candidate candidate = close(*current, tree);
  Candidate result = repair(refinish(candidate.tree, worker).value_or(candidate), penalty, worker);
  const auto worse_by = static_cast<double>(result.objective - incumbent_.objective());
  if (worse_by > static_cast<double>(tolerance()) * uniform(random) ||
      !incumbent_.is_feasible(result))
    return;
  lock.lock();
  walker_ = std::make_shared<const Candidate>(std::move(result));
}

void Improver::step() {
  const double begin = runtime_.control.seconds();
  std::unique_lock lock(mutex_);
  const int kind = seconds_[1] < seconds_[0];
  std::mt19937_64 random(++n_steps_);
  lock.unlock();

  // While a step lasts, its thread's part of the proof stands still.
  const double end = begin + 0.05 + 0.5 * (begin - born_);
  Worker worker(runtime_, [&] {
    if (runtime_.control.seconds() > end) throw StepTooLong{};
  });
  try {
    if (kind == 0) {
      widen(worker);
    } else {
      shake(random, worker);
    }
  } catch (const StepTooLong&) {
    // What it solved exactly stays in the cache for a later step.
  }
  lock.lock();
  const double seconds = runtime_.control.seconds() - begin;
  seconds_[kind] += seconds;
  runtime_.interlude_microseconds += std::llround(1e6 * seconds);
}

void Improver::interlude(bool proof_is_hopeless) {
  const double age = runtime_.control.seconds() - born_;
  // A shallow proof finds good trees by itself, so it is left alone for longer.
  const bool shallow = depth_ <= 3 && limits_.n_dimensions() <= 1;
  const double quiet = shallow ? 5 : 0.2;
  if (age < std::min(quiet, runtime_.control.seconds_left() / 2) && !proof_is_hopeless) return;
  {
    const std::lock_guard lock(mutex_);
    const double spent = seconds_[0] + seconds_[1];
    const bool gaining = !shallow && spent < 3 * seconds_at_last_gain_;
    const double share = proof_is_hopeless ? kHopelessShare : gaining ? kGainingShare : kLeastShare;
    if (spent >= share * age * runtime_.threads) return;
  }
  step();
}

}  // namespace paritree
