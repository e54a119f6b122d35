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
  // call proves holds for the next. If its best tree overspends a column budget, it may leave
  // the proof undone and the status `running`.
  Outcome solve(const std::vector<Constraint>& constraints);
  Outcome outcome(Status status) const;

  // Null until the exact rows are prepared.
  Proof* proof() const { return incumbent_ ? proof_.get() : nullptr; }
  // These need a proof. The tree is polished, and need not be feasible.
  const Dataset& dataset() const { return *dataset_; }
  void offer(const Tree& tree);

 private:
  void prepare(std::vector<Constraint> constraints, bool sketches);
  void prepare_first_tree(const std::vector<Constraint>& constraints);
  // Returns the search's status, or nothing if the exact data is to take the sketch's place.
  std::optional<Status> search_sketch();
  bool outgrows_sketch() const;
  bool overspends() const;
  Status prove();

  const Problem& problem_;
  const SearchOptions& options_;
  Runtime& runtime_;
  TreeSpace space_;
  std::optional<Dataset> dataset_;
  std::optional<Watch> watch_;
  Reservation basis_memory_{runtime_.control};
  std::unique_ptr<ConstraintBasis> basis_;
  std::unique_ptr<Incumbent> incumbent_;
  std::unique_ptr<Proof> proof_;
  Multipliers multipliers_;
  Outcome sketched_;  // the best tree, while the sketch gives way to the exact data
  mutable std::pair<CandidatePtr, Tree> polished_;
};

}  // namespace paritree
