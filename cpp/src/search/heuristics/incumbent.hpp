#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "search/data/candidate.hpp"
#include "search/driver_tuning.hpp"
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
        objective_(std::min(max_objective + 1, cutoff)) {}

  static std::int64_t rank_of(int depth, int root_bin) {
    return (std::int64_t{depth} << 32) + root_bin;
  }
  int root_bin(const Subtree& tree) const {
    return tree.is_split() ? dataset_.bin_of(tree.split) : 0;
  }
  bool is_feasible(const Candidate& candidate) const;  // but for budgets that are branched on

  // Keeps the tree if it is feasible and better. True if the objective fell.
  bool offer(CandidatePtr candidate, bool replace_equal = false);
  // From now on only trees below `cutoff` are wanted. True if that is news. Between tasks only.
  bool cut_off(Cost cutoff);
  // Offers the tree, and adds it to the pool.
  bool submit(Candidate candidate);
  // How many trees of this size a pool may hold without outweighing the table.
  static std::size_t room_for(const Subtree& tree) {
    return std::clamp(tuning::kPooledLeaves / tree.n_leaves(), tuning::kLeastPool,
                      tuning::kMostPool);
  }

  CandidatePtr best() const;
  // A tree that would be the best but for a column budget, if one is known.
  CandidatePtr overspent() const;
  std::vector<CandidatePtr> pool() const;  // the oldest first, and last the best
  Subtree best_or_latest() const { return pool().back()->tree; }
  Cost max_objective() const { return max_objective_; }
  Cost objective() const { return objective_; }  // above any wanted while there is no tree

  // The highest objective at which a tree of this depth and root split would be better.
  Cost limit(int depth, int root_bin) const {
    const Cost objective = objective_;  // read first and written last, so the limit errs high
    return objective - (rank_of(depth, root_bin) >= rank_);
  }

 private:
  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Cost max_objective_;
  mutable std::mutex mutex_;
  CandidatePtr best_;
  std::atomic<Cost> objective_;
  CandidatePtr overspent_;
  std::pair<Cost, std::int64_t> overspent_key_{kNoCost, 0};
  std::atomic<std::int64_t> rank_ = -1;
  std::vector<CandidatePtr> constants_;
  std::deque<CandidatePtr> recent_;
};

}  // namespace paritree
