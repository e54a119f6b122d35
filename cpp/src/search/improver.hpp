#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <random>

#include "search/incumbent.hpp"
#include "search/price_model.hpp"

namespace paritree {

// Finds good feasible trees early, and better ones for as long as it is given time. It proves
// nothing, and a finished search's tree does not depend on it.
class Improver {
 public:
  Improver(const Dataset& dataset, const Limits& limits, Incumbent& incumbent, Runtime& runtime,
           int depth, Prices prices);

  // A greedy tree, then prices found with cheap trees. The depth is 2 or more.
  void start();
  Prices prices() const;

  // Chooses a tree's last level anew: at the prices that suit it, and then within the limits. The
  // results join the pool. Nothing is done if there are no constraints, or memory is short.
  std::optional<Candidate> refinish(const Subtree& tree, Worker& worker);

  // Takes a step if the improver is behind its share of the time. Any thread may call it.
  void interlude(bool proof_is_hopeless);
  // Takes one step.
  void step();

 private:
  struct Widening {
    int effort = 1;
    int next = 0;
    std::vector<int> roots;
  };

  Tariff tariff(const Prices& prices) const;
  std::shared_ptr<const Pricing> pricing(Worker& worker);
  bool is_settled(const PriceModel& model, const Prices& target, const Prices& prices) const;
  Cost tolerance() const;

  Candidate close(const Pricing& pricing, const Subtree& tree) const;
  void find_prices(int effort, int most_steps, Worker& worker);
  void submit(const Candidate& candidate);
  Candidate repair(Candidate candidate, double first_penalty, Worker& worker);
  void widen(Worker& worker);
  void shake(std::mt19937_64& random, Worker& worker);
  Subtree regrow(const Subtree& tree, const View& view, int depth, const Pricing& pricing,
                 std::mt19937_64& random, Worker& worker) const;

  const Dataset& dataset_;
  const Limits& limits_;
  Incumbent& incumbent_;
  Runtime& runtime_;
  int depth_;
  double born_;

  mutable std::mutex mutex_;  // guards all below
  Prices prices_;
  std::shared_ptr<const Pricing> pricing_;
  Widening widening_;
  CandidatePtr walker_;  // the tree being shaken, which may be a little worse than the best
  std::uint64_t n_steps_ = 0;
  double seconds_[2] = {0, 0};  // spent widening and shaking
  double seconds_at_last_gain_ = 0;
};

}  // namespace paritree
