#pragma once

#include <memory>
#include <vector>

#include "search/proof/column_search.hpp"

namespace paritree {

// The subsolvers of one solve, and their weights.
class Portfolio {
 public:
  // The proof has begun. A share of it gets no ladder.
  Portfolio(ColumnSearch& proof, Runtime& runtime, Work begun_at, bool is_share);

  void run();                // to the proof's end
  bool is_climbing() const;  // whether the ladder has a rung left that must be solved
  const Scheduler& scheduler() const { return scheduler_; }

 private:
  ColumnSearch& proof_;
  std::vector<std::unique_ptr<Subsolver>> ladders_;
  std::vector<std::unique_ptr<Subsolver>> improvers_;
  Scheduler scheduler_;
};

}  // namespace paritree
