#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <random>

#include "search/heuristics/incumbent.hpp"
#include "search/lagrangian/cutting_planes.hpp"

namespace paritree {

// Finds good feasible trees early, and better ones for as long as it is given time. It proves
// nothing, and a finished search's tree does not depend on it.
class PrimalHeuristics {
 public:
  PrimalHeuristics(const Dataset& dataset, const ConstraintBasis& basis, Incumbent& incumbent,
                   Runtime& runtime, Multipliers multipliers);

  // A greedy tree, then multipliers found with cheap trees. The depth is 2 or more.
  void start();
  Multipliers multipliers() const;

  // Chooses a tree's last level anew: at the multipliers that suit it, and then within the
  // constraints. The results join the pool. Nothing is done if there are no constraints, or memory
  // is short.
  std::optional<Candidate> resolve_last_level(const Subtree& tree, Worker& worker);

  // Takes a step if the heuristics is behind its share of the time. Any thread may call it.
  void interlude(bool proof_is_hopeless);
  // Takes one step.
  void step();

 private:
  struct Widening {
    int effort = 1;
    int next = 0;
    std::vector<int> roots;
  };

  Relaxation relaxation(const Multipliers& multipliers) const;
  std::shared_ptr<const RelaxedProblem> relaxed(Worker& worker);
  bool is_settled(const CuttingPlaneModel& model, const Multipliers& target,
                  const Multipliers& multipliers) const;
  Cost tolerance() const;

  Candidate close(const RelaxedProblem& relaxed, const Subtree& tree) const;
  void find_multipliers(int effort, int most_steps, Worker& worker);
  void submit(const Candidate& candidate);
  Candidate repair(Candidate candidate, double first_penalty, Worker& worker);
  void widen(Worker& worker);
  void shake(std::mt19937_64& random, Worker& worker);
  Subtree regrow(const Subtree& tree, const NodeData& node, int depth,
                 const RelaxedProblem& relaxed, std::mt19937_64& random, Worker& worker) const;

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  Incumbent& incumbent_;
  Runtime& runtime_;
  int depth_;
  double born_;

  mutable std::mutex mutex_;  // guards all below
  Multipliers multipliers_;
  std::shared_ptr<const RelaxedProblem> relaxed_;
  Widening widening_;
  CandidatePtr walker_;  // the tree being shaken, which may be a little worse than the best
  std::uint64_t n_steps_ = 0;
  double seconds_[2] = {0, 0};  // spent widening and shaking
  double seconds_at_last_gain_ = 0;
};

}  // namespace paritree
