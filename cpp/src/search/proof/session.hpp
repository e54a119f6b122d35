#pragma once

#include "search/proof/portfolio.hpp"

namespace paritree {

// A search, from the checked options to recounted outcomes. It may stop and resume, and several
// sessions of one problem may share its proof by root splits.
class Session {
 public:
  Session(const Problem& problem, SearchOptions options);

  // As for an Engine. The tree meets the constraints on the true amounts too.
  Outcome solve(std::vector<Constraint> constraints);
  Control& control() { return control_; }

  // Searches on, with the time limit, splits and callbacks of `turn`. A share of the splits is
  // "optimal" once it is finished, and its tree is not recounted. The lower bound holds for all.
  Outcome resume(const SearchOptions& turn);

  // The rest is for use between searches or in the progress callback, once the rows are prepared.
  // Whether the proof is under way, and of a kind that goes root split by root split.
  bool is_divisible();
  int max_depth();
  // A guess of each root split's work, and the bound on the feasible trees that start with it.
  std::vector<double> split_work();
  std::vector<Cost> bounds();
  // Takes a tree, or bounds on trust, from another session.
  void offer(const Tree& tree);
  void raise_bounds(int first, std::span<const Cost> bounds);
  // Shortens the share in hand.
  void give_up_from(int split);

 private:
  Proof& prepared();
  bool report();
  Outcome outcome(Status status);
  Outcome run(const std::vector<Constraint>& constraints);
  void grow_late_tree();
  void admit_leaves(const std::vector<Constraint>& stated, Outcome& outcome) const;

  const Problem& problem_;
  SearchOptions options_;
  Control control_;
  Runtime runtime_;
  ColumnSearch search_;
  Portfolio portfolio_;
  std::pair<Tree, Tree> polished_;           // before and after
  std::map<std::size_t, BigInt> tightened_;  // upper limits, by constraint
};

}  // namespace paritree
