#include "search/proof.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "search/root_pass.hpp"
#include "search/stump_solver.hpp"

namespace paritree {
namespace {

constexpr std::size_t kMostAttempts = 24;
constexpr std::size_t kCachedFronts = std::size_t{1} << 19;

Cost ceil_div(Cost dividend, Cost divisor) { return dividend / divisor + (dividend % divisor > 0); }

// Where part `part` of `n_parts` begins. Bisection makes a chain cost about the root of its length.
int first_bin_of_part(const View& root, int part, int n_parts) {
  std::vector<double> work;
  for (const Column& column : root.columns()) {
    const double each = column.categorical ? 1 : std::min(1.0, 4 / std::sqrt(column.n_splits()));
    work.insert(work.end(), column.n_splits(), each);
    work.insert(work.end(), column.n_bins - column.n_splits(), 0);
  }
  if (part == n_parts || work.empty()) return root.n_bins();
  std::partial_sum(work.begin(), work.end(), work.begin());
  return static_cast<int>(std::upper_bound(work.begin(), work.end(), work.back() * part / n_parts) -
                          work.begin());
}

}  // namespace

Attempt::Attempt(std::shared_ptr<const Pricing> shared, Control& control)
    : pricing(std::move(shared)),
      masses(pricing->dataset().root(), *pricing),
      left_shifts(pricing->dataset().root().left_sums(pricing->shifts())),
      bounds(pricing->dataset().root().n_bins()),
      memory(control, 5 * sizeof(Cost) * left_shifts.size()) {}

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
    // With few splits for its points, a pass at depth two costs the same whatever it skips.
    const View& root = proof.dataset_.root();
    thorough_ =
        proof.depth_ == 2 && std::pow(root.n_bins(), 2) < 8.0 * static_cast<double>(root.n_cells());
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
      const Cost bound = ceil_div(priced - offset_, pricing_.scale());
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

Proof::Proof(const Dataset& dataset, Runtime& runtime, int depth, int part, int n_parts)
    : dataset_(dataset),
      runtime_(runtime),
      depth_(depth),
      first_bin_(first_bin_of_part(dataset.root(), part, n_parts)),
      end_bin_(first_bin_of_part(dataset.root(), part + 1, n_parts)),
      bounds_(dataset.root().n_bins()) {
  const View& root = dataset.root();
  const Cost least_rows = dataset.problem().rules().min_samples_leaf;
  const std::vector<Cost> left_rows =
      least_rows > 1 ? root.left_sums(dataset.rows()) : std::vector<Cost>();
  for (const Column& column : root.columns()) {
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const bool allowed =
          depth > 0 && covers(bin) && bin < column.first_bin + column.n_splits() &&
          (least_rows == 1 ||
           std::min(left_rows[bin], dataset.n_rows() - left_rows[bin]) >= least_rows);
      bounds_[bin] = allowed ? dataset.problem().split_cost() : kNoCost;
    }
  }
}

// Whatever bounds the trees of one depth also bounds the shallower ones.
Proof::Proof(const Proof& deeper, int depth)
    : dataset_(deeper.dataset_),
      runtime_(deeper.runtime_),
      depth_(depth),
      first_bin_(deeper.first_bin_),
      end_bin_(deeper.end_bin_),
      limits_(deeper.limits_),
      incumbent_(deeper.incumbent_),
      bounds_(deeper.bounds_.size()),
      prices_(deeper.prices_) {
  for (int bin = 0; bin < std::ssize(bounds_); ++bin) bounds_[bin] = deeper.bound(bin);
}

Cost Proof::lower_bound() const {
  Cost least = kNoCost;
  for (const std::atomic<Cost>& bound : bounds_) least = std::min(least, bound.load());
  return std::max<Cost>(least, floor_);
}

// The time so far, less what the interludes took of it.
double Proof::own_seconds() const {
  return runtime_.control.seconds() -
         1e-6 * static_cast<double>(runtime_.interlude_microseconds) / runtime_.threads;
}

void Proof::start_pace(std::size_t steps) {
  started_ = own_seconds();
  steps_done_ = 0;
  steps_left_ = steps;
}

bool Proof::is_hopeless() const {
  const double spent = own_seconds() - started_;
  const double left = runtime_.control.seconds_left();
  // The first steps also pay for setting up, so a short while says nothing of the pace.
  return spent > 0.03 * left &&
         spent * static_cast<double>(steps_left_) > 3 * left * static_cast<double>(steps_done_ + 1);
}

Cost Proof::limit(int bin, Scope scope) const {
  if (scope.only >= 0 && bin != scope.only) return -1;
  return std::min(scope.target, incumbent_->limit(depth_, bin));
}

std::vector<int> Proof::open_bins(Scope scope) const {
  std::vector<int> bins;
  for (int bin = first_bin_; bin < end_bin_; ++bin) {
    if (bound(bin) <= limit(bin, scope)) bins.push_back(bin);
  }
  return bins;
}

