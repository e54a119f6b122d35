#include "search/enumerator.hpp"

#include <algorithm>
#include <stdexcept>

#include "search/priced_solver.hpp"

namespace paritree {
namespace {

constexpr std::size_t kLargestCachedFront = 512;

}  // namespace

Enumerator::Enumerator(const Pricing& pricing, const Limits& limits, FrontCache& cache,
                       Worker& worker)
    : pricing_(pricing),
      dataset_(pricing.dataset()),
      limits_(limits),
      cache_(cache),
      worker_(worker),
      allowance_(pricing.allowance(limits)),
      stumps_(pricing, limits),
      nothing_(stumps_.nothing()),
      split_(stumps_.split()) {}

// A feasible tree within the limit has a priced cost within this budget.
void Enumerator::aim_at(Cost limit) {
  limit_ = limit;
  total_budget_ = pricing_.scale() * limit + allowance_;
}

std::vector<Cost> Enumerator::count(const View& view) const {
  std::vector<Cost> counts(dataset_.n_cells(), 0);
  for (const std::int32_t point : view.points()) {
    for (const auto& [cell, weight] : dataset_.weights_of(point)) counts[cell] += weight;
  }
  return counts;
}

// Visits `(bin, floors)` for each split within the budget, in order, until a visit returns true.
template <class Visit>
void Enumerator::for_each_split(Opened& node, Cost budget, Visit visit) {
  const View& view = node.view;
  const Cost shift = view.sum(pricing_.shifts());
  if (view.n_columns() == 0 || budget < shift + split_[kPriced]) return;
  const SplitBounds bounds = settle_splits(view, node.depth, budget - shift + 1, pricing_, worker_);
  const std::vector<Cost> left_shifts = view.left_sums(pricing_.shifts());
  const Cost least_rows = limits_.min_leaf_rows();
  const std::vector<Cost> left_rows =
      least_rows > 1 ? view.left_sums(dataset_.rows()) : std::vector<Cost>();
  const Cost rows = least_rows > 1 ? view.sum(dataset_.rows()) : 0;
  for (int bin = 0; bin < view.n_bins(); ++bin) {
    if (!bounds.settled[bin] || bounds.floor(bin) + shift + split_[kPriced] > budget) continue;
    if (least_rows > 1 && std::min(left_rows[bin], rows - left_rows[bin]) < least_rows) continue;
    const Floors floors{bounds.sides[kLeft][bin] + left_shifts[bin],
                        bounds.sides[kRight][bin] + shift - left_shifts[bin]};
    if (visit(bin, floors)) return;
  }
}

// If the budget cannot pay for any point's second-best decision, all subtrees within it decide
// alike, and only the one with the fewest splits matters. Null if that is not so.
FrontPtr Enumerator::only_cheapest_decisions(const View& view, int depth, Cost budget) {
  const Cost shift = view.sum(pricing_.shifts());
  const auto is_forced = [&](int point) { return pricing_.regret(point) > budget - shift; };
  if (limits_.min_leaf_rows() > 1) return nullptr;
  if (limits_.n_dimensions() > 0 &&
      !std::all_of(view.points().begin(), view.points().end(), is_forced)) {
    return nullptr;
  }
  const Cost cost = solve_priced(view, depth, budget - shift + 1, pricing_, worker_).cost;
  if (cost + shift > budget) return single({});
  std::vector<Cost> value = nothing_;
  value[kPriced] = cost + shift;
  value[kObjective] = cost / pricing_.scale();
  for (const std::int32_t point : view.points()) {
    const int decision = pricing_.best_leaf(pricing_.weights(point)).tree.decision;
    for (const auto& [cell, weight] : dataset_.weights_of(point)) {
      value[kObjective] += weight * dataset_.error_cost(cell, decision);
      if (dataset_.selects(decision)) limits_.select(cell, weight, value.data() + kUsage);
    }
  }
  return single(std::move(value));
}

FrontPtr Enumerator::front(const View& view, int depth, Cost budget) {
  if (FrontPtr only = only_cheapest_decisions(view, depth, budget)) return only;
  FrontBuilder builder(limits_, budget, worker_);
  stumps_.for_each_leaf(count(view).data(),
                        [&](int, const auto& value) { builder.add(value.data()); });
  Opened node(view, depth);
  for_each_split(node, builder.budget(), [&](int bin, Floors floors) {
    if (const auto fronts = child_fronts(node, bin, floors, builder.budget())) {
      builder.add_sums(*(*fronts)[kLeft], *(*fronts)[kRight], split_.data());
    }
    return false;
  });
  return builder.finish();
}

FrontPtr Enumerator::child_front(Opened& node, int bin, Side side, Cost budget) {
  if (node.depth == 2) {
    if (!node.tally) node.tally.emplace(node.view, dataset_, worker_);
    node.tally->take(bin, side);
    return stumps_.front(*node.tally, budget, worker_);
  }
  const Path path = node.view.path_to(bin, side);
  const std::optional<KnownFront> known = cache_.find(path, node.depth - 1);
  if (known && known->budget >= budget) return known->front;
  FrontPtr found = front(node.view.child(bin, side, worker_), node.depth - 1, budget);
  // A path of one test is met again only when the root's tree is written out.
  if (path.tests().size() == 1 || found->size() <= kLargestCachedFront) {
    if (worker_.control().try_reserve(0) && found->size() <= 64 * kLargestCachedFront) {
      cache_.store(path, node.depth - 1, {budget, found});
    }
  }
  return found;
}

// Each side may spend what the other's cheapest subtree leaves.
std::optional<std::array<FrontPtr, 2>> Enumerator::child_fronts(Opened& node, int bin,
                                                                Floors floors, Cost budget) {
  budget -= split_[kPriced];
  if (floors[kLeft] + floors[kRight] > budget) return std::nullopt;
  FrontPtr left = child_front(node, bin, kLeft, budget - floors[kRight]);
  if (left->cheapest() + floors[kRight] > budget) return std::nullopt;
  FrontPtr right = child_front(node, bin, kRight, budget - left->cheapest());
  if (left->cheapest() + right->cheapest() > budget) return std::nullopt;
  return std::array{std::move(left), std::move(right)};
}

std::optional<Cost> Enumerator::best_objective(Opened& root, int bin, Floors floors, Cost limit) {
  aim_at(limit);
  const auto fronts = child_fronts(root, bin, floors, total_budget_);
  if (!fronts) return std::nullopt;
  return best_feasible_sum(*(*fronts)[kLeft], *(*fronts)[kRight], split_.data(), limits_,
                           total_budget_, limit, worker_);
}

std::optional<Subtree> Enumerator::best_stump(const View& root, Cost limit) {
  std::optional<Subtree> best;
  Tally tally(root, dataset_, worker_);
  aim_at(limit);
  stumps_.for_each_stump(
      tally, [&] { return total_budget_; },
      [&](int bin, int left, int right, const std::vector<Cost>& value) {
        worker_.tick(limits_.n_constraints());
        if (value[kObjective] > limit_ || !limits_.allow(value.data() + kUsage)) return;
        best = Subtree::branch(root.split_at(bin), Subtree::leaf(left), Subtree::leaf(right));
        aim_at(value[kObjective] - 1);
      });
  return best;
}

FrontPtr Enumerator::single(std::vector<Cost> value) const {
  return std::make_shared<const Front>(worker_.control(), static_cast<int>(nothing_.size()),
                                       std::move(value));
}

FrontPtr Enumerator::sums(const Front& a, const Front& b, const Cost* extra, Cost budget) {
  FrontBuilder builder(limits_, budget, worker_);
  builder.add_sums(a, b, extra);
  return builder.finish();
}

bool Enumerator::completes(const Front& a, const Front& b, const Cost* extra) {
  return best_feasible_sum(a, b, extra, limits_, total_budget_, limit_, worker_).has_value();
}

// `rest` holds the values that the other parts of the tree can still take.
std::optional<Enumerator::Chosen> Enumerator::choose_below(Opened& node, int bin, Floors floors,
                                                           const Front& rest) {
  const auto fronts = child_fronts(node, bin, floors, total_budget_ - rest.cheapest());
  if (!fronts) return std::nullopt;
  const auto& [lefts, rights] = *fronts;
  const FrontPtr beside_left =
      sums(*rights, rest, split_.data(), total_budget_ - lefts->cheapest());
  if (!completes(*lefts, *beside_left, nothing_.data())) return std::nullopt;

  Chosen left = choose(node.view.child(bin, kLeft, worker_), node.depth - 1, *beside_left);
  const FrontPtr beside_right =
      sums(*single(left.value), rest, split_.data(), total_budget_ - rights->cheapest());
  Chosen right = choose(node.view.child(bin, kRight, worker_), node.depth - 1, *beside_right);
  for (std::size_t k = 0; k < split_.size(); ++k) left.value[k] += right.value[k] + split_[k];
  return Chosen{
      Subtree::branch(node.view.split_at(bin), std::move(left.tree), std::move(right.tree)),
      std::move(left.value)};
}

Enumerator::Chosen Enumerator::choose(const View& view, int depth, const Front& rest) {
  std::optional<Chosen> chosen;
  const Cost budget = total_budget_ - rest.cheapest();
  const FrontPtr none = single(nothing_);
  const auto fits = [&](const std::vector<Cost>& value) {
    return !chosen && completes(*none, rest, value.data());
  };
  stumps_.for_each_leaf(count(view).data(), [&](int decision, const std::vector<Cost>& value) {
    if (fits(value)) chosen = {Subtree::leaf(decision), value};
  });
  if (!chosen && depth >= 1) {
    Tally tally(view, dataset_, worker_);
    stumps_.for_each_stump(
        tally, [&] { return budget; },
        [&](int bin, int left, int right, const std::vector<Cost>& value) {
          if (!fits(value)) return;
          chosen = {Subtree::branch(view.split_at(bin), Subtree::leaf(left), Subtree::leaf(right)),
                    value};
        });
  }
  for (int used = 2; used <= depth && !chosen; ++used) {
    Opened node(view, used);
    for_each_split(node, budget, [&](int bin, Floors floors) {
      chosen = choose_below(node, bin, floors, rest);
      return chosen.has_value();
    });
  }
  if (!chosen) throw std::logic_error("The search lost a subtree that it had found.");
  return std::move(*chosen);
}

std::optional<Subtree> Enumerator::first_tree(Opened& root, int bin, Floors floors,
                                              Cost objective) {
  aim_at(objective);
  const std::optional<Chosen> chosen = choose_below(root, bin, floors, *single(nothing_));
  return chosen ? std::optional(chosen->tree) : std::nullopt;
}

}  // namespace paritree
