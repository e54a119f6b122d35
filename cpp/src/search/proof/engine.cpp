#include "search/proof/engine.hpp"

#include <algorithm>
#include <new>

#include "core/polish.hpp"

namespace paritree {

Engine::Engine(const Problem& problem, const SearchOptions& options, Runtime& runtime)
    : problem_(problem),
      options_(options),
      runtime_(runtime),
      space_(problem.space()),
      multipliers_(options.multipliers) {
  space_.max_depth = static_cast<int>(
      std::min<std::int64_t>(options.max_depth.value_or(kAnyDepth), space_.max_leaves - 1));
  space_.columns = options.columns;
  if (sum(multipliers_) > 0x1p57) multipliers_.clear();
}

void Engine::prepare(std::vector<Constraint> constraints, bool sketches) {
  const std::vector<CandidatePtr> earlier =
      incumbent_ ? incumbent_->pool() : std::vector<CandidatePtr>();
  incumbent_.reset();
  Worker worker(runtime_);
  std::vector<Tree> starts;
  if (earlier.empty()) {
    for (const Tree& start : options_.starts) starts.push_back(polish(problem_, start));
    if (!sketched_.tree.empty()) starts.push_back(sketched_.tree);
  }
  if (!dataset_) {
    std::optional<Sketch> sketch;
    if (sketches) sketch.emplace(problem_.table(), starts);
    dataset_.emplace(problem_, space_, constraints, worker, sketch ? &*sketch : nullptr);
  }
  if (!proof_ && !sketches) {
    if (!options_.watched.empty() && space_.allows(options_.watched)) {
      runtime_.watch =
          &watch_.emplace(*dataset_, dataset_->from_tree(polish(problem_, options_.watched)));
    }
    proof_ = std::make_unique<Proof>(*dataset_, runtime_);
    proof_->raise_floor(options_.known_lower_bound);
  }
  multipliers_.resize(constraints.size(), 0);
  std::size_t n_terms = 0;
  for (const Constraint& constraint : constraints) n_terms += constraint.cells.size() + 4;
  basis_memory_.resize(64 * n_terms);
  basis_ = std::make_unique<ConstraintBasis>(*dataset_, std::move(constraints));
  // With no activity to track, the search takes the relaxed cost for the objective.
  for (int index = 0; index < basis_->n_constraints(); ++index) {
    if (!basis_->can_break(index)) multipliers_[index] = 0;
  }
  incumbent_ = std::make_unique<Incumbent>(
      *dataset_, *basis_, dataset_->total_cost() + dataset_->max_splits() * problem_.split_cost(),
      options_.cutoff.value_or(kNoCost));
  for (const CandidatePtr& tree : earlier) incumbent_->submit(*tree);
  if (!earlier.empty()) return;

  for (int decision = 0; decision < problem_.n_classes(); ++decision) {
    incumbent_->submit(constant_tree(*dataset_, decision));
  }
  for (const Tree& start : starts) offer(start);
}

void Engine::offer(const Tree& tree) {
  if (!std::ranges::all_of(columns_of(tree),
                           [&](int column) { return space_.allows_column(column); }))
    return;
  const Subtree coded = dataset_->from_tree(tree);
  if (coded.depth() <= space_.max_depth) incumbent_->submit(measure(*dataset_, coded, space_));
}

bool Engine::overspends() const {
  const CandidatePtr best = incumbent_->best();
  if (!best || space_.column_budgets.empty()) return false;
  const Tree tree = dataset_->to_tree(best->tree);
  return !space_.affords(columns_of(tree)) && !space_.affords(columns_of(polish(problem_, tree)));
}

Status Engine::prove() {
  runtime_.control.poll();
  const int depth = dataset_->space().max_depth;
  PrimalHeuristics heuristics(*dataset_, *basis_, *incumbent_, runtime_, multipliers_);
  const bool has_splits = dataset_->root().n_columns() > 0;
  const bool is_warm = proof_->relaxations() > 0 || options_.splits;
  proof_->cover(options_.splits);
  if (depth >= 2 && has_splits && !is_warm && sketched_.tree.empty()) {
    if (proof_->try_sparse(*basis_, *incumbent_, multipliers_))
      return overspends() ? Status::running : Status::optimal;
    heuristics.start();
    multipliers_ = heuristics.multipliers();
  }
  const CandidatePtr first_tree = incumbent_->best();
  if (overspends()) return Status::running;
  const Halt halt =
      proof_->run(*basis_, *incumbent_, multipliers_, depth > 1 ? &heuristics : nullptr);
  // Unlike the ties found since, the first tree does not depend on the threads' timing.
  if (halt == Halt::work_limit && first_tree && first_tree->objective == incumbent_->objective()) {
    incumbent_->prefer(first_tree);
  }
  if (halt == Halt::out_of_reach) {
    const auto goes_on = [&] { return !proof_->is_proved() && !overspends(); };
    // One thread's overspent tree may be beaten by another's before all have stopped.
    while (goes_on()) {
      run_on_team(runtime_, [&](Worker& worker) {
        for (; goes_on(); worker.poll()) heuristics.step();
      });
    }
    if (overspends()) return Status::running;
  }
  return halt == Halt::limit ? runtime_.control.reason() : Status::optimal;
}

Outcome Engine::solve(const std::vector<Constraint>& constraints) {
  Status status = Status::optimal;
  try {
    const Halt halt = run_until_halt([&] {
      prepare_first_tree(constraints);
      if (dataset_->is_sketch()) {
        if (const std::optional<Status> end = search_sketch()) return void(status = *end);
        prepare(constraints, false);
      }
      status = overspends() ? Status::running : prove();
    });
    if (halt == Halt::limit) status = runtime_.control.reason();
  } catch (const std::bad_alloc&) {
    status = Status::memory_limit;
  }
  runtime_.watch = nullptr;
  if (runtime_.control.reason() == Status::interrupted) status = Status::interrupted;
  if (proof_ && proof_->multipliers().size() == multipliers_.size())
    multipliers_ = proof_->multipliers();
  const Outcome result = outcome(status);
  sketched_ = {};
  return result;
}

Outcome Engine::outcome(Status status) const {
  Outcome result = incumbent_ ? Outcome{} : sketched_;
  result.status = status;
  result.multipliers = multipliers_;
  if (!incumbent_) return result;
  if (proof_) result.relaxations = proof_->relaxations();
  // The bound is read first: it only passes a tree's objective after that tree is stored.
  const Cost bound = proof_ ? proof_->lower_bound() : options_.known_lower_bound;
  CandidatePtr best = incumbent_->best();
  result.lower_bound = std::min(
      bound, best ? best->objective
                  : std::min(incumbent_->max_objective() + 1, options_.cutoff.value_or(kNoCost)));
  const bool is_stopped = status != Status::running && status != Status::optimal;
  if (is_stopped && overspends()) best = incumbent_->best_affordable();
  if (!best) return result;
  if (polished_.first != best) polished_ = {best, polish(problem_, dataset_->to_tree(best->tree))};
  result.tree = polished_.second;
  // Polishing can remove a split that had a cost.
  result.objective =
      best->objective -
      problem_.split_cost() *
          ((std::ssize(dataset_->to_tree(best->tree)) - std::ssize(result.tree)) / 2);
  result.tie_key = {best->tree.depth(), incumbent_->root_bin(best->tree)};
  return result;
}

}  // namespace paritree