Cost Proof::least_bound(Scope scope) const {
  Cost least = kNoCost;
  for (const int bin : open_bins(scope)) least = std::min(least, bound(bin));
  return least;
}

int Proof::least_bin(const std::vector<int>& bins) const {
  return *std::min_element(bins.begin(), bins.end(),
                           [&](int a, int b) { return bound(a) < bound(b); });
}

double Proof::dual_value(const Attempt& attempt, int bin) const {
  const Pricing& pricing = *attempt.pricing;
  const Cost priced = attempt.bounds.floor(bin) + pricing.split_cost() + pricing.total_shift();
  return static_cast<double>(priced - attempt.allowance) / static_cast<double>(pricing.scale());
}

Floors Proof::floors(const Attempt& attempt, int bin) const {
  const Cost left_shift = attempt.left_shifts[bin];
  return {attempt.bounds.sides[kLeft][bin] + left_shift,
          attempt.bounds.sides[kRight][bin] + attempt.pricing->total_shift() - left_shift};
}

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
  attempt.allowance = attempt.pricing->allowance(*limits_);
  attempt.fronts = std::make_unique<FrontCache>(runtime_.control, kCachedFronts);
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
                by_whole ? &attempt.whole : nullptr, runtime_, [&](std::size_t intervals) {
                  ++steps_done_;
                  steps_left_ = 4 * intervals;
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
    const std::vector<int> bins = open_bins(scope);
    if (bins.empty()) break;
    Attempt& attempt = attempt_at(prices);
    if (std::count(tried.begin(), tried.end(), &attempt) > 0) break;
    tried.push_back(&attempt);
    pass(attempt, scope, true);
    double value = std::numeric_limits<double>::max();
    for (const int bin : bins) value = std::min(value, dual_value(attempt, bin));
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
    // At depth two, listing a split's trees costs little more than pricing it again.
    const double enough =
        std::max(0.3 * row_cost, depth_ == 2 && limits_->n_dimensions() == 1
                                     ? 0.01 * least
                                     : std::min(0.1 * (ceiling - least), 0.002 * least));
    if (model.value(target) - std::max(value, least - 0.5) <= enough) break;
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
  constexpr Cost kLeastRows = 6;  // of slack, below which listing is cheaper than pricing
  for (int misses = 0; misses < kPatience;) {
    std::vector<int> bins = open_bins(scope);
    std::erase_if(bins, [&](int bin) { return priced[bin]; });
    if (bins.size() < 4) return;
    const int bin = least_bin(bins);
    const Cost before = bound(bin);
    const Cost slack = limit(bin, scope) - before;
    if (slack < kLeastRows * dataset_.row_cost()) return;
    priced[bin] = true;
    const Prices start = best_attempt(bin, false)->pricing->prices();
    Attempt* attempt = tighten({scope.target, bin}, start);
    if (attempt && bound(bin) - before > slack / 4) {
      pass(*attempt, scope, false);
    } else {
      ++misses;
    }
  }
}

void Proof::enumerate(Scope scope) {
  std::vector<int> bins = open_bins(scope);
  // At depth two the counts follow the split, so it moves in order. Deeper, the best goes first.
  if (depth_ > 2) {
    std::stable_sort(bins.begin(), bins.end(), [&](int a, int b) { return bound(a) < bound(b); });
  }
  start_pace(bins.size());
  std::atomic<std::size_t> next = 0;
  run_on_team(runtime_, [&](Worker& worker) {
    Opened root(dataset_.root(), depth_);
    for (std::size_t index; (index = next++) < bins.size(); ++steps_done_, --steps_left_) {
      const int bin = bins[index];
      const Cost most = limit(bin, scope);
      if (bound(bin) > most) continue;
      const Attempt& attempt = *best_attempt(bin, false);
      Enumerator enumerator(*attempt.pricing, *limits_, *attempt.fronts, worker);
      const std::optional<Cost> best =
          enumerator.best_objective(root, bin, floors(attempt, bin), most);
      if (best && *best <= incumbent_->limit(depth_, bin)) {
        incumbent_->submit(measure(
            dataset_, enumerator.first_tree(root, bin, floors(attempt, bin), *best).value()));
      }
      bounds_[bin] = best.value_or(most + 1);
    }
  });
}

void Proof::solve_stump() {
  const Attempt& free = attempt_at(Prices(limits_->n_constraints(), 0));
  Worker worker(runtime_);
  Enumerator enumerator(*free.pricing, *limits_, *free.fronts, worker);
  const Cost most = std::min(incumbent_->objective(), incumbent_->max_objective());
  if (const std::optional<Subtree> stump = enumerator.best_stump(dataset_.root(), most)) {
    incumbent_->offer(std::make_shared<const Candidate>(measure(dataset_, *stump)), true);
  }
  raise_floor(incumbent_->objective());
}

