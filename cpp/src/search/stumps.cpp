#include "search/stumps.hpp"

namespace paritree {

Stumps::Stumps(const Tariff& tariff, const Limits& limits)
    : tariff_(tariff),
      dataset_(tariff.dataset()),
      limits_(limits),
      nothing_(kUsage + limits.n_dimensions(), 0),
      split_(nothing_) {
  split_[kPriced] = tariff.split_cost();
  split_[kObjective] = dataset_.problem().split_cost();
}

Stumps::Screen Stumps::make_screen(const Cost* total) const {
  Screen screen;
  if (dataset_.n_classes() != 2) return screen;
  screen.differences.resize(dataset_.n_cells());
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    const Cost* costs = tariff_.cell_costs(cell);
    screen.differences[cell] = costs[1] - costs[0];
    screen.all_first += total[cell] * costs[0];
    screen.all_second += total[cell] * costs[1];
  }
  return screen;
}

// Usage depends only on whether a leaf selects, so its best class of each kind is enough. They
// are written in the order of the classes.
int Stumps::find_leaves(const Cost* counts, Leaf* leaves) const {
  const int n_classes = dataset_.n_classes();
  leaves[0] = leaves[1] = {n_classes, kNoCost};
  for (int decision = 0; decision < n_classes; ++decision) {
    Cost priced = 0;
    for (int cell = 0; cell < dataset_.n_cells(); ++cell)
      priced += counts[cell] * tariff_.cell_costs(cell)[decision];
    Leaf& best = leaves[dataset_.selects(decision)];
    if (priced < best.priced) best = {decision, priced};
  }
  if (leaves[1].decision < leaves[0].decision) std::swap(leaves[0], leaves[1]);
  return leaves[1].decision < n_classes ? 2 : 1;
}

void Stumps::add_leaf(const Cost* counts, Leaf leaf, Cost* value) const {
  value[kPriced] += leaf.priced;
  const bool selects = dataset_.selects(leaf.decision);
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    value[kObjective] += counts[cell] * dataset_.error_cost(cell, leaf.decision);
    if (selects) limits_.select(cell, counts[cell], value + kUsage);
  }
}

FrontPtr Stumps::front(Tally& tally, Cost budget, Worker& worker) const {
  FrontBuilder builder(limits_, budget, worker);
  for_each_leaf(tally.total(), [&](int, const auto& value) { builder.add(value.data()); });
  for_each_stump(
      tally, [&] { return builder.budget(); },
      [&](int, int, int, const auto& value) { builder.add(value.data()); });
  return builder.finish();
}

}  // namespace paritree
