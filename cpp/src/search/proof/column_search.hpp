#pragma once

#include <memory>
#include <vector>

#include "search/proof/engine.hpp"

namespace paritree {

// Branch and bound over sets of columns. A tree that overspends a column budget must give up one
// of its columns, so each branch rules out one. Without a budget, the first branch is the last.
class ColumnSearch {
 public:
  ColumnSearch(const Problem& problem, const SearchOptions& options, Runtime& runtime);

  // As for an Engine.
  Outcome solve(const std::vector<Constraint>& constraints);
  Outcome outcome(Status status) const;
  Engine& whole() { return whole_; }

 private:
  // The trees that use all of `kept`, and otherwise only `others`.
  struct Branch {
    std::vector<int> kept;
    std::vector<int> others;
    Cost bound;
  };

  bool affords(std::vector<int> columns, std::initializer_list<int> more) const;
  void push(Branch branch);
  void divide(Branch branch, const Outcome& overspent);
  void keep_if_affordable(Outcome& best, const Outcome& found) const;

  const Problem& problem_;
  const SearchOptions& options_;
  Runtime& runtime_;
  Engine whole_;
  std::vector<Branch> open_;  // while an engine runs, the last is its own
  const Engine* running_ = nullptr;
  Outcome best_;
};

}  // namespace paritree
