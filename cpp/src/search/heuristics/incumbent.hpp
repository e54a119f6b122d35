#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "search/data/candidate.hpp"
#include "search/lagrangian/constraint_basis.hpp"

namespace paritree {

// The best feasible tree so far, and a pool of recent trees, feasible or not, from which
// multipliers are found. Any thread may use it.
//
// Among trees of one objective the lowest rank wins: the shallowest, then the first root split.
class Incumbent {
 public:
  // No tree's objective is above `max_objective`. Only trees below `cutoff` are wanted.
  Incumbent(const Dataset& dataset, const ConstraintBasis& basis, Cost max_objective,
            Cost cutoff = kNoCost)
      : dataset_(dataset),
        basis_(basis),
        max_objective_(max_objective),
        objective_(std::min(max_objective + 1, cutoff)),
        affordable_objective_(objective_.load()) {}

  static std::int64_t rank_of(int depth, int root_bin) {
    return (std::int64_t{depth} << 32) + root_bin;
  }
  int root_bin(const Subtree& tree) const {
    return tree.is_split() ? dataset_.bin_of(tree.split) : 0;
  }
  bool is_feasible(const Candidate& candidate) const;

  // Keeps the tree if it is feasible and better. True if the objective fell.
  bool offer(CandidatePtr candidate, bool replace_equal = false);
  // Goes back to a feasible tree of the same objective, whatever its rank, once the search is over.
  void prefer(CandidatePtr candidate) { best_ = std::move(candidate); }
  // Offers the tree, and adds it to the pool.
  bool submit(Candidate candidate);

  CandidatePtr best() const;
  // The best tree may overspend a column budget. Under one, this is the best that does not.
  CandidatePtr best_affordable() const;
  bool overspends() const {
    return !dataset_.space().column_budgets.empty() && objective_ < affordable_objective_;
  }
  std::vector<CandidatePtr> pool() const;
  Cost max_objective() const { return max_objective_; }
  Cost objective() const { return objective_; }  // above any wanted while there is no tree

  // The highest objective at which a tree of this depth and root split would be better.
  Cost limit(int depth, int root_bin) const {
    const Cost objective = objective_;  // read first and written last, so the limit errs high
    return objective - (rank_of(depth, root_bin) >= rank_);
  }

 private:
  void keep_if_affordable(const CandidatePtr& candidate);

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Cost max_objective_;
  mutable std::mutex mutex_;
  CandidatePtr best_;
  std::atomic<Cost> objective_;
  CandidatePtr affordable_;
  std::atomic<Cost> affordable_objective_;
  std::atomic<std::int64_t> rank_ = -1;
  std::vector<CandidatePtr> constants_;
  std::deque<CandidatePtr> recent_;
};

}  // namespace paritree
