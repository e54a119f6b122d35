#pragma once

#include <cstdint>
#include <unordered_map>

#include "search/dp/row_costs.hpp"

namespace paritree {

// Grows deep trees under fixed multipliers by scoring each split with a completion of its sides.
// Level 0 is greedy. A higher level completes many splits at level 0, the best few of those at
// level 1, and so on, until the one that is left is completed at its own level.
//
// Completions are remembered by their set of rows, so a call that is stopped loses next to nothing.
// It heeds only the depth, proves nothing, and is for one thread at a time.
class Lookahead {
 public:
  Lookahead(const RowCosts& costs, int depth, Control& control)
      : costs_(costs), depth_(depth), memory_(control) {}

  // Each node takes a pass over a bitset of all the rows, which a large table cannot afford.
  static bool suits(const Dataset& dataset);

  // Completes the root at the next level. False if that cannot give a better tree.
  bool advance(Worker& worker);
  // The best so far. Its last level may be open.
  Solved tree(Worker& worker);

 private:
  class Walk;
  struct Completion {
    RelaxedCost cost = kNoRelaxedCost;
    int split = -1;
    int level = -1;  // the highest that is finished
  };

  void remember(std::uint64_t key, Completion completion);

  const RowCosts& costs_;
  int depth_;
  int level_ = 0;
  // By a hash of the rows and the depth. A collision can only spoil a guess.
  std::unordered_map<std::uint64_t, Completion> known_;
  Reservation memory_;
};

}  // namespace paritree
