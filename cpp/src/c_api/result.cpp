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

double total(const std::vector<std::int64_t>& weights) {
  return static_cast<double>(std::accumulate(weights.begin(), weights.end(), std::int64_t{0}));
}

// Each present group's selected share of the labels that are counted. Empty if any is undefined.
std::vector<double> rates(const Cells& cells, const Recount& counted, bool positives,
                          bool negatives) {
  std::vector<double> found;
  for (int group = 0; group < cells.n_groups; ++group) {
    std::int64_t present = 0, weight = 0, selected = 0;
    for (int label = 0; label < cells.n_classes; ++label) {
      const int cell = group * cells.n_classes + label;
      present += cells.weights[cell];
      if (!(cells.is_positive[label] ? positives : negatives)) continue;
      weight += cells.weights[cell];
      selected += counted.selected[cell];
    }
    if (present == 0) continue;
    if (weight == 0) return {};
    found.push_back(static_cast<double>(selected) / static_cast<double>(weight));
  }
  return found;
}

void compare_groups(const Problem& problem, const Recount& counted, paritree_result& result) {
  const Fairness fairness = problem.rules().fairness;
  const Cells& cells = problem.cells();
  std::vector<std::vector<double>> compared;
  if (fairness == Fairness::equalized_odds) {
    compared = {rates(cells, counted, true, false), rates(cells, counted, false, true)};
  } else {
    compared = {rates(cells, counted, fairness != Fairness::predictive_equality,
                      fairness != Fairness::equal_opportunity)};
  }
  result.disparity = 0;
  result.ratio = 1;
  for (const std::vector<double>& by_group : compared) {
    if (by_group.size() < 2) {
      result.disparity = result.ratio = kUndefined;
      return;
    }
    const auto [low, high] = std::minmax_element(by_group.begin(), by_group.end());
    result.disparity = std::max(result.disparity, *high - *low);
    const bool defined = *high > 0 && !std::isnan(result.ratio);
    result.ratio = defined ? std::min(result.ratio, *low / *high) : kUndefined;
  }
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
  const double weight = total(problem.cells().weights);
  paritree_result result{};
  result.struct_size = sizeof result;
  result.status = public_status(outcome.status);
  result.objective = static_cast<double>(counted.objective) * problem.cost_unit();
  result.lower_bound = static_cast<double>(outcome.lower_bound) * problem.cost_unit();
  result.errors = static_cast<double>(counted.errors) * problem.weight_unit();
  result.accuracy = 1 - static_cast<double>(counted.errors) / weight;
  result.selection_rate = total(counted.selected) / weight;
  compare_groups(problem, counted, result);
  return result;
}

}  // namespace paritree::c_api
