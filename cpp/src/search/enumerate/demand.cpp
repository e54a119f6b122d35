#include "search/enumerate/demand.hpp"

#include <algorithm>
#include <bit>

namespace paritree {
namespace {

constexpr RelaxedCost kNoBudget = RelaxedCost::of(-kNoCost);

}  // namespace

RelaxedCost Demand::budget_for(ListedTree tree) const {
  if (n_splits(tree) > splits || !affords(columns_of(tree))) return kNoBudget;
  return outlines ? std::min(budget, whole - outlines->cost_of(tree)) : budget;
}

bool Demand::affords(std::uint64_t more_columns) const {
  std::array<int, 64> used;
  std::size_t n_used = 0;
  for (std::uint64_t bits = columns | more_columns; bits != 0; bits &= bits - 1)
    used[n_used++] = std::countr_zero(bits);
  return n_used == 0 || dataset->space().affords({used.data(), n_used});
}

std::uint64_t Demand::columns_of(ListedTree tree) const {
  std::uint64_t bits = 0;
  for (const ListedNode node : tree) {
    if (counts_columns && !node.is_leaf())
      bits |= std::uint64_t{1} << dataset->column_of(node.split.feature);
  }
  return bits;
}

void Demand::restrict_to(OutlinesPtr beside, RelaxedCost whole_budget) {
  outlines = std::move(beside);
  whole = whole_budget;
  budget = std::min(budget, whole - outlines->cheapest());
}

Fork::Fork(const Demand& demand, ListedNode root, Floors floors, RelaxedCost split_cost)
    : demand(demand),
      root(root),
      floors(floors),
      split_cost(split_cost),
      budget(demand.budget - split_cost) {
  if (!demand.affords(demand.columns_of({&root, 1}))) budget = kNoBudget;
  if (!demand.outlines) return;
  RelaxedCost least = kNoRelaxedCost;
  for (const std::size_t index : demand.outlines->starting_like(root)) {
    const RelaxedCost beside = relaxed_cost(demand.outlines->value(index));
    if (!overlap(root, demand.outlines->tree(index)[0]) ||
        floors[kLeft] + floors[kRight] + split_cost + beside > demand.whole)
      continue;
    matches_.push_back(index);
    least = std::min(least, beside);
  }
  budget = std::min(budget, demand.whole - least - split_cost);
}

Demand Fork::side(Side side, Worker& worker, int other_splits) const {
  const Dataset& dataset = *demand.dataset;
  const int splits = demand.splits - 1 - other_splits;
  Demand own{&dataset,
             std::min(demand.depth - 1, splits),
             splits,
             budget - floors[1 - side],
             demand.counts_columns,
             demand.columns | demand.columns_of({&root, 1}),
             demand.sets};
  if (dataset.has_sets(dataset.column_of(root.split.feature)))
    own.sets.push_back({root.split, side});
  if (outlines[side]) own.restrict_to(outlines[side], wholes[side]);
  if (!demand.outlines) return own;
  const auto parts = std::make_shared<Outlines>(dataset, worker);
  for (const std::size_t index : matches_)
    parts->merge(relaxed_cost(demand.outlines->value(index)),
                 side_of(demand.outlines->tree(index), side));
  own.restrict_to(parts, demand.whole - split_cost - floors[1 - side]);
  return own;
}

}  // namespace paritree
