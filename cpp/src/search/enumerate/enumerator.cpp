#include "search/enumerate/enumerator.hpp"

#include <algorithm>
#include <stdexcept>

#include "search/dp/recursion.hpp"

namespace paritree {

Enumerator::Enumerator(const RelaxedProblem& relaxed, const ConstraintBasis& basis,
                       const TreeSpace& space, ParetoCache& cache, std::vector<Multipliers> guides,
                       Worker& worker)
    : relaxed_(relaxed),
      dataset_(relaxed.dataset()),
      basis_(basis),
      space_(space),
      cache_(cache),
      worker_(worker),
      allowance_(relaxed.allowance(basis)),
      stumps_(relaxed, basis, space),
      nothing_(stumps_.nothing()),
      split_(stumps_.split()),
      matcher_(basis, dataset_, split_, std::move(guides), worker) {}

// A feasible tree within the limit has a relaxed cost within this budget.
void Enumerator::aim_at(Cost limit) {
  limit_ = limit;
  total_budget_ = relaxed_.scaled(limit) + allowance_;
}

std::vector<Cost> Enumerator::count(const NodeData& node) const {
  std::vector<Cost> counts(dataset_.n_cells(), 0);
  for (const std::int32_t row : node.rows()) {
    for (const auto& [cell, weight] : dataset_.weights_of(row)) counts[cell] += weight;
  }
  return counts;
}

// Visits `(bin, floors)` for each split within the budget, in order, until a visit returns true.
template <class Visit>
void Enumerator::for_each_split(OpenNode& open, RelaxedCost budget, Visit visit) {
  const NodeData& node = open.node;
  const RelaxedCost shift = node.sum(relaxed_.costs.shifts());
  if (node.n_columns() == 0 || budget < shift + relaxed_cost(split_)) return;
  const SplitBounds bounds =
      settle_splits(node, open.depth, budget - shift + kRelaxedUnit, relaxed_.costs, worker_);
  const std::vector<RelaxedCost> left_shifts = node.left_sums(relaxed_.costs.shifts());
  const std::vector<char> allowed = dataset_.allowed_splits(node, space_);
  for (int bin = 0; bin < node.n_bins(); ++bin) {
    if (!bounds.settled[bin] || bounds.floor(bin) + shift + relaxed_cost(split_) > budget) continue;
    if (!allowed[bin]) continue;
    const Floors floors{bounds.sides[kLeft][bin] + left_shifts[bin],
                        bounds.sides[kRight][bin] + shift - left_shifts[bin]};
    if (visit(bin, floors)) return;
  }
}

bool Enumerator::is_ordered(const OpenNode& open, int bin) const {
  return !space_.is_free() && dataset_.direction(open.node.split_at(bin)) != 0;
}

Histogram& Enumerator::side_of(OpenNode& open, int bin, Side side) {
  if (!open.histogram) open.histogram.emplace(open.node, dataset_, worker_);
  open.histogram->take(bin, side);
  return *open.histogram;
}

// Calls `use` with the pairs of subtrees of a split, unless none is within the budget.
template <class Use>
void Enumerator::with_pairing(OpenNode& open, int bin, Floors floors, RelaxedCost budget, Use use) {
  if (open.depth >
      2) {  // Pareto sets are far smaller than lists, and have the same cheapest values
    const auto sets = child_sets(open, bin, floors, budget);
    if (!sets) return;
    floors = {(*sets)[kLeft]->cheapest(), (*sets)[kRight]->cheapest()};
  }
  budget -= relaxed_cost(split_);
  if (floors[kLeft] + floors[kRight] > budget) return;
  const TreeList lefts = child_list(open, bin, kLeft, budget - floors[kRight]);
  if (lefts.size() == 0) return;
  const TreeList rights = child_list(open, bin, kRight, budget - lefts.cheapest());
  const Split split = open.node.split_at(bin);
  const bool is_numeric = !open.node.columns()[open.node.column_of(bin)].categorical;
  Pairing pairing(dataset_, {split, is_numeric ? open.node.split_at(bin + 1).code - 1 : split.code},
                  lefts, rights, worker_);
  use(pairing);
}

// Where only two categories are present, testing the second divides the rows alike but sends the
// absent ones the other way.
void Enumerator::add_to_list(TreeList& list, const NodeData& node, int bin, int next_bin,
                             const Cost* value, ListedTree left, ListedTree right) const {
  const Column& column = node.columns()[node.column_of(bin)];
  const Split split = node.split_at(bin);
  list.add(value, {split, column.categorical ? split.code : node.split_at(next_bin).code - 1}, left,
           right);
  if (column.categorical && column.n_bins == 2 &&
      dataset_.root().columns()[split.feature].n_bins > 2) {
    list.add(value, {node.split_at(bin + 1), node.split_at(bin + 1).code}, right, left);
  }
}

TreeList Enumerator::list(const NodeData& node, int depth, RelaxedCost budget) {
  TreeList list(nothing_.size(), worker_);
  stumps_.for_each_leaf(count(node).data(), [&](int decision, const auto& value) {
    if (relaxed_cost(value) <= budget) list.add(value.data(), ListedNode::leaf(decision));
  });
  OpenNode open(node, depth);
  for_each_split(open, budget, [&](int bin, Floors floors) {
    with_pairing(open, bin, floors, budget, [&](Pairing& pairing) {
      pairing.for_each(
          split_.data(), [&] { return budget; },
          [&](const Cost* value, ListedTree left, ListedTree right) {
            const bool is_idle =
                left[0].is_leaf() && right[0].is_leaf() && left[0].last == right[0].last;
            if (!is_idle) add_to_list(list, node, bin, bin + 1, value, left, right);
          });
    });
    return false;
  });
  return list;
}

TreeList Enumerator::child_list(OpenNode& open, int bin, Side side, RelaxedCost budget) {
  if (open.depth > 2) return list(open.node.child(bin, side, worker_), open.depth - 1, budget);
  TreeList list(nothing_.size(), worker_);
  Histogram& histogram = side_of(open, bin, side);
  stumps_.for_each_leaf(histogram.total(), [&](int decision, const auto& value) {
    if (relaxed_cost(value) <= budget) list.add(value.data(), ListedNode::leaf(decision));
  });
  stumps_.for_each_stump(
      histogram, [&] { return budget; },
      [&](int own, int left, int right, const auto& value) {
        const ListedNode leaves[] = {ListedNode::leaf(left), ListedNode::leaf(right)};
        const bool is_numeric = !open.node.columns()[open.node.column_of(own)].categorical;
        add_to_list(list, open.node, own, is_numeric ? histogram.next_bin(own) : own, value.data(),
                    {leaves, 1}, {leaves + 1, 1});
      });
  return list;
}

// If the budget cannot pay for any row's second-best decision, all subtrees within it decide
// alike, and only the one with the fewest splits matters. Null if that is not so.
ParetoPtr Enumerator::only_cheapest_decisions(const NodeData& node, int depth, RelaxedCost budget) {
  const RelaxedCost shift = node.sum(relaxed_.costs.shifts());
  const auto is_forced = [&](int row) { return relaxed_.costs.regret(row) > budget - shift; };
  if (!space_.is_free() || (dataset_.split_cell() >= 0 && basis_.n_dimensions() > 0))
    return nullptr;
  if (basis_.n_dimensions() > 0 &&
      !std::all_of(node.rows().begin(), node.rows().end(), is_forced)) {
    return nullptr;
  }
  const RelaxedCost cost =
      optimal_subtree(node, depth, budget - shift + kRelaxedUnit, relaxed_.costs, worker_).cost;
  if (cost + shift > budget) return single({});
  std::vector<Cost> value = nothing_;
  value[kRelaxed] = (cost + shift).units();
  value[kObjective] = cost.units() / relaxed_.scale();
  for (const std::int32_t row : node.rows()) {
    const int decision = relaxed_.costs.best_leaf(relaxed_.costs.weights(row)).tree.decision;
    for (const auto& [cell, weight] : dataset_.weights_of(row)) {
      value[kObjective] += weight * dataset_.error_cost(cell, decision);
      if (dataset_.selects(decision)) basis_.select(cell, weight, value.data() + kActivity);
    }
  }
  return single(std::move(value));
}

// A set within whose budget the optimum's subtree lies must have a value that can take its place.
ParetoPtr Enumerator::watched(ParetoPtr set, const NodeData& node, int depth, RelaxedCost budget) {
  const Candidate* known = worker_.watch() ? worker_.watch()->subtree_of(node, depth) : nullptr;
  if (!known || relaxed_.relaxed_cost(known->objective, known->selected) > budget) return set;
  std::vector<Cost> rest = worker_.watch()->whole().selected;
  std::transform(rest.begin(), rest.end(), known->selected.begin(), rest.begin(), std::minus());
  std::vector<Cost> beside = nothing_;
  std::ranges::copy(basis_.activity(rest), beside.begin() + kActivity);
  Watch::check(
      matcher_.has_sum({set, single(nothing_)}, beside.data(), kNoRelaxedCost, known->objective),
      "a Pareto set");
  return set;
}

ParetoPtr Enumerator::pareto_set(const NodeData& node, int depth, RelaxedCost budget) {
  if (ParetoPtr only = only_cheapest_decisions(node, depth, budget))
    return watched(only, node, depth, budget);
  ParetoBuilder builder(basis_, budget, worker_);
  stumps_.for_each_leaf(count(node).data(),
                        [&](int, const auto& value) { builder.add(value.data()); });
  OpenNode open(node, depth);
  for_each_split(open, builder.budget(), [&](int bin, Floors floors) {
    if (is_ordered(open, bin)) {
      with_pairing(open, bin, floors, builder.budget(), [&](Pairing& pairing) {
        pairing.for_each(
            split_.data(), [&] { return builder.budget(); },
            [&](const Cost* value, ListedTree, ListedTree) { builder.add(value); });
      });
    } else if (const auto sets = child_sets(open, bin, floors, builder.budget())) {
      builder.add_sums((*sets)[kLeft], (*sets)[kRight], split_.data());
    }
    return false;
  });
  return watched(builder.finish(), node, depth, budget);
}

ParetoPtr Enumerator::child_pareto_set(OpenNode& open, int bin, Side side, RelaxedCost budget) {
  if (open.depth == 2) return stumps_.pareto_set(side_of(open, bin, side), budget, worker_);
  const Path path = open.node.path_to(bin, side);
  const std::optional<KnownSet> known = cache_.find(path, open.depth - 1);
  if (known && known->budget >= budget) return known->pareto_set;
  ParetoPtr found = pareto_set(open.node.child(bin, side, worker_), open.depth - 1, budget);
  // A path of one test is met again only when the root's tree is written out.
  if (path.tests().size() == 1 || found->n_held() <= tuning::kLargestCachedParetoSet) {
    if (worker_.control().try_reserve(0) &&
        found->n_held() <= 64 * tuning::kLargestCachedParetoSet) {
      cache_.store(path, open.depth - 1, {budget, found});
    }
  }
  return found;
}

// Each side may spend what the other's cheapest subtree leaves.
std::optional<std::array<ParetoPtr, 2>> Enumerator::child_sets(OpenNode& open, int bin,
                                                               Floors floors, RelaxedCost budget) {
  budget -= relaxed_cost(split_);
  if (floors[kLeft] + floors[kRight] > budget) return std::nullopt;
  ParetoPtr left = child_pareto_set(open, bin, kLeft, budget - floors[kRight]);
  if (left->cheapest() + floors[kRight] > budget) return std::nullopt;
  ParetoPtr right = child_pareto_set(open, bin, kRight, budget - left->cheapest());
  if (left->cheapest() + right->cheapest() > budget) return std::nullopt;
  return std::array{std::move(left), std::move(right)};
}

std::optional<Cost> Enumerator::best_objective(OpenNode& root, int bin, Floors floors, Cost limit) {
  aim_at(limit);
  const auto sets = child_sets(root, bin, floors, total_budget_);
  if (!sets) return std::nullopt;
  std::optional<Cost> best =
      matcher_.best_sum({(*sets)[kLeft], (*sets)[kRight]}, split_.data(), total_budget_, limit);
  // That took each side on its own, so under an order between them it is only a bound.
  if (!best || !is_ordered(root, bin)) return best;
  best.reset();
  with_pairing(root, bin, floors, total_budget_, [&](Pairing& pairing) {
    best = pairing.best_sum(matcher_, split_.data(), total_budget_, limit);
  });
  return best;
}

std::optional<Subtree> Enumerator::best_stump(const NodeData& root, Cost limit) {
  std::optional<Subtree> best;
  Histogram histogram(root, dataset_, worker_);
  aim_at(limit);
  stumps_.for_each_stump(
      histogram, [&] { return total_budget_; },
      [&](int bin, int left, int right, const std::vector<Cost>& value) {
        worker_.tick(basis_.n_constraints());
        if (value[kObjective] > limit_ || !basis_.allow(value.data() + kActivity)) return;
        best = Subtree::branch(root.split_at(bin), Subtree::leaf(left), Subtree::leaf(right));
        aim_at(value[kObjective] - 1);
      });
  return best;
}

ParetoPtr Enumerator::single(std::vector<Cost> value) const {
  return std::make_shared<const ParetoSet>(worker_.control(), nothing_.size(), std::move(value));
}

ParetoPtr Enumerator::under_split(const ParetoPtr& a, const ParetoPtr& b, RelaxedCost budget) {
  ParetoBuilder builder(basis_, budget, worker_);
  builder.add_sums(a, b, split_.data());
  return builder.finish();
}

bool Enumerator::completes(const ParetoPtr& a, const ParetoPtr& b, const Cost* extra) {
  return matcher_.has_sum({a, b}, extra, total_budget_, limit_);
}

// `rest` holds the values that the other parts of the tree can still take.
std::optional<Enumerator::Chosen> Enumerator::choose_below(OpenNode& open, int bin, Floors floors,
                                                           const ParetoPtr& rest) {
  const auto sets = child_sets(open, bin, floors, total_budget_ - rest->cheapest());
  if (!sets) return std::nullopt;
  const auto& [lefts, rights] = *sets;
  const ParetoPtr beside_left = under_split(rights, rest, total_budget_ - lefts->cheapest());
  if (!completes(lefts, beside_left, nothing_.data())) return std::nullopt;

  if (is_ordered(open, bin)) {
    std::optional<Chosen> chosen;
    with_pairing(open, bin, floors, total_budget_ - rest->cheapest(), [&](Pairing& pairing) {
      chosen = pairing.first(matcher_, split_.data(), rest, total_budget_, limit_);
    });
    return chosen;
  }
  Chosen left = choose(open.node.child(bin, kLeft, worker_), open.depth - 1, beside_left);
  const ParetoPtr beside_right =
      under_split(single(left.value), rest, total_budget_ - rights->cheapest());
  Chosen right = choose(open.node.child(bin, kRight, worker_), open.depth - 1, beside_right);
  for (std::size_t k = 0; k < split_.size(); ++k) left.value[k] += right.value[k] + split_[k];
  return Chosen{
      Subtree::branch(open.node.split_at(bin), std::move(left.tree), std::move(right.tree)),
      std::move(left.value)};
}

Enumerator::Chosen Enumerator::choose(const NodeData& node, int depth, const ParetoPtr& rest) {
  std::optional<Chosen> chosen;
  const RelaxedCost budget = total_budget_ - rest->cheapest();
  const ParetoPtr none = single(nothing_);
  const auto fits = [&](const std::vector<Cost>& value) {
    return !chosen && completes(none, rest, value.data());
  };
  stumps_.for_each_leaf(count(node).data(), [&](int decision, const std::vector<Cost>& value) {
    if (fits(value)) chosen = {Subtree::leaf(decision), value};
  });
  if (!chosen && depth >= 1) {
    Histogram histogram(node, dataset_, worker_);
    stumps_.for_each_stump(
        histogram, [&] { return budget; },
        [&](int bin, int left, int right, const std::vector<Cost>& value) {
          if (!fits(value)) return;
          chosen = {Subtree::branch(node.split_at(bin), Subtree::leaf(left), Subtree::leaf(right)),
                    value};
        });
  }
  for (int used = 2; used <= depth && !chosen; ++used) {
    OpenNode open(node, used);
    for_each_split(open, budget, [&](int bin, Floors floors) {
      chosen = choose_below(open, bin, floors, rest);
      return chosen.has_value();
    });
  }
  if (!chosen) throw std::logic_error("The search lost a subtree that it had found.");
  return std::move(*chosen);
}

std::optional<Subtree> Enumerator::first_tree(OpenNode& root, int bin, Floors floors,
                                              Cost objective) {
  aim_at(objective);
  const std::optional<Chosen> chosen = choose_below(root, bin, floors, single(nothing_));
  return chosen ? std::optional(chosen->tree) : std::nullopt;
}

}  // namespace paritree
