#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/problem.hpp"
#include "core/tree.hpp"
#include "search/runtime/scheduler.hpp"
#include "simd/kernels.hpp"

namespace paritree {

// Where a search stands. Objectives are in units of Objective::unit.
struct Outcome {
  Status status = Status::running;
  Tree tree;  // empty while no feasible tree is known; else polished, and in the end recounted
  Cost objective = 0;
  Cost lower_bound = 0;
  double seconds = 0;
  std::vector<double> multipliers;  // the best known multiplier of each constraint
  // The tree's depth and root split. Of equally good trees, the least comes first.
  std::vector<std::int64_t> tie_key;
  Work work = 0;
  std::string kernels;
  std::vector<Effort> efforts;  // by subsolver
  std::int64_t subproblems = 0;
  std::int64_t relaxations = 0;
};

// Some of the root's splits, by their bins.
struct SplitRange {
  int first;
  int end;
};

struct SearchOptions {
  std::optional<int> max_depth = 3;  // none needs a cost for a split, or a limit on the leaves
  std::optional<double> time_limit;  // seconds
  std::optional<Work> work_limit;
  std::optional<std::size_t> memory_limit;  // bytes; by default half of the machine's memory
  int threads = 1;
  std::optional<simd::KernelTable> kernels;  // by default the fastest

  // Both are called on the calling thread, about ten times a second. Returning true stops the
  // search as interrupted. They must not throw.
  std::function<bool()> cancelled;
  std::function<bool(const Outcome&)> progress;

  std::vector<Tree> starts;                 // they need not be feasible
  std::vector<double> multipliers;          // Outcome::multipliers of a similar search
  Cost known_lower_bound = 0;               // taken on trust
  std::optional<Cost> cutoff;               // only trees of a lower objective are feasible
  std::optional<std::vector<int>> columns;  // the only ones allowed

  // For tests: an optimal tree. The first step that cuts it off throws std::logic_error.
  Tree watched;

  bool is_rung = false;  // of a ladder: it takes no sketch, and breaks no ties

  // A share of a proof: only these root splits are searched, and ties are left unbroken. It is
  // for Session::resume.
  std::optional<SplitRange> splits;
};

// Both throw std::invalid_argument for bad options. A limit is a status, not an exception.
Outcome search(const Problem& problem, const SearchOptions& options);

// Each non-dominated pair of objective and disparity, the most accurate first.
std::vector<Outcome> frontier(const Problem& problem, const SearchOptions& options);

}  // namespace paritree
