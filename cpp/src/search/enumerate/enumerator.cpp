#include "search/enumerate/enumerator.hpp"

#include <algorithm>

#include "search/dp/recursion.hpp"

namespace paritree {
namespace {

// With the thresholds up to that of `next`, which divide the node's rows alike.
ListedNode listed(const NodeData& node, int bin, int next) {
  const Split split = node.split_at(bin);
  const bool categorical = node.columns()[node.column_of(bin)].categorical;
  return {split, categorical ? split.code : node.split_at(next).code - 1};
}

// Where only two categories are present, testing the second divides the rows alike but sends the
// absent ones the other way.
bool has_mirror(const Dataset& dataset, const NodeData& node, int bin) {
  const Column& column = node.columns()[node.column_of(bin)];
  return column.categorical && column.n_bins == 2 &&
         dataset.root().columns()[column.feature].n_bins > 2;
}

// By bin, the shifted cost from which none of the demand's outlines wants a split.
std::vector<RelaxedCost> caps_for(const NodeData& node, const Demand& demand, RelaxedCost shift) {
  if (!demand.outlines) return {};
  std::vector<RelaxedCost> caps(node.n_bins(), 0);
  for (const Column& column : node.columns()) {
    if (!column.categorical && demand.outlines->starting_like({{column.feature, 0}}).empty())
      continue;
    for (int bin = column.first_bin; bin < column.end_bin() - !column.categorical; ++bin) {
      const Fork fork(demand, listed(node, bin, bin + 1), {shift, 0}, 0);
      RelaxedCost& cap =
          caps[std::min(bin, column.first_bin + column.n_splits() - 1)];  // or its mirror
      cap = std::max(cap, fork.budget - shift + kRelaxedUnit);
    }
  }
  return caps;
}

}  // namespace

Enumerator::Enumerator(const RelaxedProblem& relaxed, const ConstraintBasis& basis,
                       ParetoCache& cache, std::vector<Multipliers> guides, Worker& worker)
    : relaxed_(relaxed),
      dataset_(relaxed.dataset()),
      basis_(basis),
      space_(dataset_.space()),
      cache_(cache),
      worker_(worker),
      allowance_(relaxed.allowance(basis)),
      stumps_(relaxed, basis),
      nothing_(stumps_.nothing()),
      split_(stumps_.split()),
      matcher_(basis, dataset_, split_, std::move(guides), worker) {}

// A feasible tree within the limit has a relaxed cost within this budget.
void Enumerator::aim_at(Cost limit) {
  limit_ = limit;
  total_budget_ = relaxed_.scaled(limit) + allowance_;
}

// What the limit leaves over the least loss must pay for all of a tree's splits.
Demand Enumerator::demand_on(const Rooted& trees) const {
  Cost splits = std::min<Cost>(space_.max_leaves - 1, kAnyDepth);
  if (trees.least_loss > 0)
    splits = std::clamp<Cost>((limit_ - trees.least_loss) / split_[kObjective], 1, splits);
  return {&dataset_, std::min<int>(trees.depth, splits), static_cast<int>(splits), total_budget_,
          keeps_column_budgets(dataset_)};
}

bool Enumerator::refine(Rooted& trees, Cost limit) {
  if (!has_sieve(dataset_, trees.depth)) return false;
  aim_at(limit);
  Demand demand = demand_on(trees);
  demand.budget -= relaxed_.costs.total_shift();
  if (!trees.sieve.can_refine(trees.mass, demand.budget)) return false;
  const NodeData& root = dataset_.root();
  const Split first = root.split_at(trees.first), last = root.split_at(trees.last);
  if (trees.first < trees.last && (root.columns()[first.feature].categorical ||
                                   dataset_.direction(first) != dataset_.direction(last)))
    return false;
  const Fork fork(demand, {first, last.code}, trees.floors, relaxed_cost(split_));
  trees.sieve = sift(fork, trees.sieve, trees.mass, relaxed_.costs, worker_);
  return true;
}

// The sieve must be for this limit or a higher one.
Fork Enumerator::fork_at(const Demand& demand, Rooted& trees) {
  while (refine(trees, limit_)) continue;
  const Floors shifts{trees.left_shift, relaxed_.costs.total_shift() - trees.left_shift};
  const Split split = dataset_.root().split_at(trees.first);
  Fork fork(demand, {split, split.code},
            {trees.floors[kLeft] + shifts[kLeft], trees.floors[kRight] + shifts[kRight]},
            relaxed_cost(split_));
  fork.outlines = trees.sieve.sides;
  fork.wholes = {fork.budget - shifts[kRight], fork.budget - shifts[kLeft]};
  if (trees.sieve.least + relaxed_.costs.total_shift() > total_budget_)
    fork.floors[kLeft] = kNoRelaxedCost;
  return fork;
}

// Visits `(bin, fork)` for each split within the budget, in order, until a visit returns true.
template <class Visit>
void Enumerator::for_each_split(const NodeData& node, const Demand& demand, bool mirrors,
                                Visit visit) {
  const RelaxedCost shift = node.sum(relaxed_.costs.shifts()), split = relaxed_cost(split_);
  if (node.n_columns() == 0 || demand.budget < shift + split) return;
  const SplitBounds bounds = settle_splits(node, demand.depth, demand.budget - shift + kRelaxedUnit,
                                           relaxed_.costs, worker_, caps_for(node, demand, shift));
  const std::vector<RelaxedCost> left_shifts = node.left_sums(relaxed_.costs.shifts());
  const std::vector<char> allowed = dataset_.allowed_splits(node, space_);
  const auto attempt = [&](int bin, RelaxedCost left, RelaxedCost right) {
    Fork fork(demand, listed(node, bin, bin + 1), {left, right}, split);
    return !fork.is_hopeless() && visit(bin, fork);
  };
  for (int bin = 0; bin < node.n_bins(); ++bin) {
    if (!bounds.settled[bin] || !allowed[bin]) continue;
    const RelaxedCost left = bounds.sides[kLeft][bin] + left_shifts[bin];
    const RelaxedCost right = bounds.floor(bin) + shift - left;
    if (attempt(bin, left, right)) return;
    if (mirrors && has_mirror(dataset_, node, bin) && attempt(bin + 1, right, left)) return;
  }
}

Histogram& Enumerator::side_of(OpenNode& open, int bin, Side side) {
  if (!open.histogram) open.histogram.emplace(open.node, dataset_, worker_);
  open.histogram->take(bin, side);
  return *open.histogram;
}

std::vector<Cost> Enumerator::count(const NodeData& node) const {
  std::vector<Cost> counts(dataset_.n_cells(), 0);
  for (const std::int32_t row : node.rows()) {
    for (const auto& [cell, weight] : dataset_.weights_of(row)) counts[cell] += weight;
  }
  return counts;
}

// ---- Pareto sets

// If the budget cannot pay for any row's second-best decision, all subtrees within it decide
// alike, and only the one with the fewest splits matters. Null if that is not so.
ParetoPtr Enumerator::only_cheapest_decisions(const NodeData& node, const Demand& demand) {
  const RelaxedCost budget = demand.budget;
  const RelaxedCost shift = node.sum(relaxed_.costs.shifts());
  const auto is_forced = [&](int row) { return relaxed_.costs.regret(row) > budget - shift; };
  if (!space_.is_free() || (dataset_.split_cell() >= 0 && basis_.n_dimensions() > 0))
    return nullptr;
  if (basis_.n_dimensions() > 0 &&
      !std::all_of(node.rows().begin(), node.rows().end(), is_forced)) {
    return nullptr;
  }
  const RelaxedCost cost =
      optimal_subtree(node, demand.depth, budget - shift + kRelaxedUnit, relaxed_.costs, worker_)
          .cost;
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
ParetoPtr Enumerator::watched(ParetoPtr set, const NodeData& node, const Demand& demand) {
  const Candidate* known =
      worker_.watch() ? worker_.watch()->subtree_of(node, demand.depth) : nullptr;
  if (!known || relaxed_.relaxed_cost(known->objective, known->selected) > demand.budget ||
      demand.outlines || known->tree.n_leaves() > demand.splits + 1 ||
      !space_.monotone.holds(dataset_.to_tree(known->tree)))
    return set;
  std::vector<Cost> rest = worker_.watch()->whole().selected;
  std::transform(rest.begin(), rest.end(), known->selected.begin(), rest.begin(), std::minus());
  std::vector<Cost> beside = nothing_;
  std::ranges::copy(basis_.activity(rest), beside.begin() + kActivity);
  Watch::check(
      matcher_.has_sum({set, single(nothing_)}, beside.data(), kNoRelaxedCost, known->objective),
      "a Pareto set");
  return set;
}

ParetoPtr Enumerator::pareto_set(const NodeData& node, Demand demand) {
  if (ParetoPtr only = only_cheapest_decisions(node, demand)) return watched(only, node, demand);
  const Demand given = demand;
  ParetoBuilder builder(basis_, demand.budget, worker_);
  const auto add = [&](const Cost* value) {
    builder.add(value);
    demand.budget = builder.budget();
  };
  stumps_.for_each_leaf(count(node).data(), [&](int, const auto& value) { add(value.data()); });
  OpenNode open{node};
  for_each_split(node, demand, false, [&](int bin, Fork& fork) {
    if (is_paired(fork)) {
      with_pairing(open, bin, fork, [&](Pairing& pairing) {
        pairing.for_each(split_.data(), [&](const Cost* value, ListedTree) { add(value); });
      });
    } else if (const auto sets = child_sets(open, bin, fork)) {
      builder.add_sums((*sets)[kLeft], (*sets)[kRight], split_.data());
      demand.budget = builder.budget();
    }
    return false;
  });
  return watched(builder.finish(), node, given);
}

ParetoPtr Enumerator::child_pareto_set(OpenNode& open, int bin, Side side, const Demand& demand) {
  if (demand.depth < 2) return stumps_.pareto_set(side_of(open, bin, side), demand.budget, worker_);
  const Path path = open.node.path_to(bin, side);
  const std::optional<KnownSet> known = cache_.find(path, demand.depth);
  if (known && known->budget >= demand.budget && known->splits >= demand.splits)
    return known->pareto_set;
  ParetoPtr found = pareto_set(open.node.child(bin, side, worker_), demand);
  // A path of one test is met again only when the root's tree is written out.
  const std::size_t most = tuning::kLargestCachedParetoSet * (path.tests().size() == 1 ? 64 : 1);
  if (!demand.outlines && found->n_held() <= most && worker_.control().try_reserve(0))
    cache_.store(path, demand.depth, {demand.budget, demand.splits, found});
  return found;
}

// Each side may spend what the other's cheapest subtree leaves. Those become the fork's floors.
std::optional<std::array<ParetoPtr, 2>> Enumerator::child_sets(OpenNode& open, int bin,
                                                               Fork& fork) {
  std::array<ParetoPtr, 2> sets;
  for (const Side side : {kLeft, kRight}) {
    if (fork.is_hopeless()) return std::nullopt;
    sets[side] = child_pareto_set(open, bin, side, fork.side(side, worker_));
    fork.floors[side] = sets[side]->cheapest();
  }
  return fork.is_hopeless() ? std::nullopt : std::optional(sets);
}

// ---- Lists

bool Enumerator::is_paired(const Fork& fork) const {
  return fork.demand.counts_columns || dataset_.direction(fork.root.split) != 0;
}

// Calls `use` with the pairs of subtrees of a split, unless none is within the budget.
template <class Use>
void Enumerator::with_pairing(OpenNode& open, int bin, Fork& fork, Use use) {
  // Pareto sets are far smaller than lists, and have the same cheapest values.
  if (fork.demand.depth > 2 && !fork.is_sifted() && !child_sets(open, bin, fork)) return;
  const auto list = [&](Side side, const Demand& demand) {
    return child_list(open, bin, side, demand);
  };
  Pairing::with(fork, worker_, list, use);
}

void Enumerator::add_leaves(TreeList& list, const Cost* counts, const Demand& demand) const {
  stumps_.for_each_leaf(counts, [&](int decision, const auto& value) {
    const std::array leaf{ListedNode::leaf(decision)};
    if (relaxed_cost(value) <= demand.budget_for(leaf)) list.add(value.data(), leaf);
  });
}

TreeList Enumerator::list(const NodeData& node, const Demand& demand) {
  TreeList list(nothing_.size(), worker_);
  add_leaves(list, count(node).data(), demand);
  OpenNode open{node};
  for_each_split(node, demand, true, [&](int bin, Fork& fork) {
    with_pairing(open, bin, fork, [&](Pairing& pairing) {
      pairing.for_each(split_.data(),
                       [&](const Cost* value, ListedTree tree) { list.add(value, tree); });
    });
    return false;
  });
  return list;
}

TreeList Enumerator::child_list(OpenNode& open, int bin, Side side, const Demand& demand) {
  if (demand.depth >= 2) return list(open.node.child(bin, side, worker_), demand);
  TreeList list(nothing_.size(), worker_);
  Histogram& histogram = side_of(open, bin, side);
  add_leaves(list, histogram.total(), demand);
  if (demand.depth < 1) return list;
  const auto add = [&](ListedNode root, int left, int right, const std::vector<Cost>& value) {
    const std::array stump{root, ListedNode::leaf(left), ListedNode::leaf(right)};
    if (relaxed_cost(value) <= demand.budget_for(stump)) list.add(value.data(), stump);
  };
  stumps_.for_each_stump(
      histogram, [&] { return demand.budget; },
      [&](int own, int left, int right, const auto& value) {
        const bool is_numeric = !open.node.columns()[open.node.column_of(own)].categorical;
        add(listed(open.node, own, is_numeric ? histogram.next_bin(own) : own), left, right, value);
        if (has_mirror(dataset_, open.node, own))
          add(listed(open.node, own + 1, own), right, left, value);
      });
  return list;
}

// ---- The best tree

std::optional<Cost> Enumerator::best_objective(OpenNode& root, Rooted& trees, Cost limit) {
  aim_at(limit);
  const Demand demand = demand_on(trees);
  Fork fork = fork_at(demand, trees);
  std::optional<Cost> best;
  if (!is_paired(fork) || !fork.is_sifted()) {
    const auto sets = child_sets(root, trees.first, fork);
    if (sets)
      best =
          matcher_.best_sum({(*sets)[kLeft], (*sets)[kRight]}, split_.data(), total_budget_, limit);
    // That took each side on its own, so where they must fit each other it is only a bound.
    if (!best || !is_paired(fork)) return best;
    best.reset();
  }
  with_pairing(root, trees.first, fork, [&](Pairing& pairing) {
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

Enumerator::Answer Enumerator::first_shallow(const NodeData& node, int depth,
                                             const Completion& need) {
  std::optional<Choice> first;
  const ParetoPtr none = single(nothing_);
  const auto fits = [&](const std::vector<Cost>& value) {
    return !first && completes(none, need.rest, value.data());
  };
  if (depth == 0) {
    stumps_.for_each_leaf(count(node).data(), [&](int decision, const std::vector<Cost>& value) {
      if (fits(value)) first = {Subtree::leaf(decision), value};
    });
  } else {
    Histogram histogram(node, dataset_, worker_);
    stumps_.for_each_stump(
        histogram, [&] { return need.demand.budget; },
        [&](int bin, int left, int right, const std::vector<Cost>& value) {
          if (fits(value))
            first = {Subtree::branch(node.split_at(bin), Subtree::leaf(left), Subtree::leaf(right)),
                     value};
        });
  }
  return first ? Answer(*first) : Answer();
}

Enumerator::Answer Enumerator::first_split(const NodeData& node, int depth,
                                           const Completion& need) {
  Demand demand = need.demand;
  demand.depth = depth;
  OpenNode open{node};
  Answer answer;
  for_each_split(node, demand, false, [&](int bin, Fork& fork) {
    return (answer = first_below(open, bin, fork, need.rest)).index() > 0;
  });
  return answer;
}

Enumerator::Answer Enumerator::first_below(OpenNode& open, int bin, Fork& fork,
                                           const ParetoPtr& rest) {
  if (!is_paired(fork) || !fork.is_sifted()) {
    const auto sets = child_sets(open, bin, fork);
    if (!sets) return {};
    const ParetoPtr beside = under_split((*sets)[kRight], rest, total_budget_ - fork.floors[kLeft]);
    if (!completes((*sets)[kLeft], beside, nothing_.data())) return {};
    const auto right_of = [this, rest, floor = fork.floors[kRight],
                           demand = fork.side(kRight, worker_)](const Choice& left) {
      return Completion{under_split(single(left.value), rest, total_budget_ - floor), demand};
    };
    if (!is_paired(fork))
      return Opening{bin, split_, {beside, fork.side(kLeft, worker_)}, right_of};
  }
  std::optional<Choice> first;
  with_pairing(open, bin, fork, [&](Pairing& pairing) {
    first = pairing.first(matcher_, split_.data(), rest, total_budget_, limit_);
  });
  return first ? Answer(*first) : Answer();
}

Subtree Enumerator::first_tree(OpenNode& root, Rooted& trees, Cost objective) {
  aim_at(objective);
  const Demand demand = demand_on(trees);
  Fork fork = fork_at(demand, trees);
  const Answer answer = first_below(root, trees.first, fork, single(nothing_));
  return follow(root.node, demand.depth, answer, worker_).value().tree;
}

}  // namespace paritree
