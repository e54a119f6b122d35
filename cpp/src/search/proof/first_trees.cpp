// What an engine does before its proof: a first tree, and on a large table, better ones on a
// sketch.
#include <algorithm>
#include <cmath>

#include "search/proof/engine.hpp"

namespace paritree {
namespace {

// Guesses, from the table's shape alone, of what an exact search needs. They only steer.
struct Reach {
  Reach(const Table& table, const TreeSpace& space) {
    for (int index = 0; index < static_cast<int>(table.n_columns()); ++index) {
      if (!space.allows_column(index)) continue;
      const auto values = static_cast<double>(table.column(index).values.size());
      n_entries += static_cast<double>(table.n_rows());
      n_values += values;
      branching += values > tuning::kFewValues ? tuning::kSplitsPerColumn : 1;
    }
  }

  double seconds(int depth) const {
    return tuning::kSecondsPerValue * n_values +
           tuning::kSecondsPerEntry * n_entries * std::pow(branching, depth - 1);
  }
  double extra_bytes() const { return tuning::kBytesPerValue * n_values; }  // over a sketch's

  double n_entries = 0;
  double n_values = 0;
  double branching = 0;  // the splits that are solved at each level
};

}  // namespace

void Engine::prepare_first_tree(const std::vector<Constraint>& constraints) {
  Control& control = runtime_.control;
  if (dataset_) return prepare(constraints, dataset_->is_sketch());
  const Reach reach(problem_.table(), space_);
  if (options_.splits || space_.max_depth == 0 || reach.n_entries < tuning::kLeastLargeEntries)
    return prepare(constraints, false);

  // The first tree takes less time than coding the table did, so it is worth being late for.
  const double begin = control.seconds();
  const double deadline = begin + control.seconds_left();
  if (!options_.cutoff) control.set_deadline(INFINITY);
  prepare(constraints, Sketch::pays(problem_.table(), space_) &&
                           reach.seconds(space_.max_depth) > tuning::kLeastSketchedSeconds);
  if (dataset_->is_sketch() ||
      deadline - begin < tuning::kFirstTreeMargin * (control.seconds() - begin))
    PrimalHeuristics(*dataset_, *basis_, *incumbent_, runtime_, multipliers_).first_tree();
  control.set_deadline(deadline);
}

// Whether the exact data is now worth its memory, and its slower heuristics.
bool Engine::outgrows_sketch() const {
  const Control& control = runtime_.control;
  const double left = control.seconds_left();
  if (std::isinf(left)) return true;
  const Reach reach(problem_.table(), space_);
  if (reach.extra_bytes() > static_cast<double>(control.bytes_free())) return false;
  const Cost split_cost = problem_.split_cost();
  const Cost most_splits = split_cost > 0 ? incumbent_->objective() / split_cost : space_.max_depth;
  const int depth = static_cast<int>(std::min<Cost>(space_.max_depth, most_splits));
  if (reach.seconds(depth) < left * runtime_.threads) return true;
  const bool is_small =
      reach.extra_bytes() <= tuning::kSmallBytes + sizeof(double) * reach.n_entries;
  return (is_small || !incumbent_->best()) &&
         control.seconds() > tuning::kSketchShare * (control.seconds() + left);
}

std::optional<Status> Engine::search_sketch() {
  const auto is_optimal = [&] { return incumbent_->objective() <= options_.known_lower_bound; };
  if (overspends()) return Status::running;
  runtime_.control.poll();
  if (space_.max_depth > 1) {
    PrimalHeuristics heuristics(*dataset_, *basis_, *incumbent_, runtime_, multipliers_);
    heuristics.start();
    if (overspends()) return Status::running;
    const std::size_t room =
        std::min(tuning::kSmallBytes / 4 + 2 * sizeof(double) * dataset_->root().n_entries(),
                 runtime_.control.bytes_free() / 2);
    std::atomic<std::int64_t> seats =
        std::max<std::size_t>(1, room / (tuning::kStepBytesPerRow * dataset_->n_rows()));
    run_on_team(runtime_, [&](Worker& worker) {
      if (seats-- <= 0) return;
      for (; !is_optimal() && !outgrows_sketch() && !overspends(); worker.poll()) heuristics.step();
    });
    multipliers_ = heuristics.multipliers();
    if (overspends()) return Status::running;
  }
  // Of deep trees, any equal will do.
  if (is_optimal() && space_.max_depth > tuning::kDeepestFullTieRule) return Status::optimal;
  sketched_ = outcome(Status::running);
  incumbent_.reset();
  dataset_.reset();
  return std::nullopt;
}

}  // namespace paritree
