#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/heuristics/primal.hpp"
#include "search/proof/proof.hpp"
#include "search/search.hpp"

namespace paritree {

// One problem's search, from the coded samples to a recounted outcome. It can solve under several
// sets of constraints in turn, and shares what it can between them.
class Engine {
 public:
  // With `keep_groups`, later constraints may tell apart groups that the problem's do not.
  Engine(const Problem& problem, const SearchOptions& options, bool keep_groups);

  // Every call has the same constraints but for their upper limits, which never rise. So what
  // one call proves holds for the next.
  Outcome solve(const std::vector<Constraint>& constraints);

  Control& control() { return control_; }

 private:
  void prepare(std::vector<Constraint> constraints);
  Halt prove();
  bool report();
  Outcome outcome(Status status) const;
  Tree best_constant_tree(const std::vector<Constraint>& constraints) const;

  const Problem& problem_;
  const SearchOptions& options_;
  bool keep_groups_;
  Control control_;
  Runtime runtime_;
  std::optional<Dataset> dataset_;
  std::optional<Watch> watch_;
  Reservation basis_memory_{control_};
  std::unique_ptr<ConstraintBasis> basis_;
  std::unique_ptr<Incumbent> incumbent_;
  std::unique_ptr<Proof> proof_;
  Multipliers multipliers_;
  bool canonical_ = false;
  mutable std::pair<CandidatePtr, Tree> polished_;
};

}  // namespace paritree
