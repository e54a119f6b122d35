#include "search/enumerate/stumps.hpp"

namespace paritree {

Stumps::Stumps(const Relaxation& relaxation, const ConstraintBasis& basis)
    : relaxation_(relaxation),
      dataset_(relaxation.dataset()),
      basis_(basis),
      space_(dataset_.space()),
      nothing_(kActivity + basis.n_dimensions(), 0),
      split_(nothing_) {
  split_[kRelaxed] = relaxation.split_cost().units();
  split_[kObjective] = dataset_.problem().split_cost();
  if (dataset_.split_cell() >= 0) basis.select(dataset_.split_cell(), 1, split_.data() + kActivity);
}

Stumps::Screen Stumps::make_screen(const Cost* total) const {
  Screen screen;
  if (dataset_.n_classes() != 2) return screen;
  screen.differences.resize(dataset_.n_cells());
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    const RelaxedCost* costs = relaxation_.cell_costs(cell);
    screen.differences[cell] = costs[1] - costs[0];
    screen.all_first += total[cell] * costs[0];
    screen.all_second += total[cell] * costs[1];
  }
  return screen;
}

// Activity depends only on whether a leaf selects, so its best class of each kind is enough. They
// are written in the order of the classes.
int Stumps::find_leaves(const Cost* counts, Leaf* leaves) const {
  const int n_classes = dataset_.n_classes();
  leaves[0] = leaves[1] = {n_classes, kNoRelaxedCost};
  for (int decision = 0; decision < n_classes; ++decision) {
    RelaxedCost relaxed = 0;
    for (int cell = 0; cell < dataset_.n_cells(); ++cell)
      relaxed += counts[cell] * relaxation_.cell_costs(cell)[decision];
    Leaf& best = leaves[dataset_.selects(decision)];
    if (relaxed < best.relaxed) best = {decision, relaxed};
  }
  if (leaves[1].decision < leaves[0].decision) std::swap(leaves[0], leaves[1]);
  return leaves[1].decision < n_classes ? 2 : 1;
}

void Stumps::add_leaf(const Cost* counts, Leaf leaf, Cost* value) const {
  value[kRelaxed] += leaf.relaxed.units();
  const bool selects = dataset_.selects(leaf.decision);
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    value[kObjective] += counts[cell] * dataset_.error_cost(cell, leaf.decision);
    if (selects) basis_.select(cell, counts[cell], value + kActivity);
  }
}

ParetoPtr Stumps::pareto_set(Histogram& histogram, RelaxedCost budget, Worker& worker) const {
  ParetoBuilder builder(basis_, budget, worker);
  for_each_leaf(histogram.total(), [&](int, const auto& value) { builder.add(value.data()); });
  for_each_stump(
      histogram, [&] { return builder.budget(); },
      [&](int, int, int, const auto& value) { builder.add(value.data()); });
  return builder.finish();
}

}  // namespace paritree
