// A C++ host: fits in two threads at once, and stops searches in each way.
#include <paritree/paritree.h>

#include <future>
#include <memory>
#include <vector>

#include "common.h"

namespace {

struct Fit {
  paritree_code code;
  paritree_result result;
  std::shared_ptr<paritree_tree> tree;
};

paritree_fit_options bounded(int depth) {
  paritree_fit_options options;
  OK(paritree_fit_options_init(&options, sizeof options));
  options.max_depth = depth;
  options.max_disparity = 0.05;
  return options;
}

Fit fit(const paritree_data& data, const paritree_fit_options& options) {
  paritree_tree* tree = nullptr;
  paritree_result result{};
  result.struct_size = sizeof result;
  const paritree_code code = paritree_fit(&data, &options, &tree, &result);
  return {code, result, {tree, paritree_tree_free}};
}

std::vector<int32_t> predict(const Fit& fitted, const paritree_data& data) {
  std::vector<int32_t> decisions(data.n_rows);
  OK(paritree_predict(fitted.tree.get(), &data, decisions.data()));
  return decisions;
}

// At this depth the search is far from a proof when each of these stops it.
void stop_searches(const paritree_data& data) {
  paritree_fit_options options = bounded(6);
  std::vector<paritree_progress> reports;
  options.user_data = &reports;
  options.progress = [](const paritree_progress* now, void* seen) {
    static_cast<std::vector<paritree_progress>*>(seen)->push_back(*now);
  };
  options.cancelled = [](void* seen) -> int {
    const auto& so_far = *static_cast<std::vector<paritree_progress>*>(seen);
    return !so_far.empty() && so_far.back().objective > 0;
  };
  const Fit cancelled = fit(data, options);
  OK(cancelled.code);
  CHECK(cancelled.result.status == PARITREE_STATUS_INTERRUPTED);
  CHECK(cancelled.result.disparity <= 0.05 + 1e-12);
  CHECK(cancelled.result.objective <= reports.back().objective);
  CHECK(reports.back().lower_bound <= cancelled.result.objective && reports.back().seconds > 0);

  options = bounded(6);
  options.n_threads = 1;
  options.work_limit = 3e7;
  const Fit worked = fit(data, options), again = fit(data, options);
  OK(worked.code);
  CHECK(worked.result.status == PARITREE_STATUS_WORK_LIMIT && worked.result.work >= 3e7);
  CHECK(worked.result.work == again.result.work && predict(worked, data) == predict(again, data));

  options.max_depth = -1;
  CHECK(fit(data, options).code == PARITREE_INVALID_ARGUMENT);

  options = bounded(6);
  options.time_limit = 0.5;
  const Fit timed_out = fit(data, options);
  OK(timed_out.code);
  CHECK(timed_out.result.status == PARITREE_STATUS_TIME_LIMIT);
  CHECK(timed_out.result.lower_bound < timed_out.result.objective);
}

}  // namespace

int main() {
  table rows;
  read_table(&rows);
  stop_searches(rows.data);

  auto elsewhere = std::async(std::launch::async, [&] {
    CHECK(paritree_last_error()[0] == '\0');  // the main thread's error is its own
    return fit(rows.data, bounded(2));
  });
  const Fit here = fit(rows.data, bounded(2));
  OK(here.code);
  const std::vector<int32_t> decisions = predict(here, rows.data);
  CHECK(decisions == predict(elsewhere.get(), rows.data));

  printf("{");
  print_nodes(here.tree.get());
  print_decisions(decisions.data(), decisions.size());
  free_table(&rows);
}
