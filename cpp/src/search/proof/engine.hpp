#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "search/proof/root/proof.hpp"

namespace paritree {

// A feasible tree, not yet polished.
struct Found {
  Tree tree;
  Cost objective = kNoCost;
  std::vector<std::int64_t> tie_key{};  // as in Outcome
  // Its place in the canonical order, if it is known to be the first of its equals on some columns.
  std::vector<int> order{};
};

// Bounds on the root's splits, by the table's column. They hold for any subset of the columns.
using ColumnBounds = std::map<int, std::vector<Cost>>;

// The search among the trees on one set of columns. It can solve under several sets of constraints
// in turn, and shares what it can between them. It cannot rule out a tree for its columns' cost.
class Engine {
 public:
  // `rows`, if given, are another's for the same problem and columns.
  Engine(const Problem& problem, SearchOptions options, Runtime& runtime,
         std::shared_ptr<const Dataset> rows = {});

  // Every call has the same constraints but for their upper limits, which never rise. So what one
  // solve proves holds for the next.
  void begin(const std::vector<Constraint>& constraints, std::optional<SplitRange> share = {},
             std::shared_ptr<const ColumnBounds> known = {});
  Halt step();
  bool is_done() const { return routine_.is_done(); }
  // From 1 for a proof that should soon end, down to 0 while it leaves a sketch to the heuristics.
  double hope() const;
  // For a stop that came too early: a few passes over the rows.
  void grow_first_tree(const std::vector<Constraint>& constraints);

  void offer(const Tree& tree);  // it need not be feasible, but each split divides the samples
  void cut_off(Cost objective);  // only trees below it are wanted
  void suggest(const Multipliers& multipliers);

  int depth() const { return space_.max_depth; }
  Found best() const;
  Cost objective() const { return incumbent_ ? incumbent_->objective() : carried_.objective; }
  Tree overspent() const;  // a tree that beats the best but for a column budget, if one is known
  Cost lower_bound() const;
  bool is_proved() const;
  ColumnBounds column_bounds() const;
  Multipliers multipliers() const;
  // Each is null until it is ready.
  std::shared_ptr<const Dataset> rows() const { return dataset_; }
  Proof* proof() const { return incumbent_ ? proof_.get() : nullptr; }
  PrimalHeuristics* heuristics() const { return has_first_trees_ ? heuristics_.get() : nullptr; }

 private:
  Routine solve(std::vector<Constraint> constraints, std::optional<SplitRange> share,
                std::shared_ptr<const ColumnBounds> known);
  void prepare(std::vector<Constraint> constraints, bool may_sketch);
  bool outgrows_sketch() const;

  const Problem& problem_;
  SearchOptions options_;
  Runtime& runtime_;
  TreeSpace space_;
  std::shared_ptr<const Dataset> dataset_;
  std::optional<Watch> watch_;
  Reservation basis_memory_{runtime_.control};
  std::unique_ptr<ConstraintBasis> basis_;
  std::unique_ptr<Incumbent> incumbent_;
  std::unique_ptr<PrimalHeuristics> heuristics_;
  std::unique_ptr<Proof> proof_;
  Found carried_;  // the best tree, while the sketch gives way to the exact data
  bool has_first_trees_ = false;
  Halt halt_ = Halt::none;  // of the last step
  Routine routine_;
};

}  // namespace paritree
