#include "search/proof/portfolio.hpp"

#include "search/proof/ladder.hpp"

namespace paritree {
namespace {

bool is_gaining(const Effort& own) {
  return static_cast<double>(own.work) <
         tuning::kGainingSpan * static_cast<double>(own.work_at_last_gain);
}

// Heuristics get what a proof that cannot soon end would waste, and more while they gain.
double improver_weight(const ColumnSearch& proof, const Effort& own) {
  const Engine* engine = proof.running();
  if (!engine || engine->is_proved()) return 0;
  return (tuning::kImproverWeight + tuning::kSpareWeight * (1 - engine->hope())) *
         (is_gaining(own) ? tuning::kGainingFactor : 1);
}

// Repeats one kind of step on the rows of the proof's branch.
class Improver final : public Subsolver {
 public:
  Improver(ColumnSearch& proof, Runtime& runtime, PrimalHeuristics::Step step)
      : proof_(proof), runtime_(runtime), step_(step) {}

  double weight(const Effort& own) const override {
    const PrimalHeuristics* heuristics =
        proof_.running() ? proof_.running()->heuristics() : nullptr;
    return heuristics && heuristics->can_take(step_) ? improver_weight(proof_, own) : 0;
  }
  void take_turn() override {
    const Engine& engine = *proof_.running();
    const Cost bound = engine.lower_bound();
    PrimalHeuristics& heuristics = *engine.heuristics();
    std::atomic<std::int64_t> seats = heuristics.most_threads(runtime_.control);
    run_on_team(runtime_, [&](Worker& worker) {
      if (seats-- <= 0) return;
      while (!runtime_.is_turn_over() && engine.objective() > bound && heuristics.can_take(step_)) {
        heuristics.take(step_, worker);
        worker.poll();
      }
    });
  }

 private:
  ColumnSearch& proof_;
  Runtime& runtime_;
  PrimalHeuristics::Step step_;
};

class Climber final : public Subsolver {
 public:
  Climber(ColumnSearch& proof, Runtime& runtime, Ladder::Rungs rungs, Work starts_at, bool is_owed)
      : proof_(proof),
        runtime_(runtime),
        ladder_(proof, runtime, std::move(rungs)),
        starts_at_(starts_at),
        is_owed_(is_owed) {}

  double weight(const Effort& own) const override {
    if (runtime_.control.work() < starts_at_ || proof_.lower_bound() >= proof_.objective())
      return 0;
    const bool is_deep = proof_.whole().depth() > tuning::kDeepestFullLadder;
    // A sketch spares the memory that a rung would take.
    if (is_deep && !proof_.whole().proof() && !proof_.best().tree.empty()) return 0;
    if (!is_owed_) return ladder_.hope() > 0 ? improver_weight(proof_, own) : 0;
    return ladder_.hope() *
           (is_deep && !is_gaining(own) ? tuning::kIdleLadderWeight : tuning::kLadderWeight);
  }
  void take_turn() override { ladder_.take_turn(); }

 private:
  ColumnSearch& proof_;
  Runtime& runtime_;
  Ladder ladder_;
  Work starts_at_;
  bool is_owed_;  // the search must never end up worse than these rungs
};

}  // namespace

Portfolio::Portfolio(ColumnSearch& proof, Runtime& runtime, Work begun_at, bool is_share)
    : proof_(proof),
      scheduler_(
          runtime,
          tuning::kLeastTurn +
              tuning::kTurnPerEntry * static_cast<Work>(proof.whole().rows()->root().n_entries()),
          [&proof] { return proof.objective(); }) {
  scheduler_.add("proof", proof);
  const auto improve = [&](const char* name, PrimalHeuristics::Step step) {
    scheduler_.add(name,
                   *improvers_.emplace_back(std::make_unique<Improver>(proof, runtime, step)));
  };
  improve("lookahead", PrimalHeuristics::kLookAhead);
  improve("wider greedy", PrimalHeuristics::kWiden);
  improve("shake", PrimalHeuristics::kShake);
  improve("sweep", PrimalHeuristics::kSweep);
  if (is_share) return;

  const int depth = proof.whole().depth();
  const TreeSpace& space = proof.problem().space();
  const bool has_rules =
      !proof.constraints().empty() || !space.is_free() || !space.column_budgets.empty();
  // A later solve starts from the trees of those before it.
  const Work starts_at = 2 * begun_at + (has_rules && depth > 2 ? 0 : tuning::kLadderDelay);
  const auto climb = [&](const char* name, Ladder::Rungs rungs, bool is_owed) {
    auto climber = std::make_unique<Climber>(proof, runtime, std::move(rungs), starts_at, is_owed);
    scheduler_.add(name, *(is_owed ? ladders_ : improvers_).emplace_back(std::move(climber)));
  };
  climb("lower depths", lower_depths, true);
  climb("coarse grids", coarse_grids, true);
  if (depth > 2 && depth <= tuning::kDeepestFullLadder)
    climb("neighbourhoods", neighbourhoods, false);
}

void Portfolio::run() {
  while (!proof_.is_done()) scheduler_.run_turn();
}

bool Portfolio::is_climbing() const {
  return std::ranges::any_of(ladders_, [](const auto& ladder) { return ladder->weight({}) >= 1; });
}

}  // namespace paritree
