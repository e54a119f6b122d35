#pragma once

#include "search/proof/column_search.hpp"

namespace paritree {

// The subsolvers and their weights.
struct Portfolio {
  // Runs a proof that has begun to its end, in turns with the others. A share gets no ladder.
  void run(ColumnSearch& proof, Runtime& runtime, Work begun_at, bool is_share);

  std::vector<Effort> efforts;  // over all the runs
  bool is_climbing = false;     // the ladder has a rung left that the search must not fall behind
};

}  // namespace paritree
