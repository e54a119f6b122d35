#include <algorithm>
#include <cmath>
#include <limits>

#include "c_api/boundary.hpp"
#include "c_api/fit.hpp"
#include "core/recount.hpp"

namespace paritree::c_api {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

// On the caller's own numbers, which the search may have rounded.
struct Sums {
  Sum weight, selected, errors, cost;
};

Sums add_up(const Problem& problem, const Targets& targets, const Rules& rules, const Tree& tree) {
  Sums sums;
  for (std::size_t row = 0; row < targets.labels.size(); ++row) {
    const double weight = targets.weights.empty() ? 1 : targets.weights[row];
    const int decision = decide(problem.table(), tree, 0, row), label = targets.labels[row];
    const double error = decision != label ? weight : 0;
    sums.weight.add(weight);
    sums.errors.add(error);
    sums.selected.add(problem.cells().is_positive[decision] ? weight : 0);
    sums.cost.add(!rules.costs.empty() ? weight * rules.costs[row * targets.n_classes + decision]
                  : rules.class_weight.empty() ? error
                                               : error * rules.class_weight[label]);
  }
  sums.cost.add(rules.leaf_penalty * sums.weight.value() * static_cast<double>(tree.size() / 2));
  return sums;
}

std::int32_t public_status(Status status) {
  if (status == Status::optimal) return PARITREE_STATUS_OPTIMAL;
  if (status == Status::time_limit) return PARITREE_STATUS_TIME_LIMIT;
  if (status == Status::work_limit) return PARITREE_STATUS_WORK_LIMIT;
  if (status == Status::memory_limit) return PARITREE_STATUS_MEMORY_LIMIT;
  return PARITREE_STATUS_INTERRUPTED;
}

}  // namespace

paritree_result conclude(const Problem& problem, const Targets& targets, const Rules& rules,
                         const Outcome& outcome) {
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
  const Sums sums = add_up(problem, targets, rules, outcome.tree);
  const std::optional<Gaps> widest = gaps(problem.cells(), problem.grouping(), counted.selected);
  paritree_result result{};
  result.work = outcome.work;
  result.status = public_status(outcome.status);
  result.objective = sums.cost.value();
  result.lower_bound =
      outcome.lower_bound == outcome.objective
          ? result.objective
          : std::min(problem.objective().value(outcome.lower_bound), result.objective);
  result.errors = sums.errors.value();
  result.accuracy = 1 - result.errors / sums.weight.value();
  result.selection_rate = sums.selected.value() / sums.weight.value();
  result.disparity = widest ? widest->disparity.to_double() : kUndefined;
  result.ratio = widest && widest->ratio ? widest->ratio->to_double() : kUndefined;
  return result;
}

}  // namespace paritree::c_api
