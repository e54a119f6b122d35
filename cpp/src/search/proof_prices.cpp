// The first half of a proof: prices that bound each root split.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "search/proof.hpp"
#include "search/root_pass.hpp"
#include "search/stump_solver.hpp"

namespace paritree {
namespace {

constexpr std::size_t kMostAttempts = 24;

}  // namespace

Attempt::Attempt(std::shared_ptr<const Pricing> shared, Control& control)
    : pricing(std::move(shared)),
      masses(pricing->dataset().root(), *pricing),
      left_shifts(pricing->dataset().root().left_sums(pricing->shifts())),
      bounds(pricing->dataset().root().n_bins()),
      memory(control, 5 * sizeof(Cost) * left_shifts.size()) {}

void Attempt::adopt(const Limits& limits, Control& control) {
  allowance = pricing->allowance(limits);
  fronts = std::make_unique<FrontCache>(control, kCachedFronts);
}

Cost Attempt::objective_bound(Cost shifted) const {
  const Cost scaled = shifted + pricing->total_shift() - allowance;
  return scaled / pricing->scale() + (scaled % pricing->scale() > 0);
}

// Wants the splits whose priced cost leaves room for a better tree; when minimising, only the
// cheapest of them, whose trees join the pool.
class Proof::RootGoal final : public Goal {
 public:
  RootGoal(Proof& proof, Attempt& attempt, Scope scope, bool minimise)
      : proof_(proof),
        attempt_(attempt),
        pricing_(*attempt.pricing),
        scope_(scope),
        minimise_(minimise),
        offset_(attempt.allowance - pricing_.total_shift()) {
    if (!minimise) return;
    thorough_ = proof.has_cheap_splits() && proof.limits_->restrict_trees();
    for (const CandidatePtr& tree : proof.incumbent_->pool()) {
      const int bin = proof.incumbent_->root_bin(tree->tree);
      if (!tree->tree.is_split() || tree->tree.depth() > proof.depth_ || !in_scope(bin)) continue;
      const Cost cost =
          pricing_.priced_cost(tree->objective, tree->selected) - pricing_.total_shift();
      if (cost < cheapest_) std::tie(cheapest_, probe_) = std::pair(cost, bin);
    }
  }

  Cost cap(int bin) const override {
    const Cost limit = proof_.limit(bin, scope_);
    if (proof_.bound(bin) > limit) return 0;
    return std::min(thorough_ ? kNoCost : cheapest_.load(), pricing_.scale() * limit + offset_) + 1;
  }

  void found(int bin, Cost cost, Subtree left, Subtree right) override {
    if (!minimise_) return;
    const Subtree tree =
        Subtree::branch(proof_.dataset_.root().split_at(bin), std::move(left), std::move(right));
    {
      const std::lock_guard lock(mutex_);
      // Without prices, a tie may be the incumbent's equal with an earlier split.
      if (cost > cheapest_ || (cost == cheapest_ && !pricing_.is_free())) return;
      if (cost < cheapest_ || bin < pending_bin_)
        std::tie(pending_, pending_bin_) = std::pair(tree, bin);
      cheapest_ = cost;
    }
    if (proof_.depth_ > 2) submit();
  }

  // At depth two, closing a tree costs more than finding the next, so only the last is closed.
  void submit() {
    std::unique_lock lock(mutex_);
    const Subtree tree = std::exchange(pending_, {});
    lock.unlock();
    if (!tree.is_split()) return;
    std::vector<std::int32_t> points = proof_.dataset_.root().points();
    Candidate candidate = measure(proof_.dataset_, close_tree(pricing_, tree, points), points);
    lock.lock();
    cheapest_tree_ = candidate.tree;
    lock.unlock();
    proof_.incumbent_->submit(std::move(candidate));
  }

  void raised(int first, int last) override {
    for (int bin = first; bin <= last; ++bin) {
      const Cost priced = attempt_.bounds.floor(bin) + pricing_.split_cost();
      const Cost bound = attempt_.objective_bound(priced);
      if (bound > proof_.bounds_[bin]) proof_.bounds_[bin].store(bound, std::memory_order_relaxed);
    }
  }

  int probe() const { return probe_; }
  const Subtree& cheapest_tree() const { return cheapest_tree_; }  // if it is a new one

 private:
  bool in_scope(int bin) const { return scope_.only < 0 ? proof_.covers(bin) : bin == scope_.only; }

