#include "search/heuristics/greedy.hpp"

#include <algorithm>
#include <numeric>

#include "search/data/split_sums.hpp"
#include "search/dp/depth_two.hpp"
#include "search/dp/recursion.hpp"

namespace paritree {
namespace {

struct Ranked {
  double gain = 0;
  int bin = -1;
};

// The part of the Gini criterion that one side of a split contributes.
double purity(const double* masses, int n_classes) {
  double total = 0;
  double squares = 0;
  for (int k = 0; k < n_classes; ++k) {
    total += masses[k];
    squares += masses[k] * masses[k];
  }
  return total > 0 ? squares / total : 0;
}

}  // namespace

Greedy::Greedy(const RowCosts& costs, Worker& worker, std::mt19937_64* random)
    : costs_(costs),
      dataset_(costs.dataset()),

      worker_(worker),
      random_(random) {
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    const std::span own(costs.cell_costs(cell), dataset_.n_classes());
    const RelaxedCost dearest = *std::max_element(own.begin(), own.end());
    for (const RelaxedCost cost : own)
      savings_.push_back(static_cast<double>((dearest - cost).units()));
  }
}

bool Greedy::solves_exactly(int depth, int effort) const {
  // The exact solver knows nothing of leaf sizes.
  if (!dataset_.space().is_free() || depth > 5) return false;
  constexpr int kLeastEffort[] = {0, 0, 1, 6, 192, 8192};
  return effort >= kLeastEffort[depth];
}

std::vector<int> Greedy::rank_splits(const NodeData& node, int count) {
  const int n_classes = dataset_.n_classes();
  const std::size_t width = n_classes + 1;  // the classes' masses, then the samples
  const Reservation memory(worker_.control(),
                           2 * sizeof(double) * width * (node.size() + node.n_bins()));
  Buffer<double> masses(width * node.size(), 0);
  std::vector<double> total(width, 0);
  for (int i = 0; i < node.size(); ++i) {
    double* mass = &masses[i * width];
    for (const auto& [cell, weight] : dataset_.weights_of(node.rows()[i])) {
      for (int k = 0; k < n_classes; ++k)
        mass[k] += static_cast<double>(weight) * savings_[cell * n_classes + k];
    }
    mass[n_classes] = static_cast<double>(dataset_.samples()[node.rows()[i]]);
    for (std::size_t k = 0; k < width; ++k) total[k] += mass[k];
  }
  const double unsplit = purity(total.data(), n_classes);

  std::vector<std::int32_t> everyone(node.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  std::vector<std::array<Ranked, tuning::kRangesPerColumn>> by_column(node.n_columns());
  std::vector<double> right(width);
  for_each_split_sum(
      node, everyone, masses.data(), width, [&](const Column& column, int bin, const double* left) {
        worker_.tick(8 * width);
        for (std::size_t k = 0; k < width; ++k) right[k] = total[k] - left[k];
        if (!dataset_.space().allows_split(static_cast<Cost>(left[n_classes]),
                                           static_cast<Cost>(right.back())))
          return;
        const double gain = purity(left, n_classes) + purity(right.data(), n_classes) - unsplit;
        const auto range =
            std::int64_t{bin - column.first_bin} * tuning::kRangesPerColumn / column.n_splits();
        Ranked& best = by_column[node.column_of(bin)][range];
        if (best.bin < 0 || gain > best.gain) best = {gain, bin};
      });
  worker_.tick(width * node.n_entries());

  std::vector<Ranked> ranked;
  for (auto& ranges : by_column) {
    // A column's later splits resemble its first, so they count for less.
    std::stable_sort(ranges.begin(), ranges.end(),
                     [](Ranked a, Ranked b) { return a.gain > b.gain; });
    double discount = 1;
    for (const Ranked& range : ranges) {
      if (range.bin < 0) continue;
      const double shake = random_ ? std::exponential_distribution<double>()(*random_) : 1;
      ranked.push_back({range.gain * discount * shake * shake, range.bin});
      discount *= 0.5;
    }
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](Ranked a, Ranked b) { return a.gain > b.gain; });
  std::vector<int> best;
  for (int i = 0; i < std::min<std::ptrdiff_t>(count, std::ssize(ranked)); ++i)
    best.push_back(ranked[i].bin);
  return best;
}

Solved Greedy::grow_from(const NodeData& node, int bin, int depth, int effort, RelaxedCost cap) {
  Solved left = grow(node.child(bin, kLeft, worker_), depth - 1, effort, cap - costs_.split_cost());
  const RelaxedCost spent = left.cost + costs_.split_cost();
  if (spent >= cap) return {spent, {}};
  Solved right = grow(node.child(bin, kRight, worker_), depth - 1, effort, cap - spent);
  return {spent + right.cost,
          Subtree::branch(node.split_at(bin), std::move(left.tree), std::move(right.tree))};
}

Solved Greedy::grow(const NodeData& node, int depth, int effort, RelaxedCost cap) {
  if (depth > 1 && solves_exactly(depth, effort))
    return optimal_subtree(node, depth, cap, costs_, worker_);
  Solved best = best_shallow_tree(costs_, node.rows(), depth == 1, dataset_.space());
  worker_.tick(8 * node.n_entries());
  if (depth <= 1 || best.cost <= costs_.split_cost()) return best;
  int rank = 0;
  for (const int bin : rank_splits(node, std::max(effort, 1))) {
    Solved tried = grow_from(node, bin, depth, effort / ++rank, std::min(cap, best.cost));
    if (tried.cost < std::min(cap, best.cost)) best = std::move(tried);
  }
  return best;
}

}  // namespace paritree
