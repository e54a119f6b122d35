#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "stream/control/controller.hpp"
#include "stream/learner.hpp"
#include "stream/tree/tree.hpp"

namespace paritree::stream {

struct Learner::State {
  explicit State(Tree start) : tree(std::move(start)) { extend_controller(2); }

  Precision precision(const Answers& answers) const;
  Verdict decide(const Row& row, double probability, int group, Guess& guess) const;
  // Decides a row, and counts the decision.
  bool settle(const Row& row, double probability, int group);
  void learn(Node& node, const Row& row, int label, int group, const Estimate& estimate);

  // Decides or learns a batch, or both. `decisions` are those that its rows got earlier.
  template <bool kDecides, bool kLearns>
  void take(const Rows& batch, const Answers& answers, const std::uint8_t* decisions);
  void extend_controller(std::size_t groups);

  Tree tree;
  Controller controller;
  std::int64_t rows = 0;           // learnt
  std::vector<Outcomes> outcomes;  // by group
  std::uint64_t revision = 1;      // of the tree; not saved

  // Kept between calls only to spare their allocation.
  Block block;
  Estimate estimate;
  Guess guess;
};

}  // namespace paritree::stream
