#pragma once

#include <cstdint>

#include "stream/control/group_model.hpp"
#include "stream/tree/node.hpp"

namespace paritree::stream {

// What one learner makes of a single row. A row is mostly decided and then learnt, so the caller
// keeps this between calls, and the second finds its work done.
struct Appraisal {
  Record record;
  Block block;
  Node* node = nullptr;
  Estimate estimate;
  Guess guess;
  Precision precision = Precision::kSide;
  bool known = false;          // the row has no new column or category
  std::uint64_t revision = 0;  // the learner's, when this was made
};

}  // namespace paritree::stream
