#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <random>

#include "search/data/region.hpp"
#include "search/heuristics/incumbent.hpp"
#include "search/heuristics/lookahead.hpp"
#include "search/lagrangian/cutting_planes.hpp"
#include "search/runtime/routine.hpp"

namespace paritree {

// Finds good feasible trees early (primal.cpp), and better ones step by step (steps.cpp). It proves
// nothing, and a finished search's tree does not depend on it.
class PrimalHeuristics {
 public:
  enum Step { kLookAhead, kWiden, kShake, kSweep };

  PrimalHeuristics(const Dataset& dataset, const ConstraintBasis& basis, Incumbent& incumbent,
                   int depth, Multipliers multipliers, std::uint64_t seed = 0);

  // A shallow greedy tree brought within the constraints, for a few passes over the rows.
  void first_tree(Worker& worker);
  // A greedy tree, then multipliers found with cheap trees.
  Routine start(Runtime& runtime);
  Multipliers multipliers() const;
  void move_to(Multipliers multipliers);

  // Chooses a tree's last level anew: at the multipliers that suit it, and then within the
  // constraints. The results join the pool. Nothing is done if there are no constraints.
  std::optional<Candidate> resolve_last_level(const Subtree& tree, Worker& worker);

  // Threads may take steps at once, as many as have room.
  bool can_take(Step step) const;
  void take(Step step, Worker& worker);
  std::size_t most_threads(const Control& control) const;

 private:
  struct Widening {
    int effort = 1;
    int next = 0;
    std::vector<int> roots;
  };

  Relaxation relaxation(const Multipliers& multipliers) const;
  std::shared_ptr<const RelaxedProblem> relaxed(Worker& worker);
  CuttingPlaneModel model() const;
  bool is_settled(const CuttingPlaneModel& model, const Multipliers& target,
                  const Multipliers& multipliers) const;
  Cost tolerance() const;

  Candidate close(const RelaxedProblem& relaxed, const Subtree& tree, Worker& worker) const;
  void submit(const Candidate& candidate);
  Candidate bring_within(const Subtree& tree, const RelaxedProblem& grown_at, int depth,
                         Worker& worker);
  std::optional<Candidate> resolve_last_level(const Subtree& tree, int depth, Worker& worker);
  bool try_multipliers(TrustRegion& region, int effort, Worker& worker);
  Candidate descend(Candidate candidate, const ConstraintBasis& basis, double penalty,
                    Worker& worker);
  Candidate repair(Candidate candidate, double first_penalty, Worker& worker);

  bool look_ahead(Worker& worker);
  void widen(Worker& worker);
  void shake(std::mt19937_64& random, Worker& worker);
  void sweep(std::mt19937_64& random, Worker& worker);
  Subtree regrow(const Subtree& tree, Region region, int depth, const RelaxedProblem& relaxed,
                 std::mt19937_64& random, Worker& worker) const;
  CandidatePtr tree_to_improve(std::mt19937_64& random) const;
  void walk_to(Candidate candidate, std::mt19937_64& random);

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Incumbent& incumbent_;
  int depth_;

  std::mutex lookahead_mutex_;  // guards these three
  std::shared_ptr<const RelaxedProblem> looked_at_;
  std::optional<Lookahead> lookahead_;
  int n_looks_ = 0;
  std::atomic<bool> has_seen_all_ = false;

  mutable std::mutex mutex_;  // guards all below
  Multipliers multipliers_;
  std::shared_ptr<const RelaxedProblem> relaxed_;
  std::deque<CandidatePtr> outsized_;  // the figures of trees too large for the pool
  Widening widening_;
  int n_sweeps_ = 0;
  CandidatePtr walker_;  // the tree being changed, which may be a little worse than the best
  std::atomic<std::uint64_t> next_seed_;
};

}  // namespace paritree
