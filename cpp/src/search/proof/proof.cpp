#include "search/proof/proof.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace paritree {

Proof::Proof(const Dataset& dataset, Runtime& runtime)
    : dataset_(dataset),
      runtime_(runtime),
      depth_(dataset.space().max_depth),
      end_bin_(dataset.root().n_bins()),
      bounds_(dataset.root().n_bins()) {
  const NodeData& root = dataset.root();
  const std::vector<char> allowed = dataset.allowed_splits(root, dataset.space());
  for (int bin = 0; bin < root.n_bins(); ++bin) {
    const bool open = depth_ > 0 && allowed[bin];
    bounds_[bin] = open ? dataset.problem().split_cost() : kNoCost;
  }
}

void Proof::cover(std::optional<SplitRange> share) {
  const SplitRange range = share.value_or(SplitRange{0, dataset_.root().n_bins()});
  first_bin_ = range.first;
  end_bin_ = range.end;
  is_share_ = share.has_value();
}

std::vector<Cost> Proof::bounds() const {
  std::vector<Cost> all(bounds_.size());
  for (int bin = 0; bin < std::ssize(all); ++bin) all[bin] = bound(bin);
  return all;
}

void Proof::raise_bounds(int first_bin, std::span<const Cost> bounds) {
  for (const Cost bound : bounds) raise_bound(first_bin++, bound, "another search");
}

void Proof::raise_floor(Cost floor) {
  if (runtime_.watch) runtime_.watch->check_root(-1, depth_, floor, "the floor of all trees");
  floor_ = std::max(floor_.load(), floor);
}

void Proof::raise_bound(int bin, Cost bound, const char* step) {
  if (bound <= bounds_[bin]) return;
  if (runtime_.watch) runtime_.watch->check_root(bin, depth_, bound, step);
  bounds_[bin].store(bound, std::memory_order_release);
}

Cost Proof::lower_bound() const {
  Cost least = kNoCost;
  for (const std::atomic<Cost>& bound : bounds_) least = std::min(least, bound.load());
  return std::max<Cost>(least, floor_);
}

bool Proof::is_proved() const {
  const Cost objective = incumbent_->objective();
  if (floor_ >= objective) return true;
  // The split that stood in the way last time usually still does.
  const std::size_t first = witness_;
  for (std::size_t step = 0; step < bounds_.size(); ++step) {
    const std::size_t bin = first + step - (first + step < bounds_.size() ? 0 : bounds_.size());
    if (bounds_[bin] >= objective || !covers(static_cast<int>(bin))) continue;
    witness_ = bin;
    return false;
  }
  return true;
}

void Proof::take_turn() {
  if (is_proved()) return limit_tie_work();
  if (heuristics_) heuristics_->interlude(pace_.misses_deadline());
}

// At depth two with few splits for the rows, a pass costs the same whatever it skips, and
// listing a split's trees costs little more than bounding it.
bool Proof::has_cheap_splits() const {
  const NodeData& root = dataset_.root();
  return depth_ == 2 &&
         std::pow(root.n_bins(), 2) < 8.0 * static_cast<double>(root.n_entries()) + 1e6;
}

Cost Proof::limit(int bin, Scope scope) const {
  if (!covers(bin) || (scope.only >= 0 && bin != scope.only)) return -1;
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
  const RelaxedProblem& relaxed = *dual.relaxed;
  const RelaxedCost cost = std::max(dual.least, dual.bounds.floor(bin) + relaxed.split_cost()) +
                           relaxed.costs.total_shift();
  return static_cast<double>((cost - dual.allowance).units()) /
         static_cast<double>(relaxed.scale());
}

Floors Proof::floors(const DualPoint& dual, int bin) const {
  const RelaxedCost left_shift = dual.left_shifts[bin];
  return {dual.bounds.sides[kLeft][bin] + left_shift,
          dual.bounds.sides[kRight][bin] + dual.relaxed->costs.total_shift() - left_shift};
}

