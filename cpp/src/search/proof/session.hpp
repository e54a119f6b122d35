#pragma once

#include "search/proof/column_search.hpp"

namespace paritree {

// One call of the search, from the checked options to recounted outcomes.
class Session {
 public:
  Session(const Problem& problem, SearchOptions options);

  // As for an Engine. The tree meets the constraints on the true amounts too.
  Outcome solve(std::vector<Constraint> constraints);
  Control& control() { return control_; }

 private:
  bool report();
  Outcome stamped(Outcome outcome) const;
  Outcome solve_rounded(const std::vector<Constraint>& constraints);
  void fall_back_on_a_leaf(const std::vector<Constraint>& constraints, Outcome& outcome) const;
  void readmit_leaves(const std::vector<Constraint>& stated, Outcome& outcome) const;

  const Problem& problem_;
  SearchOptions options_;
  bool is_idle_part_ = false;
  Control control_;
  Runtime runtime_;
  ColumnSearch search_;
  std::map<std::size_t, BigInt> tightened_;  // upper limits, by constraint
};

}  // namespace paritree
