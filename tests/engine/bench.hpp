// The dynamic program's parts under random multipliers, beside a plain recursion.
#pragma once

#include <algorithm>

#include "harness.hpp"
#include "kernels.hpp"
#include "search/dp/histogram/depth_two.hpp"
#include "search/dp/recursion.hpp"
#include "search/lagrangian/relaxation.hpp"
#include "tables.hpp"

using namespace paritree;

// Kernels under which the search always takes bitsets, or never does.
inline simd::KernelTable with_method(simd::KernelTable kernels, bool bitsets) {
  kernels.pair_cost = bitsets ? 0 : HUGE_VAL;
  return kernels;
}

inline simd::KernelTable histogram_kernels(Maker& maker) {
  return with_method(maker.one_in(3) ? simd::portable_kernels() : simd::best_kernels(), false);
}

// A problem under random multipliers.
struct Bench {
  Bench(Problem made, Maker& maker, std::optional<simd::KernelTable> kernels = {})
      : problem(std::move(made)),
        runtime{control, kernels ? *kernels : histogram_kernels(maker)},
        dataset(problem, problem.space(), problem.constraints(), worker),
        basis(dataset, problem.constraints()),
        relaxed(Relaxation(dataset, basis, random_multipliers(maker),
                           dataset.total_cost() + 16 * problem.split_cost()),
                worker) {}

  Multipliers random_multipliers(Maker& maker) const {
    Multipliers multipliers(basis.n_constraints(), 0);
    for (double& multiplier : multipliers)
      multiplier = maker.one_in(2) ? 0 : 0.01 * maker.below(80) * dataset.total_cost();
    return multipliers;
  }

  // The shifted optimum, with no bound, no histogram and no cache.
  RelaxedCost optimum(std::vector<std::int32_t> rows, int depth) const {
    RelaxedCost best = kNoRelaxedCost;
    for (int decision = 0; decision < dataset.n_classes(); ++decision) {
      RelaxedCost cost = 0;
      for (const int row : rows) {
        cost -= relaxed.costs.shifts()[row];
        for (const auto& [cell, weight] : dataset.weights_of(row))
          cost += weight * relaxed.cell_costs(cell)[decision];
      }
      best = std::min(best, cost);
    }
    if (depth == 1 && rows.size() > 12) return best_shallow_tree(relaxed.costs, rows, 1).cost;
    for (int bin = 0; depth > 0 && best > 0 && bin < dataset.root().n_bins(); ++bin) {
      const auto [left, right] = sides(rows, bin);
      if (left.empty() || right.empty()) continue;
      best = std::min(best,
                      optimum(left, depth - 1) + optimum(right, depth - 1) + relaxed.split_cost());
    }
    return best;
  }

  std::array<std::vector<std::int32_t>, 2> sides(const std::vector<std::int32_t>& rows,
                                                 int bin) const {
    std::array<std::vector<std::int32_t>, 2> parts;
    for (const int row : rows)
      parts[!dataset.goes_left(dataset.root().split_at(bin), row)].push_back(row);
    return parts;
  }

  Problem problem;
  Control control{std::nullopt, std::nullopt, {}};
  Runtime runtime;
  Worker worker{runtime};
  Dataset dataset;
  ConstraintBasis basis;
  RelaxedProblem relaxed;
};

inline Problem make(Maker& maker, int n_rows, int n_columns, int most_values) {
  const int n_classes = maker.one_in(3) ? 3 : 2;
  const int most_weight =
      std::array{1, 1, 300, 40'000'000}[maker.below(4)];  // one for each lane type
  return maker.problem(n_rows, n_columns, most_values, n_classes, 2 + maker.below(2),
                       maker.rules(n_classes), most_weight);
}

// Every bound is at most the truth, every wanted split is settled, and the best tree is found.
inline void check_bounds(Problem problem, int depth, Maker& maker,
                         std::optional<simd::KernelTable> kernels = {}) {
  Bench bench(std::move(problem), maker, kernels);
  const NodeData& root = bench.dataset.root();
  std::vector<std::array<RelaxedCost, 2>> truth(root.n_bins());
  RelaxedCost best = bench.optimum(root.rows(), 0);
  std::vector<int> splits;
  for (const Column& column : root.columns()) {
    for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
      const auto [left, right] = bench.sides(root.rows(), bin);
      truth[bin] = {bench.optimum(left, depth - 1), bench.optimum(right, depth - 1)};
      best = std::min(best, truth[bin][0] + truth[bin][1] + bench.relaxed.split_cost());
      splits.push_back(bin);
    }
  }
  if (best > 0)
    CHECK(optimal_subtree(root, depth, best, bench.relaxed.costs, bench.worker).cost == best);
  const Solved solved =
      optimal_subtree(root, depth, maker.one_in(2) ? best + kRelaxedUnit : kNoRelaxedCost,
                      bench.relaxed.costs, bench.worker);
  std::vector<std::int32_t> rows = root.rows();
  const Candidate tree =
      measure(bench.dataset, complete_tree(bench.relaxed.costs, solved.tree, rows));
  CHECK(solved.cost == best && tree.tree.depth() <= depth);
  CHECK(bench.relaxed.relaxed_cost(tree.objective, tree.selected) ==
        best + bench.relaxed.costs.total_shift());

  const RelaxedCost cap = best + RelaxedCost::of(1 + best.units() / 8 * maker.below(3));
  const SplitBounds bounds = settle_splits(root, depth, cap, bench.relaxed.costs, bench.worker);
  for (const int bin : splits) {
    const RelaxedCost cost = truth[bin][0] + truth[bin][1];
    CHECK(bounds.sides[0][bin] <= truth[bin][0] && bounds.sides[1][bin] <= truth[bin][1]);
    CHECK(bounds.settled[bin] ? bounds.floor(bin) == cost
                              : cost + bench.relaxed.split_cost() >= cap);
  }
}
