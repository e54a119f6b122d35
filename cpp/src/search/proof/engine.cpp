#include "search/proof/engine.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <stdexcept>
#include <string>

#include "core/polish.hpp"
#include "core/recount.hpp"

namespace paritree {
namespace {

void check(const Problem& problem, const SearchOptions& options) {
  const auto require = [](bool condition, const std::string& message) {
    if (!condition) throw std::invalid_argument(message);
  };
  require(options.max_depth >= 0 && options.max_depth <= kMaxDepth,
          "max_depth must be from 0 to " + std::to_string(kMaxDepth) + ".");
  require(!options.time_limit || *options.time_limit >= 0, "time_limit must be 0 or more.");
  require(options.threads >= 1, "The search needs at least one thread.");
  require(options.part >= 0 && options.part < options.n_parts,
          "part must be from 0 to n_parts - 1.");
  require(options.multipliers.empty() || options.multipliers.size() == problem.constraints().size(),
          "There must be one multiplier for each constraint.");
  for (const double multiplier : options.multipliers)
    require(multiplier >= 0 && multiplier < 1e300, "A multiplier must be 0 or more.");
  for (const Tree& start : options.starts) check_tree(start, problem);
}

Cost max_objective(const Dataset& dataset, int depth) {
  const Cost splits = std::min<Cost>((Cost{1} << depth) - 1, dataset.n_rows() - 1);
  return dataset.total_cost() + splits * dataset.problem().split_cost();
}

}  // namespace

Engine::Engine(const Problem& problem, const SearchOptions& options, bool keep_groups)
    : problem_(problem),
      options_(options),
      keep_groups_(keep_groups),
      control_(options.time_limit, options.memory_limit, [this] { return report(); }),
      runtime_{control_, options.portable ? simd::portable_kernels() : simd::best_kernels(),
               std::clamp(options.threads, 1, tuning::kMostThreads)},
      multipliers_(options.multipliers) {
  check(problem, options);
  const double total = std::accumulate(multipliers_.begin(), multipliers_.end(), 0.0);
  if (total > 0x1p57) multipliers_.clear();
}

bool Engine::report() {
  if (options_.cancelled && options_.cancelled()) return true;
  return options_.progress && options_.progress(outcome(Status::running));
}

void Engine::prepare(std::vector<Constraint> constraints) {
  const std::vector<CandidatePtr> earlier =
      incumbent_ ? incumbent_->pool() : std::vector<CandidatePtr>();
  incumbent_.reset();
  canonical_ = false;
  Worker worker(runtime_);
  if (!proof_) {
    TreeSpace space = problem_.space();
    space.max_depth = options_.max_depth;
    dataset_.emplace(problem_, space, keep_groups_, worker);
    if (!options_.watched.empty()) {
      runtime_.watch =
          &watch_.emplace(*dataset_, dataset_->from_tree(polish(problem_, options_.watched)));
    }
    proof_ = std::make_unique<Proof>(*dataset_, runtime_, options_.part, options_.n_parts);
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
  incumbent_ =
      std::make_unique<Incumbent>(*dataset_, *basis_, max_objective(*dataset_, options_.max_depth));
  for (const CandidatePtr& tree : earlier) incumbent_->submit(*tree);
  if (!earlier.empty()) return;

  for (int decision = 0; decision < problem_.n_classes(); ++decision) {
    incumbent_->submit(constant_tree(*dataset_, decision));
  }
  for (const Tree& start : options_.starts) {
    const Subtree tree = dataset_->from_tree(polish(problem_, start));
    if (tree.depth() <= options_.max_depth)
      incumbent_->submit(measure(*dataset_, tree, dataset_->space()));
  }
}

Halt Engine::prove() {
  const int depth = options_.max_depth;
  PrimalHeuristics heuristics(*dataset_, *basis_, *incumbent_, runtime_, multipliers_);
  const bool has_splits = dataset_->root().n_columns() > 0;
  const bool is_warm = proof_->relaxations() > 0 || options_.n_parts > 1;
  if (depth >= 2 && has_splits && !is_warm) {
    heuristics.start();
    multipliers_ = heuristics.multipliers();
  }
  const CandidatePtr first_tree = incumbent_->best();
  const bool improves = options_.n_parts == 1 && depth > 1;
  const Halt halt =
      proof_->run(*basis_, *incumbent_, multipliers_, improves ? &heuristics : nullptr);
  canonical_ = halt == Halt::none;
  // Unlike the ties found since, the first tree does not depend on the threads' timing.
  if (halt == Halt::work_limit && first_tree && first_tree->objective == incumbent_->objective()) {
    incumbent_->prefer(first_tree);
  }
  if (halt == Halt::out_of_reach) {
    run_on_team(runtime_, [&](Worker& worker) {
      for (; !proof_->is_proved(); worker.poll()) heuristics.step();
    });
  }
  return halt;
}

Outcome Engine::solve(const std::vector<Constraint>& constraints) {
  Status status = Status::optimal;
  try {
    Halt proof = Halt::none;
    const Halt halt = run_until_halt([&] {
      prepare(constraints);
      control_.poll();
      proof = prove();
    });
    if (halt == Halt::limit || proof == Halt::limit) status = control_.reason();
  } catch (const std::bad_alloc&) {
    status = Status::memory_limit;
  }
  if (control_.reason() == Status::interrupted) status = Status::interrupted;
  if (proof_ && proof_->multipliers().size() == multipliers_.size())
    multipliers_ = proof_->multipliers();

  Outcome result = outcome(status);
  if (!incumbent_) result.tree = best_constant_tree(constraints);
  if (result.tree.empty()) {
    if (status == Status::optimal) result.status = Status::infeasible;
    return result;
  }
  const Recount counted = recount(problem_, result.tree);
  if (!counted.feasible || !satisfies(constraints, counted.selected) ||
      (incumbent_ && counted.objective > result.objective)) {
    throw std::logic_error("The search's tree failed its recount.");
  }
  // Polishing can remove a split that had a cost.
  result.objective = counted.objective;
  result.lower_bound = std::min(result.lower_bound, result.objective);
  // A limit that only cut short the choice among equals takes nothing from the proof.
  if (status != Status::interrupted && result.lower_bound == result.objective)
    result.status = Status::optimal;
  return result;
}

// For a stop that comes before the samples are ready.
Tree Engine::best_constant_tree(const std::vector<Constraint>& constraints) const {
  const Cells& cells = problem_.cells();
  Tree best;
  Cost most_saved = -1;
  for (int decision = 0; decision < cells.n_classes; ++decision) {
    Cost saved = 0;
    for (int cell = decision; cell < cells.size(); cell += cells.n_classes) {
      saved += cells.weights[cell] * problem_.error_costs()[decision];
    }
    const auto selected =
        cells.is_positive[decision] ? cells.weights : std::vector<std::int64_t>(cells.size(), 0);
    if (saved <= most_saved || !satisfies(constraints, selected)) continue;
    best = {Node{.decision = decision}};
    most_saved = saved;
  }
  return best;
}

Outcome Engine::outcome(Status status) const {
  Outcome result;
  result.status = status;
  result.seconds = control_.seconds();
  result.multipliers = multipliers_;
  result.subproblems = runtime_.subproblems;
  if (!incumbent_) return result;
  result.relaxations = proof_->relaxations();
  // The bound is read first: it only passes a tree's objective after that tree is stored.
  const Cost bound = proof_->lower_bound();
  const CandidatePtr best = incumbent_->best();
  result.lower_bound = std::min(bound, best ? best->objective : incumbent_->max_objective() + 1);
  if (!best) return result;
  if (polished_.first != best) polished_ = {best, polish(problem_, dataset_->to_tree(best->tree))};
  result.tree = polished_.second;
  result.objective = best->objective;
  const int bin = incumbent_->root_bin(best->tree);
  result.tie_key = {best->tree.depth(), bin, !(canonical_ && proof_->covers(bin))};
  return result;
}

Outcome search(const Problem& problem, const SearchOptions& options) {
  return Engine(problem, options, !problem.constraints().empty()).solve(problem.constraints());
}

}  // namespace paritree
