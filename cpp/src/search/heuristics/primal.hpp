#pragma once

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
  enum Step { kLookAhead, kShake, kRegrow };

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
  Relaxation relaxation(const Multipliers& multipliers) const;
  std::shared_ptr<const RelaxedProblem> relaxed(Worker& worker);
  CuttingPlaneModel model() const { return {incumbent_.pool(), basis_, dataset_.total_cost()}; }
  bool is_settled(const CuttingPlaneModel& model, const Multipliers& target,
                  const Multipliers& multipliers) const;

  Candidate close(const RelaxedProblem& relaxed, const Subtree& tree, Worker& worker) const;
  Candidate bring_within(const Subtree& tree, const RelaxedProblem& grown_at, int depth,
                         Worker& worker);
  std::optional<Candidate> resolve_last_level(const Subtree& tree, int depth, Worker& worker);
  bool try_multipliers(TrustRegion& region, int effort, Worker& worker);
  Candidate descend(Candidate candidate, const ConstraintBasis& basis, double penalty,
                    Worker& worker);
  void repair(Candidate candidate, double first_penalty, Worker& worker);

  bool look_ahead(Worker& worker);
  void shake(std::mt19937_64& random, Worker& worker);
  void regrow(std::mt19937_64& random, Worker& worker);

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Incumbent& incumbent_;
  int depth_;

  std::mutex lookahead_mutex_;  // guards these three
  std::shared_ptr<const RelaxedProblem> looked_at_;
  std::optional<Lookahead> lookahead_;
  int n_looks_ = 0;
  std::atomic<bool> has_seen_all_ = false;

  mutable std::mutex mutex_;  // guards these two
  Multipliers multipliers_;
  std::shared_ptr<const RelaxedProblem> relaxed_;

  std::atomic<unsigned> n_shakes_ = 0;
  std::atomic<int> n_regrowths_ = 0;
  std::atomic<std::uint64_t> next_seed_;
};

}  // namespace paritree
