#include "search/proof/portfolio.hpp"

#include "search/proof/ladder.hpp"

namespace paritree {
namespace {

bool is_gaining(const Effort& own) {
  return own.work < tuning::kGainingSpan * own.work_at_last_gain;
}

// Heuristics get what a proof that cannot soon end would waste, and more while they gain.
double improver_weight(const ColumnSearch& proof, const Effort& own) {
  const Engine* engine = proof.running();
  if (!engine || engine->is_proved()) return 0;
  return (tuning::kImproverWeight + tuning::kSpareWeight * (1 - engine->hope())) *
         (is_gaining(own) ? tuning::kGainingFactor : 1);
}

// Repeats one kind of step on the rows of the proof's branch.
Subsolver improver(const char* name, PrimalHeuristics::Step step, double factor,
                   ColumnSearch& proof, Runtime& runtime) {
  const auto weight = [&proof, step, factor](const Effort& own) {
    const PrimalHeuristics* heuristics = proof.running() ? proof.running()->heuristics() : nullptr;
    return heuristics && heuristics->can_take(step) ? factor * improver_weight(proof, own) : 0;
  };
  const auto take_turn = [&proof, &runtime, step] {
    const Engine& engine = *proof.running();
    const Cost bound = engine.lower_bound();
    PrimalHeuristics& heuristics = *engine.heuristics();
    std::atomic<std::int64_t> seats = heuristics.most_threads(runtime.control);
    run_on_team(runtime, [&](Worker& worker) {
      if (seats-- <= 0) return;
      while (!runtime.is_turn_over() && engine.objective() > bound && heuristics.can_take(step)) {
        heuristics.take(step, worker);
        worker.poll();
      }
    });
  };
  return {name, weight, take_turn};
}

}  // namespace

void Portfolio::run(ColumnSearch& proof, Runtime& runtime, Work begun_at, bool is_share) {
  const int depth = proof.whole().depth();
  const TreeSpace& space = proof.problem().space();
  const bool has_rules =
      !proof.constraints().empty() || !space.is_free() || !space.column_budgets.empty();
  const bool is_deep = depth > tuning::kDeepestFullLadder;
  const auto n_entries = static_cast<Work>(proof.whole().rows()->root().n_entries());
  Scheduler scheduler(runtime, tuning::kLeastTurn + tuning::kTurnPerEntry * n_entries,
                      [&] { return proof.objective(); });
  scheduler.add({"proof", [&](const Effort&) { return proof.hope(); }, [&] { proof.take_turn(); }});
  scheduler.add(improver("lookahead", PrimalHeuristics::kLookAhead,
                         has_rules ? 1 : tuning::kFreeLookaheadFactor, proof, runtime));
  scheduler.add(improver("shake", PrimalHeuristics::kShake, 1, proof, runtime));
  scheduler.add(improver("regrowth", PrimalHeuristics::kRegrow, 1, proof, runtime));

  // A later solve starts from the trees of those before it.
  const Work starts_at = 2 * begun_at + (has_rules && depth > 2 ? 0 : tuning::kLadderDelay);
  const auto hope = [&](const Ladder& ladder) {
    // A sketch spares the memory that a rung would take.
    const bool must_spare = is_deep && !proof.whole().proof() && proof.best().tree.size() > 1;
    const bool is_due = !is_share && runtime.control.work() >= starts_at && ladder.hope() > 0;
    return is_due && !must_spare && proof.lower_bound() < proof.objective() ? ladder.hope() : 0;
  };
  const auto weight = [&](const Ladder& ladder, const Effort& own) {
    const bool is_owed = !is_deep || (has_rules && ladder.depth() < tuning::kDeepestFullLadder);
    return hope(ladder) *
           (is_owed || is_gaining(own) ? tuning::kLadderWeight : tuning::kIdleLadderWeight);
  };
  Ladder depths(proof, runtime, lower_depths), grids(proof, runtime, coarse_grids);
  scheduler.add({"lower depths", [&](const Effort& own) { return weight(depths, own); },
                 [&] { depths.take_turn(); }});
  scheduler.add({"coarse grids", [&](const Effort& own) { return weight(grids, own); },
                 [&] { grids.take_turn(); }});
  Ladder nearby(proof, runtime, neighbourhoods);
  if (depth > 2 && !is_deep) {
    scheduler.add(
        {"neighbourhoods",
         [&](const Effort& own) { return hope(nearby) > 0 ? improver_weight(proof, own) : 0; },
         [&] { nearby.take_turn(); }});
  }
  while (!proof.is_done()) {
    is_climbing = std::max(weight(depths, {}), weight(grids, {})) >= tuning::kLadderWeight;
    scheduler.run_turn(efforts);
  }
}

}  // namespace paritree
