#include "search/pricing.hpp"

#include <algorithm>

namespace paritree {
namespace {

constexpr std::size_t kCacheEntries = std::size_t{1} << 22;

}  // namespace

Pricing::Pricing(Tariff tariff, Worker& worker)
    : Tariff(std::move(tariff)),
      cache_(worker.control(), kCacheEntries),
      memory_(worker.control(), sizeof(Cost) * dataset_.n_points() * (n_planes() + 3)) {
  const int planes = n_planes();
  weights_.resize(static_cast<std::size_t>(dataset_.n_points()) * (planes + 1));
  shifts_.resize(dataset_.n_points());
  masses_.resize(dataset_.n_points());
  std::vector<Cost> costs(n_classes_);
  Cost* out = weights_.data();
  for (int point = 0; point < dataset_.n_points(); ++point, out += planes + 1) {
    Cost cheapest = kNoCost;
    Cost dearest = -kNoCost;
    for (int decision = 0; decision < n_classes_; ++decision) {
      Cost cost = 0;
      for (const auto& [cell, weight] : dataset_.weights_of(point))
        cost += weight * cell_costs(cell)[decision];
      costs[decision] = cost;
      cheapest = std::min(cheapest, cost);
      dearest = std::max(dearest, cost);
    }
    total_shift_ += shifts_[point] = cheapest;
    masses_[point] = dearest - cheapest;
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

Solved Pricing::best_leaf(const Cost* sums) const {
  if (n_classes_ == 2) return {sums[1] + std::min<Cost>(0, sums[0]), Subtree::leaf(sums[0] < 0)};
  const Cost* best = std::max_element(sums, sums + n_classes_);
  return {sums[n_classes_] - *best, Subtree::leaf(static_cast<int>(best - sums))};
}

Cost Pricing::regret(int point) const {
  if (n_classes_ == 2) return masses_[point];
  const Cost* savings = weights(point);
  const Cost* best = std::max_element(savings, savings + n_classes_);
  Cost regret = kNoCost;
  for (const Cost* other = savings; other != savings + n_classes_; ++other) {
    if (other != best) regret = std::min(regret, *best - *other);
  }
  return regret;
}

}  // namespace paritree
