#include "search/proof/proof.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace paritree {
namespace {

// Where part `part` of `n_parts` begins. Bisection makes a chain cost about the root of its length.
int first_bin_of_part(const NodeData& root, int part, int n_parts) {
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

Proof::Proof(const Dataset& dataset, Runtime& runtime, int depth, int part, int n_parts)
    : dataset_(dataset),
      runtime_(runtime),
      depth_(depth),
      first_bin_(first_bin_of_part(dataset.root(), part, n_parts)),
      end_bin_(first_bin_of_part(dataset.root(), part + 1, n_parts)),
      bounds_(dataset.root().n_bins()) {
  const NodeData& root = dataset.root();
  const Cost least_samples = dataset.problem().rules().min_samples_leaf;
  const std::vector<Cost> left_samples =
      least_samples > 1 ? root.left_sums(dataset.samples()) : std::vector<Cost>();
  for (const Column& column : root.columns()) {
    for (int bin = column.first_bin; bin < column.end_bin(); ++bin) {
      const bool allowed =
          depth > 0 && covers(bin) && bin < column.first_bin + column.n_splits() &&
          (least_samples == 1 ||
           std::min(left_samples[bin], dataset.n_samples() - left_samples[bin]) >= least_samples);
      bounds_[bin] = allowed ? dataset.problem().split_cost() : kNoCost;
    }
  }
}

Cost Proof::lower_bound() const {
  Cost least = kNoCost;
  for (const std::atomic<Cost>& bound : bounds_) least = std::min(least, bound.load());
  return std::max<Cost>(least, floor_);
}

bool Proof::rules_out_below(Cost objective) const {
  if (floor_ >= objective) return true;
  // The split that stood in the way last time usually still does.
  const std::size_t first = witness_;
  for (std::size_t step = 0; step < bounds_.size(); ++step) {
    const std::size_t bin = first + step - (first + step < bounds_.size() ? 0 : bounds_.size());
    if (bounds_[bin] >= objective) continue;
    witness_ = bin;
    return false;
  }
  return true;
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

// At depth two with few splits for the rows, a pass costs the same whatever it skips, and
// listing a split's trees costs little more than relaxation it.
bool Proof::has_cheap_splits() const {
  const NodeData& root = dataset_.root();
  return depth_ == 2 &&
         std::pow(root.n_bins(), 2) < 8.0 * static_cast<double>(root.n_entries()) + 1e6;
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

double Proof::dual_value(const DualPoint& dual, int bin) const {
  const RelaxedProblem& relaxed_problem = *dual.relaxed_problem;
  const Cost relaxed =
      dual.bounds.floor(bin) + relaxed_problem.split_cost() + relaxed_problem.costs.total_shift();
  return static_cast<double>(relaxed - dual.allowance) /
         static_cast<double>(relaxed_problem.scale());
}

Floors Proof::floors(const DualPoint& dual, int bin) const {
  const Cost left_shift = dual.left_shifts[bin];
  return {dual.bounds.sides[kLeft][bin] + left_shift,
          dual.bounds.sides[kRight][bin] + dual.relaxed_problem->costs.total_shift() - left_shift};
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
    OpenNode root(dataset_.root(), depth_);
    for (std::size_t index; (index = next++) < bins.size(); ++steps_done_, --steps_left_) {
      const int bin = bins[index];
      const Cost most = limit(bin, scope);
      if (bound(bin) > most) continue;
      const DualPoint& dual = *best_dual(bin, false);
      Enumerator enumerator(*dual.relaxed_problem, *basis_, *dual.pareto_sets, worker);
      const std::optional<Cost> best =
          enumerator.best_objective(root, bin, floors(dual, bin), most);
      if (best && *best <= incumbent_->limit(depth_, bin)) {
        incumbent_->submit(
            measure(dataset_, enumerator.first_tree(root, bin, floors(dual, bin), *best).value()));
      }
      bounds_[bin] = best.value_or(most + 1);
    }
  });
}

// Listing costs far more with each sample of slack, so the target rises from the bound in steps.
void Proof::solve() {
  if (open_bins({}).empty()) return;
  if (depth_ == 1) return solve_stump();
  if (const DualPoint* best = tighten({}, multipliers_))
    multipliers_ = best->relaxed_problem->multipliers();

  std::vector<char> relaxed(bounds_.size(), has_cheap_splits() || basis_->n_dimensions() == 0);
  // The most promising split's best tree often leaves one round enough.
  const bool one_round = has_cheap_splits() && basis_->n_dimensions() == 1;
  if (const std::vector<int> bins = open_bins({}); one_round && bins.size() > 8) {
    enumerate({kNoCost, least_bin(bins)});
  }
  Cost step = one_round ? dataset_.total_cost() / 64 : 0;
  Cost settled_to = -1;
  double last_seconds = 0;
  for (Cost least; (least = least_bound({})) < kNoCost;) {
    runtime_.control.poll();
    const double start = runtime_.control.seconds();
    const Cost gap = std::min(incumbent_->objective() - least, dataset_.total_cost() / 64);
    if (step == 0)
      step = std::max(dataset_.sample_cost(),
                      gap / (depth_ == 3 && basis_->n_dimensions() <= 1 ? 4 : 32));
    const Scope scope{least + step - 1};
    // At depth three a pass costs much the same for any near target, so it serves the next too.
    if (scope.target > settled_to) {
      settled_to = scope.target + (depth_ == 3 ? 2 * step : 0);
      pass(dual_at(multipliers_), {settled_to}, false);
    }
    relax_single_splits(scope, relaxed);
    enumerate(scope);
    const double seconds = runtime_.control.seconds() - start;
    if (seconds < 2 * last_seconds + 1e-3)
      step = std::min(2 * step, incumbent_->max_objective() + 1);
    last_seconds = seconds;
  }
}

void Proof::run(const ConstraintBasis& basis, Incumbent& incumbent,
                const Multipliers& start_multipliers,
                std::function<void(const Subtree&)> on_cheapest) {
  on_cheapest_ = std::move(on_cheapest);
  basis_ = &basis;
  incumbent_ = &incumbent;
  multipliers_ = start_multipliers;
  for (const auto& dual : duals_) dual->adopt(basis, runtime_.control);
  solve();
  if (!incumbent.best()) return;
  break_ties();
  write_canonical_tree();
}

}  // namespace paritree
