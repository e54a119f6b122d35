#include "search/dp/row_costs.hpp"

#include <algorithm>

#include "search/dp/sparse/solver.hpp"
#include "search/dp/tuning.hpp"

namespace paritree {

RowCosts::RowCosts(const Dataset& dataset, std::vector<RelaxedCost> costs_by_cell,
                   RelaxedCost split_cost, Worker& worker)
    : dataset_(dataset),
      n_classes_(dataset.n_classes()),
      cell_costs_(std::move(costs_by_cell)),
      split_cost_(split_cost),
      cache_(worker.control(), tuning::dp::kCacheEntries),
      memory_(worker.control(), sizeof(Cost) * dataset_.n_rows() * (n_planes() + 3)) {
  const int planes = n_planes();
  weights_.resize(static_cast<std::size_t>(dataset_.n_rows()) * (planes + 1));
  shifts_.resize(dataset_.n_rows());
  masses_.resize(dataset_.n_rows());
  std::vector<Cost> costs(n_classes_);
  Cost* out = weights_.data();
  for (int row = 0; row < dataset_.n_rows(); ++row, out += planes + 1) {
    Cost cheapest = kNoCost;
    Cost dearest = -kNoCost;
    for (int decision = 0; decision < n_classes_; ++decision) {
      Cost cost = 0;
      for (const auto& [cell, weight] : dataset_.weights_of(row))
        cost += weight * cell_costs(cell)[decision].units();
      costs[decision] = cost;
      cheapest = std::min(cheapest, cost);
      dearest = std::max(dearest, cost);
    }
    total_shift_ += shifts_[row] = RelaxedCost::of(cheapest);
    masses_[row] = RelaxedCost::of(dearest - cheapest);
    if (n_classes_ == 2) {
      out[0] = costs[1] - costs[0];
      out[1] = costs[0] - cheapest;
    } else {
      for (int decision = 0; decision < n_classes_; ++decision)
        out[decision] = dearest - costs[decision];
      out[planes] = dearest - cheapest;
    }
    worker.tick(4 * n_classes_);
  }
}

Solved RowCosts::best_leaf(const Cost* sums) const {
  if (n_classes_ == 2)
    return {RelaxedCost::of(sums[1] + std::min<Cost>(0, sums[0])), Subtree::leaf(sums[0] < 0)};
  const Cost* best = std::max_element(sums, sums + n_classes_);
  return {RelaxedCost::of(sums[n_classes_] - *best), Subtree::leaf(static_cast<int>(best - sums))};
}

sparse::Shared& RowCosts::sparse(Worker& worker) const {
  const std::lock_guard lock(sparse_mutex_);
  if (!sparse_) sparse_ = std::make_shared<sparse::Shared>(*this, worker);
  return *sparse_;
}

RelaxedCost RowCosts::regret(int row) const {
  if (n_classes_ == 2) return masses_[row];
  const Cost* savings = weights(row);
  const Cost* best = std::max_element(savings, savings + n_classes_);
  Cost regret = kNoCost;
  for (const Cost* other = savings; other != savings + n_classes_; ++other) {
    if (other != best) regret = std::min(regret, *best - *other);
  }
  return RelaxedCost::of(regret);
}

}  // namespace paritree
