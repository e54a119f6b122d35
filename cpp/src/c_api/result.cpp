#include "c_api/result.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "c_api/boundary.hpp"
#include "core/recount.hpp"

namespace paritree::c_api {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

// The weight of all the rows, and of those selected.
std::pair<double, double> totals(const Problem& problem, const Recount& counted) {
  const auto n_cells =
      *std::max_element(problem.row_cells().begin(), problem.row_cells().end()) + 1;
  const auto total = [&](const std::vector<std::int64_t>& weights) {
    return static_cast<double>(
        std::accumulate(weights.begin(), weights.begin() + n_cells, std::int64_t{0}));
  };
  return {total(problem.cells().weights), total(counted.selected)};
}

std::int32_t public_status(Status status) {
  if (status == Status::optimal) return PARITREE_STATUS_OPTIMAL;
  if (status == Status::time_limit) return PARITREE_STATUS_TIME_LIMIT;
  if (status == Status::memory_limit) return PARITREE_STATUS_MEMORY_LIMIT;
  return PARITREE_STATUS_INTERRUPTED;
}

}  // namespace

paritree_result conclude(const Problem& problem, const Outcome& outcome) {
  if (outcome.status == Status::infeasible) {
    throw Failure(PARITREE_INFEASIBLE,
                  "No tree of this depth meets the constraints; this is proved. Loosen one of "
                  "them, or allow a deeper tree.");
  }
  if (outcome.tree.empty()) {
    throw Failure(PARITREE_NO_TREE_FOUND,
                  std::string("The search stopped (") + status_name(outcome.status) +
                      ") before it found a tree that meets the constraints. One may still exist.");
  }
  const Recount counted = recount(problem, outcome.tree);
  if (!counted.feasible || counted.objective != outcome.objective) {
    throw Failure(PARITREE_INTERNAL_ERROR,
                  "The tree failed its recount. This is a bug in paritree: please report it.");
  }
  const auto [weight, selected] = totals(problem, counted);
  const std::optional<Gaps> widest = gaps(problem.cells(), problem.grouping(), counted.selected);
  paritree_result result{};
  result.struct_size = sizeof result;
  result.status = public_status(outcome.status);
  result.objective = problem.objective().value(counted.objective);
  result.lower_bound = problem.objective().value(outcome.lower_bound);
  result.errors = static_cast<double>(counted.errors) * problem.weight_unit();
  result.accuracy = 1 - static_cast<double>(counted.errors) / weight;
  result.selection_rate = selected / weight;
  result.disparity = widest ? widest->disparity.to_double() : kUndefined;
  result.ratio = widest && widest->ratio ? widest->ratio->to_double() : kUndefined;
  return result;
}

}  // namespace paritree::c_api
