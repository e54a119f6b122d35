#include "c_api/fit.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <memory>
#include <thread>
#include <utility>

#include "c_api/boundary.hpp"
#include "c_api/tree.hpp"

using namespace paritree;
using namespace paritree::c_api;

static_assert(PARITREE_EQUAL_OPPORTUNITY == static_cast<int>(Fairness::equal_opportunity) &&
              PARITREE_PREDICTIVE_EQUALITY == static_cast<int>(Fairness::predictive_equality) &&
              PARITREE_EQUALIZED_ODDS == static_cast<int>(Fairness::equalized_odds));

namespace {

paritree_fit_options default_options() noexcept {
  paritree_fit_options options{};
  options.struct_size = sizeof options;
  options.n_classes = options.n_groups = 2;
  options.max_depth = 3;
  options.max_disparity = options.min_ratio = options.memory_limit = options.work_limit =
      PARITREE_NONE;
  options.max_selection_rate = 1;
  options.min_samples_leaf = 1;
  options.n_threads = -1;
  options.time_limit = 60;
  return options;
}

Rules read_rules(const paritree_fit_options& options) {
  // The engine checks these too, but only after they were used as the lengths of buffers.
  require(options.n_classes >= 2 && options.n_classes <= kMaxClasses,
          "n_classes must be from 2 to 256.");
  require(options.n_pos_labels < static_cast<std::size_t>(options.n_classes) &&
              (options.pos_labels != nullptr) == (options.n_pos_labels > 0),
          "pos_labels must hold n_pos_labels of the classes, but not all of them.");
  Rules rules;
  rules.positive.assign(options.pos_labels, options.pos_labels + options.n_pos_labels);
  rules.fairness = choice(options.fairness, Fairness::equalized_odds, "fairness");
  rules.max_disparity = unless_none(options.max_disparity);
  rules.min_ratio = unless_none(options.min_ratio);
  if (options.min_selection_rate != 0 || options.max_selection_rate != 1) {
    rules.selection_rate = std::pair(options.min_selection_rate, options.max_selection_rate);
  }
  if (options.class_weights) {
    rules.class_weight.assign(options.class_weights, options.class_weights + options.n_classes);
  }
  rules.space.min_samples_leaf = options.min_samples_leaf;
  rules.leaf_penalty = options.leaf_penalty;
  return rules;
}

Targets read_targets(const paritree_data* data, const paritree_fit_options& options) {
  Targets targets;
  targets.labels = {&required(data->labels, "labels"), data->n_rows};
  targets.n_classes = options.n_classes;
  if (data->groups) {
    targets.groups = {data->groups, data->n_rows};
    targets.n_groups = options.n_groups;
    // The engine would take -1 for no group, and leave those rows out of the bound.
    require(std::none_of(targets.groups.begin(), targets.groups.end(), [](int g) { return g < 0; }),
            "A group of the data is negative. Only a paritree_parity may leave rows out.");
  }
  if (data->weights) targets.weights = {data->weights, data->n_rows};
  return targets;
}

SearchOptions read_limits(const paritree_fit_options& options) {
  require(options.time_limit > 0, "time_limit must be above 0 seconds, or PARITREE_NONE.");
  require(options.work_limit > 0, "work_limit must be above 0, or PARITREE_NONE.");
  require(options.memory_limit > 0, "memory_limit must be above 0 megabytes, or PARITREE_NONE.");
  require(options.n_threads == -1 || (options.n_threads >= 1 && options.n_threads <= 1024),
          "n_threads must be from 1 to 1024, or -1 for one on each core.");
  const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  SearchOptions limits;
  limits.max_depth = options.max_depth;
  limits.time_limit = unless_none(options.time_limit);
  if (options.work_limit < kEndlessWork)
    limits.work_limit = static_cast<Work>(std::ceil(options.work_limit));
  limits.kernels = simd::best_kernels();
  if (const auto megabytes = unless_none(options.memory_limit)) {
    const double bytes = std::min(*megabytes * 0x1p20, static_cast<double>(SIZE_MAX / 2));
    limits.memory_limit = static_cast<std::size_t>(bytes);
  }
  limits.threads = options.n_threads == -1 ? cores : options.n_threads;
  return limits;
}

// Those that are not some grouping's own codes.
std::vector<int> unprotected(std::span<const ColumnView> columns, const Targets& targets,
                             const Rules& rules) {
  std::vector<int> allowed;
  for (int at = 0; const ColumnView& column : columns) {
    const auto holds = [&](std::span<const std::int32_t> groups) {
      return !groups.empty() &&
             (column.numbers ? std::equal(groups.begin(), groups.end(), column.numbers)
                             : std::equal(groups.begin(), groups.end(), column.categories));
    };
    if (!holds(targets.groups) && std::ranges::none_of(rules.parities, holds, &Parity::groups))
      allowed.push_back(at);
    ++at;
  }
  return allowed;
}

Outcome watched_search(const Problem& problem, SearchOptions limits,
                       const paritree_fit_options& options, double seconds_before) {
  if (options.cancelled)
    limits.cancelled = [&]() noexcept { return options.cancelled(options.user_data) != 0; };
  if (options.progress) {
    limits.progress = [&](const Outcome& now) noexcept {
      const double best = now.tree.empty() ? std::numeric_limits<double>::quiet_NaN()
                                           : problem.objective().value(now.objective);
      const paritree_progress progress{sizeof(paritree_progress), best,
                                       problem.objective().value(now.lower_bound),
                                       seconds_before + now.seconds};
      options.progress(&progress, options.user_data);
      return false;
    };
  }
  if (limits.time_limit) limits.time_limit = std::max(0.0, *limits.time_limit - seconds_before);
  return search(problem, limits);
}

}  // namespace

paritree_code paritree_fit_options_init(paritree_fit_options* options, size_t size) {
  return guarded([&] { write(options, size, default_options(), "options"); });
}

paritree_code paritree_fit(const paritree_data* data, const paritree_fit_options* options,
                           paritree_tree** tree, paritree_result* result) {
  return paritree_fit_policy(data, options, nullptr, tree, result);
}

paritree_code paritree_fit_policy(const paritree_data* data, const paritree_fit_options* options,
                                  const paritree_policy* policy, paritree_tree** tree,
                                  paritree_result* result) {
  return guarded([&] {
    const auto seconds = [start = std::chrono::steady_clock::now()] {
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    required(tree, "tree") = nullptr;
    const std::size_t result_size = result ? read(result, "result").struct_size : 0;
    const auto chosen = options ? read(options, "options", default_options()) : default_options();
    const paritree_policy stated = policy ? read(policy, "policy") : paritree_policy{};
    SearchOptions limits = read_limits(chosen);
    const std::vector<ColumnView> columns = column_views(data);
    const Targets targets = read_targets(data, chosen);
    Rules rules = read_rules(chosen);
    add_policy(rules, stated, *data, chosen.n_classes);
    if (stated.any_depth) limits.max_depth = {};
    if (!chosen.split_on_sensitive) limits.columns = unprotected(columns, targets, rules);
    const auto table = std::make_shared<Table>(columns, data->n_rows);
    Problem problem(table, targets, rules);
    add_sets(rules, stated, *table, targets);
    if (!rules.space.sets.empty()) problem = Problem(table, targets, rules);

    Outcome outcome = watched_search(problem, limits, chosen, seconds());
    paritree_result figures = conclude(problem, targets, rules, outcome);
    figures.seconds = seconds();
    figures.kernels = limits.kernels->name;
    *tree = new paritree_tree(std::move(outcome.tree), data->n_columns);
    if (result) write(result, result_size, figures, "result");
  });
}
