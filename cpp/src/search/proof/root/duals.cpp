#include "search/proof/root/duals.hpp"

#include <algorithm>

namespace paritree {

DualPoint::DualPoint(Relaxation relaxation, Worker& worker)
    : relaxed(std::move(relaxation), worker),
      masses(relaxed.dataset().root(), relaxed.costs),
      left_shifts(relaxed.dataset().root().left_sums(relaxed.costs.shifts())),
      bounds(relaxed.dataset().root().n_bins()),
      memory(worker.control(), 5 * sizeof(Cost) * left_shifts.size()) {
  worker.tick(2 * relaxed.dataset().root().n_entries() + 32 * left_shifts.size());
}

Cost DualPoint::objective_bound(RelaxedCost shifted) const {
  const Cost scaled = (shifted + relaxed.costs.total_shift() - allowance).units();
  return scaled / relaxed.scale() + (scaled % relaxed.scale() > 0);
}

double DualPoint::value(int bin) const {
  const RelaxedCost cost =
      std::max(least, bounds.floor(bin) + relaxed.split_cost()) + relaxed.costs.total_shift();
  return static_cast<double>((cost - allowance).units()) / static_cast<double>(relaxed.scale());
}

Rooted DualPoint::trees(int first, int last, int depth, Cost least_loss) const {
  const Floors floors{bounds.sides[kLeft][first], bounds.sides[kRight][last]};
  return {first,
          last,
          depth,
          floors,
          left_shifts[first],
          masses.left[last] - masses.left[first],
          least_loss,
          Sieve::over(masses.total)};
}

void DualPool::adopt(DualPoint& dual) const {
  dual.allowance = dual.relaxed.allowance(*basis_);
  dual.sets = std::make_unique<ParetoCache>(runtime_.control, tuning::kCachedParetoSets);
}

void DualPool::serve(const ConstraintBasis& basis, Cost max_objective) {
  basis_ = &basis;
  max_objective_ = max_objective;
  for (const auto& dual : points_) adopt(*dual);
}

DualPoint& DualPool::at(const Multipliers& multipliers) {
  auto dual = std::ranges::find_if(
      points_, [&](const auto& known) { return known->relaxed.multipliers() == multipliers; });
  if (dual == points_.end()) {
    if (points_.size() >= (runtime_.control.has_room() ? tuning::kMostDualPoints : 3))
      points_.erase(std::ranges::min_element(points_, {}, &DualPoint::last_used));
    ++n_made_;
    Worker worker(runtime_);
    const Relaxation relaxation(dataset_, *basis_, multipliers, max_objective_);
    dual = points_.insert(points_.end(), std::make_unique<DualPoint>(relaxation, worker));
    adopt(**dual);
  }
  (*dual)->last_used = ++n_uses_;
  return **dual;
}

DualPoint* DualPool::best(int bin) const {
  const auto best = std::ranges::max_element(points_, {}, [&](auto& d) { return d->value(bin); });
  return best == points_.end() ? nullptr : best->get();
}

std::vector<Multipliers> DualPool::guides(int bin) const {
  std::vector<Multipliers> guides{best(bin)->relaxed.multipliers()};
  for (const auto& dual : points_) {
    if (basis_->n_dimensions() > 1 && dual->relaxed.multipliers() != guides[0])
      guides.push_back(dual->relaxed.multipliers());
  }
  return guides;
}

}  // namespace paritree
