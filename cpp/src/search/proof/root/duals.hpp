#pragma once

#include <memory>
#include <vector>

#include "search/enumerate/enumerator.hpp"
#include "search/heuristics/incumbent.hpp"

namespace paritree {

// One relaxation, and what is known under it about the root's splits.
struct DualPoint {
  DualPoint(Relaxation relaxation, Worker& worker);

  // The least objective of a feasible tree whose shifted cost is at least this.
  Cost objective_bound(RelaxedCost shifted) const;
  double value(int bin) const;  // the same for a split, before rounding
  Rooted trees(int first, int last, int depth, Cost least_loss) const;

  const RelaxedProblem relaxed;
  Masses masses;
  std::vector<RelaxedCost> left_shifts;
  SplitBounds bounds;
  std::optional<RelaxedCost> whole;  // the optimum one level shallower, once it is known
  RelaxedCost least = 0;             // a lower bound for all trees
  RelaxedCost allowance = 0;
  std::unique_ptr<ParetoCache> sets;
  CandidatePtr closed;  // at depth two, the last root split given its stumps
  int closed_bin = -1;
  std::int64_t last_used = 0;
  Reservation memory;
};

// The dual points used last.
class DualPool {
 public:
  DualPool(const Dataset& dataset, Runtime& runtime) : dataset_(dataset), runtime_(runtime) {}

  // Takes on new constraints, under which the bounds on relaxed costs still hold.
  void serve(const ConstraintBasis& basis, Cost max_objective);
  DualPoint& at(const Multipliers& multipliers);
  DualPoint& free() { return at(Multipliers(basis_->n_constraints(), 0)); }
  // The higher a split's bound under some multipliers, the less of its budget is left to list.
  DualPoint* best(int bin) const;
  std::vector<Multipliers> guides(int bin) const;  // for the matcher, the best first
  const std::vector<std::unique_ptr<DualPoint>>& points() const { return points_; }
  std::int64_t n_made() const { return n_made_; }

 private:
  void adopt(DualPoint& dual) const;

  const Dataset& dataset_;
  Runtime& runtime_;
  const ConstraintBasis* basis_ = nullptr;
  Cost max_objective_ = 0;
  std::vector<std::unique_ptr<DualPoint>> points_;
  std::int64_t n_uses_ = 0;
  std::int64_t n_made_ = 0;
};

}  // namespace paritree
