#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "search/enumerate/enumerator.hpp"
#include "search/heuristics/incumbent.hpp"
#include "search/lagrangian/cutting_planes.hpp"

namespace paritree {

// One relaxation, and what is known under it about the root's splits.
struct DualPoint {
  explicit DualPoint(std::shared_ptr<const RelaxedProblem> relaxed_problem, Control& control);

  // Takes on new constraints, under which the bounds on relaxed costs still hold.
  void adopt(const ConstraintBasis& basis, Control& control);
  // The least objective of a feasible tree whose shifted cost is at least this.
  Cost objective_bound(Cost shifted) const;

  std::shared_ptr<const RelaxedProblem> relaxed_problem;
  Masses masses;
  std::vector<Cost> left_shifts;
  SplitBounds bounds;
  std::optional<Cost> whole;  // the optimum one level shallower, once it is known
  Cost allowance = 0;
  std::unique_ptr<ParetoCache> pareto_sets;
  std::int64_t last_used = 0;
  Reservation memory;
};

// Proves, one root split at a time, that no tree beats the incumbent. Multipliers give each split a
// lower bound, and the splits that survive all multipliers have their subtrees listed.
class Proof {
 public:
  // It covers one of `n_parts` runs of the root's splits, and no tree without a split.
  Proof(const Dataset& dataset, Runtime& runtime, int depth, int part, int n_parts);

  // Returns once the incumbent is the best tree, and the first of its equals. It may be called
  // again with tighter constraints, and keeps what it has proved.
  // `on_cheapest` gets the cheapest tree at each set of multipliers, to make feasible trees from.
  void run(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start_multipliers,
           std::function<void(const Subtree&)> on_cheapest);

  void raise_floor(Cost floor) { floor_ = std::max(floor_.load(), floor); }
  // These may be called from any thread during a run.
  Cost lower_bound() const;
  bool rules_out_below(Cost objective) const;
  bool is_hopeless() const;  // at its present pace, by the deadline

  bool covers(int root_bin) const { return root_bin >= first_bin_ && root_bin < end_bin_; }
  const Multipliers& multipliers() const { return multipliers_; }
  std::int64_t relaxations() const { return relaxations_; }

 private:
  class RootGoal;
  // The splits that a pass is for: one of them, or all, as far as they could reach `target`.
  struct Scope {
    Cost target = kNoCost;
    int only = -1;
  };

  Proof(const Proof& deeper, int depth);
  void start_pace(std::size_t steps);
  double own_seconds() const;
  void solve();
  void solve_stump();
  void break_ties();
  void write_canonical_tree();

  bool has_cheap_splits() const;
  Cost bound(int bin) const { return std::max<Cost>(floor_, bounds_[bin]); }
  Cost limit(int bin, Scope scope) const;
  std::vector<int> open_bins(Scope scope) const;
  Cost least_bound(Scope scope) const;
  int least_bin(const std::vector<int>& bins) const;
  double dual_value(const DualPoint& dual, int bin) const;

  DualPoint& dual_at(const Multipliers& multipliers);
  DualPoint* best_dual(int bin, bool settled) const;
  void pass(DualPoint& dual, Scope scope, bool minimise);
  DualPoint* tighten(Scope scope, const Multipliers& start);
  void relax_single_splits(Scope scope, std::vector<char>& relaxed);
  void enumerate(Scope scope);
  Floors floors(const DualPoint& dual, int bin) const;

  const Dataset& dataset_;
  Runtime& runtime_;
  int depth_;
  int first_bin_ = 0;
  int end_bin_ = 0;
  const ConstraintBasis* basis_ = nullptr;
  Incumbent* incumbent_ = nullptr;
  std::function<void(const Subtree&)> on_cheapest_;
  std::vector<std::atomic<Cost>> bounds_;  // on the objective of a feasible tree, by root split
  std::atomic<Cost> floor_ = 0;
  mutable std::atomic<std::size_t> witness_ = 0;
  std::vector<std::unique_ptr<DualPoint>> duals_;
  std::int64_t clock_ = 0;
  Multipliers multipliers_;
  std::int64_t relaxations_ = 0;

  // The pace of the work in hand.
  std::atomic<double> started_ = 0;
  std::atomic<std::size_t> steps_done_ = 0;
  std::atomic<std::size_t> steps_left_ = 0;
};

}  // namespace paritree
