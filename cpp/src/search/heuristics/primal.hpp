#pragma once

#include <array>
#include <deque>
#include <memory>
#include <mutex>
#include <random>

#include "search/data/region.hpp"
#include "search/heuristics/incumbent.hpp"
#include "search/lagrangian/cutting_planes.hpp"

namespace paritree {

// Finds good feasible trees early (primal.cpp), and better ones for as long as it is given time
// (steps.cpp). It proves nothing, and a finished search's tree does not depend on it.
class PrimalHeuristics {
 public:
  PrimalHeuristics(const Dataset& dataset, const ConstraintBasis& basis, Incumbent& incumbent,
                   Runtime& runtime, Multipliers multipliers);

  // A shallow greedy tree brought within the constraints, for a few passes over the rows.
  void first_tree();
  // A greedy tree, then multipliers found with cheap trees. The depth is 2 or more.
  void start();
  Multipliers multipliers() const;

  // Chooses a tree's last level anew: at the multipliers that suit it, and then within the
  // constraints. The results join the pool. Nothing is done if there are no constraints.
  std::optional<Candidate> resolve_last_level(const Subtree& tree, Worker& worker);

  // Takes a step if the heuristics are behind their share of the time. Any thread may call it.
  void interlude(bool proof_is_hopeless);
  // Takes one step.
  void step();

 private:
  enum Step { kWiden, kShake, kSweep };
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
  double seconds_spent() const;

  Candidate close(const RelaxedProblem& relaxed, const Subtree& tree) const;
  void submit(const Candidate& candidate);
  Candidate bring_within(const Subtree& tree, const RelaxedProblem& grown_at, int depth,
                         Worker& worker);
  std::optional<Candidate> resolve_last_level(const Subtree& tree, int depth, Worker& worker);
  void find_multipliers(int effort, int most_steps, Worker& worker);
  Candidate descend(Candidate candidate, const ConstraintBasis& basis, double penalty,
                    Worker& worker);
  Candidate repair(Candidate candidate, double first_penalty, Worker& worker);

  void widen(Worker& worker);
  void shake(std::mt19937_64& random, Worker& worker);
  void sweep(std::mt19937_64& random, double deadline);
  Subtree regrow(const Subtree& tree, Region region, int depth, const RelaxedProblem& relaxed,
                 std::mt19937_64& random, Worker& worker) const;
  CandidatePtr tree_to_improve(std::mt19937_64& random) const;
  void walk_to(Candidate candidate, std::mt19937_64& random);

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Incumbent& incumbent_;
  Runtime& runtime_;
  int depth_;
  double born_;

  mutable std::mutex mutex_;  // guards all below
  Multipliers multipliers_;
  std::shared_ptr<const RelaxedProblem> relaxed_;
  std::deque<CandidatePtr> outsized_;  // the figures of trees too large for the pool
  Widening widening_;
  int n_sweeps_ = 0;
  CandidatePtr walker_;  // the tree being changed, which may be a little worse than the best
  std::uint64_t n_steps_ = 0;
  std::array<double, 3> seconds_{};  // by kind of step
  double seconds_at_last_gain_ = 0;
};

}  // namespace paritree