void Proof::enumerate(Scope scope) {
  std::vector<int> bins = open_bins(scope);
  // At depth two the counts follow the split, so it moves in order. Deeper, the best goes first.
  if (depth_ > 2) {
    std::stable_sort(bins.begin(), bins.end(), [&](int a, int b) { return bound(a) < bound(b); });
  }
  pace_.start(bins.size());
  std::atomic<std::size_t> next = 0;
  run_on_team(runtime_, [&](Worker& worker) {
    OpenNode root(dataset_.root(), depth_);
    for (std::size_t index; (index = next++) < bins.size(); pace_.step(bins.size() - index - 1)) {
      const int bin = bins[index];
      const Cost most = limit(bin, scope);
      if (bound(bin) > most) continue;
      const DualPoint& dual = *best_dual(bin);
      Enumerator enumerator(*dual.relaxed, *basis_, dataset_.space(), *dual.sets, guides(bin),
                            worker);
      const std::optional<Cost> best =
          enumerator.best_objective(root, bin, floors(dual, bin), most);
      if (best && *best <= incumbent_->limit(depth_, bin)) {
        incumbent_->submit(
            measure(dataset_, enumerator.first_tree(root, bin, floors(dual, bin), *best).value()));
      }
      raise_bound(bin, best.value_or(most + 1), "the enumeration");
    }
  });
}

// Listing costs far more with each sample of slack, so the target rises from the bound in steps.
void Proof::solve() {
  if (open_bins({}).empty()) return;
  if (depth_ == 1) return solve_stump();
  // Multipliers for one split cost little, and the best tree's are nearly right for all.
  if (const CandidatePtr best = incumbent_->best(); depth_ > 2 && basis_->n_dimensions() > 0 &&
                                                    best && best->tree.is_split() &&
                                                    covers(incumbent_->root_bin(best->tree))) {
    if (const DualPoint* own = tighten({kNoCost, incumbent_->root_bin(best->tree)}, multipliers_))
      multipliers_ = own->relaxed->multipliers();
  }
  if (const DualPoint* best = tighten({}, multipliers_))
    multipliers_ = best->relaxed->multipliers();

  std::vector<char> visited(bounds_.size(), has_cheap_splits() || basis_->n_dimensions() == 0);
  // The most promising split's best tree often leaves one round enough.
  const bool one_round = has_cheap_splits() && basis_->n_dimensions() == 1;
  if (const std::vector<int> bins = open_bins({});
      one_round && bins.size() > tuning::kSplitsWorthAProbe) {
    enumerate({kNoCost, least_bin(bins)});
  }
  Cost step = one_round ? dataset_.total_cost() / tuning::kWidestStepShare : 0;
  Cost settled_to = -1;
  double last_seconds = 0;
  for (Cost least; (least = least_bound({})) < kNoCost;) {
    runtime_.control.poll();
    const double start = runtime_.control.seconds();
    const Cost gap =
        std::min(incumbent_->objective() - least, dataset_.total_cost() / tuning::kWidestStepShare);
    if (step == 0)
      step = std::max(dataset_.sample_cost(),
                      gap / (depth_ == 3 && basis_->n_dimensions() <= 1 ? tuning::kStepsPerCheapGap
                                                                        : tuning::kStepsPerGap));
    const Scope scope{least + step - 1};
    // At depth three a pass costs much the same for any near target, so it serves the next too.
    if (scope.target > settled_to) {
      settled_to = scope.target + (depth_ == 3 ? 2 * step : 0);
      pass(dual_at(multipliers_), {settled_to}, false);
    }
    relax_single_splits(scope, visited);
    enumerate(scope);
    const double seconds = runtime_.control.seconds() - start;
    if (seconds < 2 * last_seconds + 1e-3)
      step = std::min(2 * step, incumbent_->max_objective() + 1);
    last_seconds = seconds;
  }
}

void Proof::adopt(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start) {
  basis_ = &basis;
  incumbent_ = &incumbent;
  multipliers_ = start;
  for (const auto& dual : duals_) dual->adopt(basis, runtime_.control);
}

Halt Proof::run(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start,
                PrimalHeuristics* heuristics) {
  adopt(basis, incumbent, start);
  heuristics_ = heuristics;
  runtime_.interlude = this;
  const Halt halt = run_until_halt([&] {
    if (solve_sparse()) return;
    solve();
    if (is_share_ || !incumbent.best()) return;
    limit_tie_work();
    break_ties();
    write_canonical_tree();
  });
  is_first_run_ = false;
  runtime_.interlude = nullptr;
  runtime_.work_limit = INT64_MAX;
  return halt;
}

}  // namespace paritree
