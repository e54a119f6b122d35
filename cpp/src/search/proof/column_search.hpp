#pragma once

#include <memory>
#include <vector>

#include "search/proof/engine.hpp"

namespace paritree {

// The proof, by branch and bound over sets of columns. A tree that overspends a column budget must
// give up one of its columns, so each branch rules out one. Without a budget there is one branch.
class ColumnSearch {
 public:
  // Both are as for an Engine.
  ColumnSearch(const Problem& problem, const SearchOptions& options, Runtime& runtime,
               std::shared_ptr<const Dataset> rows = {});
  void begin(std::vector<Constraint> constraints, std::optional<SplitRange> share = {});

  double hope() const { return running_ ? running_->hope() : 1; }
  void take_turn();
  bool is_done() const { return open_.empty(); }
  void grow_first_tree();

  void offer(const Found& found);
  void cut_off(Cost objective) { cutoff_ = std::min(cutoff_, objective); }

  Found best() const;
  Cost objective() const;
  Cost lower_bound() const;
  const Problem& problem() const { return problem_; }
  const SearchOptions& options() const { return options_; }
  const std::vector<Constraint>& constraints() const { return constraints_; }
  std::vector<int> columns() const;  // those allowed
  Engine& whole() { return whole_; }
  Engine* running() const { return running_; }  // null between branches

 private:
  // The trees that use all of `kept`, and otherwise only `others`.
  struct Branch {
    std::vector<int> kept;
    std::vector<int> others;
    Cost bound = 0;
    std::shared_ptr<const ColumnBounds> root_bounds{};
  };

  bool affords(std::vector<int> columns, std::initializer_list<int> more) const;
  std::vector<int> upper_columns(const Tree& tree) const;
  Cost wanted_below() const;
  void open_branch();
  bool gives_way() const;
  void close_branch();
  void push(Branch branch);

  const Problem& problem_;
  SearchOptions options_;
  Runtime& runtime_;
  Engine whole_;
  std::vector<Constraint> constraints_;
  std::vector<Branch> open_;  // while an engine runs, the last is its own
  std::optional<Engine> narrowed_;
  Engine* running_ = nullptr;
  Found best_;
  Cost cutoff_ = kNoCost;
  Cost closed_bound_ = kNoCost;
};

}  // namespace paritree