// Listing costs far more with each row of slack, so the target rises from the bound in steps.
void Proof::solve() {
  if (open_bins({}).empty()) return;
  if (depth_ == 1) return solve_stump();
  if (const Attempt* best = tighten({}, prices_)) prices_ = best->pricing->prices();

  std::vector<char> priced(bounds_.size(), depth_ == 2 || limits_->n_dimensions() == 0);
  // At depth two, one split's best tree is cheap to find, and often leaves one round enough.
  const bool one_round = depth_ == 2 && limits_->n_dimensions() == 1;
  if (const std::vector<int> bins = open_bins({}); one_round && bins.size() > 8) {
    enumerate({kNoCost, least_bin(bins)});
  }
  Cost step = one_round ? dataset_.total_cost() / 64 : 0;
  double last_seconds = 0;
  for (Cost least; (least = least_bound({})) < kNoCost;) {
    const double start = runtime_.control.seconds();
    const Cost gap = std::min(incumbent_->objective() - least, dataset_.total_cost() / 64);
    if (step == 0)
      step = std::max(dataset_.row_cost(),
                      gap / (depth_ <= 3 && limits_->n_dimensions() <= 1 ? 4 : 32));
    const Scope scope{least + step - 1};
    pass(attempt_at(prices_), scope, false);
    price_single_splits(scope, priced);
    enumerate(scope);
    const double seconds = runtime_.control.seconds() - start;
    if (seconds < 2 * last_seconds + 1e-3)
      step = std::min(2 * step, incumbent_->max_objective() + 1);
    last_seconds = seconds;
  }
}

// A shallower tree of the same objective comes first in the canonical order.
void Proof::break_ties() {
  for (int depth = depth_; depth > 1;) {
    const int used = incumbent_->best()->tree.depth();
    if (used > depth || used == 0) return;
    depth = std::min(depth - 1, used);
    Proof shallower(*this, depth);
    shallower.raise_floor(incumbent_->objective());
    for (const auto& attempt : attempts_) {
      const Pricing& pricing = *attempt->pricing;
      if (!attempt->whole) continue;
      shallower.raise_floor(
          ceil_div(*attempt->whole + pricing.total_shift() - attempt->allowance, pricing.scale()));
    }
    shallower.solve();
  }
}

void Proof::write_canonical_tree() {
  const CandidatePtr best = incumbent_->best();
  const int depth = best->tree.depth();
  const int bin = incumbent_->root_bin(best->tree);
  if (depth == 0 || !covers(bin)) return;
  if (depth == 1) return solve_stump();

  Worker worker(runtime_);
  Opened root(dataset_.root(), depth);
  Attempt* attempt = best_attempt(bin, false);
  if (!attempt) attempt = &attempt_at(prices_);
  if (depth == 2 && !limits_->restrict_trees()) {  // the two stumps do not depend on each other
    std::vector<std::int32_t> points = dataset_.root().points();
    const Subtree tree =
        close_tree(*attempt->pricing, Subtree::over_stumps(best->tree.split), points);
    incumbent_->offer(std::make_shared<const Candidate>(measure(dataset_, tree, points)), true);
    return;
  }
  const auto write = [&](const Limits& limits, FrontCache& fronts) {
    const std::optional<Subtree> tree =
        Enumerator(*attempt->pricing, limits, fronts, worker)
            .first_tree(root, bin, floors(*attempt, bin), best->objective);
    const auto candidate = std::make_shared<const Candidate>(measure(dataset_, tree.value()));
    incumbent_->offer(candidate, true);
    return incumbent_->is_feasible(*candidate);
  };
  // Where the limits do not bind, the first of all trees is far quicker to find, and often
  // feasible.
  if (limits_->restrict_trees() && attempt->pricing->is_free() &&
      dual_value(*attempt, bin) >= static_cast<double>(best->objective)) {
    FrontCache fronts(runtime_.control, kCachedFronts);
    if (write(Limits(dataset_, {}, 1), fronts)) return;
  }
  write(*limits_, *attempt->fronts);
}

void Proof::run(const Limits& limits, Incumbent& incumbent, const Prices& start_prices,
                std::function<void(const Subtree&)> on_cheapest) {
  on_cheapest_ = std::move(on_cheapest);
  limits_ = &limits;
  incumbent_ = &incumbent;
  prices_ = start_prices;
  for (const auto& attempt : attempts_) {
    attempt->allowance = attempt->pricing->allowance(limits);
    attempt->fronts = std::make_unique<FrontCache>(runtime_.control, kCachedFronts);
  }
  solve();
  if (!incumbent.best()) return;
  break_ties();
  write_canonical_tree();
}

}  // namespace paritree