  Proof& proof_;
  Attempt& attempt_;
  const Pricing& pricing_;
  Scope scope_;
  bool minimise_;
  bool thorough_ = false;
  Cost offset_;  // from a scaled objective to a budget of shifted cost
  std::mutex mutex_;
  std::atomic<Cost> cheapest_ = kNoCost;
  int probe_ = -1;
  Subtree cheapest_tree_;
  Subtree pending_;
  int pending_bin_ = INT32_MAX;
};

Attempt& Proof::attempt_at(const Prices& prices) {
  for (const auto& attempt : attempts_) {
    if (attempt->pricing->prices() == prices) return *attempt;
  }
  if (attempts_.size() >= kMostAttempts ||
      (attempts_.size() > 2 && !runtime_.control.try_reserve(0))) {
    attempts_.erase(std::min_element(attempts_.begin(), attempts_.end(),
                                     [](auto& a, auto& b) { return a->last_used < b->last_used; }));
  }
  ++prices_tried_;
  Worker worker(runtime_);
  auto pricing = std::make_shared<const Pricing>(
      Tariff(dataset_, *limits_, prices, incumbent_->max_objective()), worker);
  Attempt& attempt =
      *attempts_.emplace_back(std::make_unique<Attempt>(std::move(pricing), runtime_.control));
  attempt.adopt(*limits_, runtime_.control);
  attempt.last_used = ++clock_;
  return attempt;
}

// The higher a split's bound under some prices, the less of its budget is left to list.
Attempt* Proof::best_attempt(int bin, bool settled) const {
  Attempt* best = nullptr;
  for (const auto& attempt : attempts_) {
    if (settled && !attempt->bounds.settled[bin]) continue;
    if (!best || dual_value(*attempt, bin) > dual_value(*best, bin)) best = attempt.get();
  }
  return best;
}

void Proof::pass(Attempt& attempt, Scope scope, bool minimise) {
  attempt.last_used = ++clock_;
  // A split on its own is solved again for the sake of its tree.
  if (scope.only >= 0 && minimise) attempt.bounds.settled[scope.only] = false;
  RootGoal goal(*this, attempt, scope, minimise);
  goal.raised(first_bin_, end_bin_ - 1);
  // The whole is solved by one thread, which is worth it only while that is quick.
  const bool by_whole = depth_ <= 3 && scope.only < 0 && !attempt.whole;
  start_pace(4 * dataset_.root().columns().size());
  try {
    search_root(*attempt.pricing, depth_, attempt.masses, attempt.bounds, goal, goal.probe(),
                by_whole ? &attempt.whole : nullptr, runtime_, [&](std::size_t steps_left) {
                  ++steps_done_;
                  steps_left_ = steps_left;
                });
  } catch (const Stopped&) {
    goal.submit();
    throw;
  }
  goal.submit();
  if (minimise && on_cheapest_ && goal.cheapest_tree().is_split())
    on_cheapest_(goal.cheapest_tree());
}

// Looks for the prices that raise the scope's least bound the most, and returns their attempt.
Attempt* Proof::tighten(Scope scope, const Prices& start) {
  const auto row_cost = static_cast<double>(dataset_.row_cost());
  const int most_passes = scope.only >= 0 ? 6 : 12 + 8 * limits_->n_dimensions();
  PriceWalk walk(start, dataset_.total_cost());
  std::vector<const Attempt*> tried;
  for (Prices prices = start; std::ssize(tried) < most_passes;) {
    if (open_bins(scope).empty()) break;
    Attempt& attempt = attempt_at(prices);
    if (std::count(tried.begin(), tried.end(), &attempt) > 0) break;
    tried.push_back(&attempt);
    pass(attempt, scope, true);
    double value = std::numeric_limits<double>::max();
    for (const int bin : open_bins(scope)) value = std::min(value, dual_value(attempt, bin));
    walk.report(prices, value);
    const auto least = static_cast<double>(least_bound(scope));
    if (limits_->n_dimensions() == 0 || least == static_cast<double>(kNoCost)) break;

    std::vector<CandidatePtr> trees = incumbent_->pool();
    std::erase_if(trees, [&](const CandidatePtr& tree) {
      const int bin = incumbent_->root_bin(tree->tree);
      return tree->tree.is_split() &&
             (tree->tree.depth() > depth_ || (scope.only < 0 ? !covers(bin) : bin != scope.only));
    });
    const PriceModel model(trees, *limits_, dataset_.total_cost());
    const Prices target = model.best();
    const double ceiling = std::min<double>(static_cast<double>(incumbent_->objective()),
                                            static_cast<double>(scope.target));

    const double enough =
        std::max(0.3 * row_cost, has_cheap_splits() && limits_->n_dimensions() == 1
                                     ? 0.01 * least
                                     : std::min(0.1 * (ceiling - least), 0.002 * least));
    if (model.value(target) - value <= enough) break;
    prices = walk.propose(target);
    // Prices that were already tried come with their bounds.
    for (const auto& known : attempts_) {
      if (std::count(tried.begin(), tried.end(), known.get()) == 0 &&
          model.value(known->pricing->prices()) >= model.value(target) - enough) {
        prices = known->pricing->prices();
      }
    }
  }
  return tried.empty() ? nullptr : &attempt_at(walk.centre());
}

// Different root splits want different prices. Those that help one are tried on all the others.
void Proof::price_single_splits(Scope scope, std::vector<char>& priced) {
  constexpr int kPatience = 2;
  // One thread does the pricing, in the time that all could list this many splits each.
  constexpr int kLeastSplitsPerThread = 8;
  constexpr Cost kLeastRows = 6;  // of slack, below which listing is cheaper than pricing
  for (int misses = 0; misses < kPatience;) {
    std::vector<int> bins = open_bins(scope);
    std::erase_if(bins, [&](int bin) { return priced[bin]; });
    if (std::ssize(bins) < kLeastSplitsPerThread * runtime_.threads) return;
    const int bin = least_bin(bins);
    const Cost before = bound(bin);
    const Cost slack = limit(bin, scope) - before;
    if (slack < kLeastRows * dataset_.row_cost()) return;
    // Neighbouring thresholds want much the same prices.
    const Column& column = dataset_.root().columns()[dataset_.root().column_of(bin)];
    const int reach = column.categorical ? 0 : column.n_bins / 8;
    std::fill(priced.begin() + std::max(column.first_bin, bin - reach),
              priced.begin() + std::min(column.end_bin(), bin + reach + 1), true);
    const Prices start = best_attempt(bin, false)->pricing->prices();
    Attempt* attempt = tighten({scope.target, bin}, start);
    if (attempt && bound(bin) - before > slack / 4) {
      pass(*attempt, scope, false);
    } else {
      ++misses;
    }
  }
}

}  // namespace paritree
