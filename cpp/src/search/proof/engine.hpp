#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "search/heuristics/primal.hpp"
#include "search/proof/proof.hpp"
#include "search/search.hpp"

namespace paritree {

// The search among the trees on one set of columns, with no regard to what columns cost. It can
// solve under several sets of constraints in turn, and shares what it can between them.
class Engine {
 public:
  Engine(const Problem& problem, const SearchOptions& options, Runtime& runtime);

  // Every call has the same constraints but for their upper limits, which never rise. So what one
  // call proves holds for the next. If its first tree overspends a column budget, it leaves the
  // proof undone and the status `running`.
  Outcome solve(const std::vector<Constraint>& constraints);
  Outcome outcome(Status status) const;

 private:
  void prepare(std::vector<Constraint> constraints);
  Status prove();

  const Problem& problem_;
  const SearchOptions& options_;
  Runtime& runtime_;
  std::optional<Dataset> dataset_;
  std::optional<Watch> watch_;
  Reservation basis_memory_{runtime_.control};
  std::unique_ptr<ConstraintBasis> basis_;
  std::unique_ptr<Incumbent> incumbent_;
  std::unique_ptr<Proof> proof_;
  Multipliers multipliers_;
  bool canonical_ = false;
  mutable std::pair<CandidatePtr, Tree> polished_;
};

}  // namespace paritree
