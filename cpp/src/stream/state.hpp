#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "stream/control/controller.hpp"
#include "stream/learner.hpp"
#include "stream/tree/tree.hpp"

namespace paritree::stream {

struct Learner::State {
  explicit State(Tree start) : tree(std::move(start)) {}

  // Learns a block of rows or the start of one, and returns how many.
  std::size_t learn_some(const Rows& batch, std::size_t start, const Answers& answers);

  Tree tree;
  Controller controller;
  std::int64_t rows = 0;
  std::array<std::int64_t, 8> outcomes{};

  // Kept between calls only to spare their allocation.
  Block block;
  Estimate estimate;
};

}  // namespace paritree::stream
