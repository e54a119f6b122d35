#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "search/dp/sparse/size.hpp"
#include "search/enumerate/enumerator.hpp"
#include "search/heuristics/primal.hpp"
#include "search/proof/pace.hpp"
#include "search/search.hpp"

namespace paritree {

// One relaxation, and what is known under it about the root's splits.
struct DualPoint {
  explicit DualPoint(std::shared_ptr<const RelaxedProblem> relaxed, Control& control);

  // Takes on new constraints, under which the bounds on relaxed costs still hold.
  void adopt(const ConstraintBasis& basis, Control& control);
  // The least objective of a feasible tree whose shifted cost is at least this.
  Cost objective_bound(RelaxedCost shifted) const;

  std::shared_ptr<const RelaxedProblem> relaxed;
  Masses masses;
  std::vector<RelaxedCost> left_shifts;
  SplitBounds bounds;
  std::optional<RelaxedCost> whole;  // the optimum one level shallower, once it is known
  RelaxedCost least = 0;             // a lower bound for all trees
  RelaxedCost allowance = 0;
  std::unique_ptr<ParetoCache> sets;
  std::pair<Split, CandidatePtr> closed;  // at depth two, the last root split given its stumps
  std::int64_t last_used = 0;
  Reservation memory;
};

// Proves, one root split at a time, that no tree beats the incumbent. Multipliers give each split a
// lower bound, and the splits that survive all multipliers have their subtrees listed.
class Proof final : Interlude {
 public:
  // It covers no tree without a split.
  Proof(const Dataset& dataset, Runtime& runtime);

  // Chooses the root splits of the next runs: a share of them, or all. A share breaks no ties.
  void cover(std::optional<SplitRange> share);

  // Unless it is halted, the incumbent ends as the best tree, and the first of its equals. It may
  // be called again with tighter constraints, and keeps what it has proved. `heuristics`, if any,
  // take turns on its threads.
  Halt run(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start,
           PrimalHeuristics* heuristics);

  // A brief try at a sparse proof, before any heuristic. True if it ended as run() would.
  bool try_sparse(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start);

  void raise_floor(Cost floor);
  // These may be called from any thread during a run.
  Cost lower_bound() const;
  bool is_proved() const;  // that no covered tree beats the incumbent
  std::vector<Cost> bounds() const;
  void raise_bounds(int first_bin, std::span<const Cost> bounds);
  void give_up_from(int bin) { end_bin_ = std::clamp<int>(bin, first_bin_, end_bin_); }

  bool covers(int root_bin) const { return root_bin >= first_bin_ && root_bin < end_bin_; }
  const Multipliers& multipliers() const { return multipliers_; }
  std::int64_t relaxations() const { return relaxations_; }

 private:
  class Pass;
  // The splits that a pass is for: one of them, or all, as far as they could reach `target`.
  struct Scope {
    Cost target = kNoCost;
    int only = -1;
  };

  Proof(const Proof& deeper, int depth);
  void adopt(const ConstraintBasis& basis, Incumbent& incumbent, const Multipliers& start);
  void take_turn() override;
  void limit_tie_work();
  void raise_bound(int bin, Cost bound, const char* step);
  void solve();
  void solve_stump();
  void break_ties();
  void write_canonical_tree();

  bool solve_sparse();
  void sparse_pass(DualPoint& dual, Goal& goal, Scope scope, bool minimise);
  RelaxedCost deepen(DualPoint& dual, sparse::Size limit, const std::function<RelaxedCost()>& cap);
  RelaxedCost highest_cap(const Goal& goal) const;

  bool covers_all() const { return first_bin_ == 0 && end_bin_ == dataset_.root().n_bins(); }
  bool has_cheap_splits() const;
  // Whether the dynamic program's optimum is the problem's.
  bool is_unconstrained() const {
    return basis_->n_dimensions() == 0 && dataset_.space().is_free();
  }
  Cost bound(int bin) const { return std::max<Cost>(floor_, bounds_[bin]); }
  Cost limit(int bin, Scope scope) const;
  std::vector<int> open_bins(Scope scope) const;
  Cost least_bound(Scope scope) const;
  int least_bin(const std::vector<int>& bins) const;
  double dual_value(const DualPoint& dual, int bin) const;

  DualPoint& dual_at(const Multipliers& multipliers);
  DualPoint* best_dual(int bin) const;
  std::vector<Multipliers> guides(int bin) const;
  void pass(DualPoint& dual, Scope scope, bool minimise);
  DualPoint* tighten(Scope scope, const Multipliers& start);
  void relax_single_splits(Scope scope, std::vector<char>& visited);
  void enumerate(Scope scope);
  Floors floors(const DualPoint& dual, int bin) const;

  const Dataset& dataset_;
  Runtime& runtime_;
  int depth_;
  int first_bin_ = 0;
  std::atomic<int> end_bin_ = 0;
  bool is_share_ = false;
  const ConstraintBasis* basis_ = nullptr;
  Incumbent* incumbent_ = nullptr;
  PrimalHeuristics* heuristics_ = nullptr;
  bool is_first_run_ = true;
  std::vector<std::atomic<Cost>> bounds_;  // on the objective of a feasible tree, by root split
  std::atomic<Cost> floor_ = 0;
  mutable std::atomic<std::size_t> witness_ = 0;
  std::vector<std::unique_ptr<DualPoint>> duals_;
  std::int64_t clock_ = 0;
  Multipliers multipliers_;
  std::int64_t relaxations_ = 0;

  Pace pace_{runtime_};
};

}  // namespace paritree
