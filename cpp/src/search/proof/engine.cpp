#include "search/proof/engine.hpp"

#include <algorithm>

#include "core/polish.hpp"

namespace paritree {
namespace {

void append_order(const Dataset& dataset, const Subtree& tree, std::vector<int>& order) {
  if (!tree.is_split()) return void(order.insert(order.end(), {0, tree.decision}));
  // Features are numbered anew for each set of columns, but keep their order within a column.
  const int column = dataset.column_of(tree.split.feature);
  int earlier = 0;
  for (int f = 0; f < tree.split.feature; ++f) earlier += dataset.column_of(f) == column;
  order.insert(order.end(), {tree.depth(), column, earlier, tree.split.code});
  for (const Side side : {kLeft, kRight}) append_order(dataset, tree.child(side), order);
}

}  // namespace

Engine::Engine(const Problem& problem, SearchOptions options, Runtime& runtime,
               std::shared_ptr<const Dataset> rows)
    : problem_(problem),
      options_(std::move(options)),
      runtime_(runtime),
      space_(problem.space()),
      dataset_(std::move(rows)) {
  space_.max_depth = static_cast<int>(
      std::min<std::int64_t>(options_.max_depth.value_or(kAnyDepth), space_.max_leaves - 1));
  space_.columns = options_.columns;
  if (sum(options_.multipliers) > 0x1p57) options_.multipliers.clear();
}

void Engine::prepare(std::vector<Constraint> constraints, bool may_sketch) {
  const auto earlier = incumbent_ ? incumbent_->pool() : std::vector<CandidatePtr>();
  options_.multipliers = multipliers();
  heuristics_.reset();
  incumbent_.reset();
  std::vector<Tree> starts;
  if (earlier.empty()) {
    for (const Tree& start : options_.starts) starts.push_back(polish(problem_, start));
    if (!carried_.tree.empty()) starts.push_back(carried_.tree);
  }
  if (!dataset_) {
    Worker worker(runtime_);
    std::optional<Sketch> sketch;
    if (may_sketch && Sketch::pays(problem_.table(), space_))
      sketch.emplace(problem_.table(), starts);
    dataset_ = std::make_shared<const Dataset>(problem_, space_, constraints, worker,
                                               sketch ? &*sketch : nullptr);
  }
  if (!proof_ && !dataset_->is_sketch()) {
    if (!options_.watched.empty() && space_.allows(options_.watched)) {
      runtime_.watch =
          &watch_.emplace(*dataset_, dataset_->from_tree(polish(problem_, options_.watched)));
    }
    proof_ = std::make_unique<Proof>(*dataset_, depth(), runtime_);
    proof_->bounds.raise_floor(options_.known_lower_bound);
  }
  std::size_t n_terms = 0;
  for (const Constraint& constraint : constraints) n_terms += constraint.cells.size() + 4;
  basis_memory_.resize(64 * n_terms);
  basis_ = std::make_unique<ConstraintBasis>(*dataset_, std::move(constraints));
  Multipliers& start = options_.multipliers;
  start.resize(basis_->n_constraints(), 0);
  // With no activity to track, the search takes the relaxed cost for the objective.
  for (int index = 0; index < basis_->n_constraints(); ++index) {
    if (!basis_->can_break(index)) start[index] = 0;
  }
  incumbent_ = std::make_unique<Incumbent>(
      *dataset_, *basis_, dataset_->total_cost() + dataset_->max_splits() * problem_.split_cost(),
      options_.cutoff.value_or(kNoCost));
  heuristics_ = std::make_unique<PrimalHeuristics>(*dataset_, *basis_, *incumbent_, depth(), start,
                                                   runtime_.seed);
  if (proof_) proof_->serve(*basis_, *incumbent_, start);
  for (const CandidatePtr& tree : earlier) incumbent_->submit(*tree);
  for (int decision = 0; decision < problem_.n_classes(); ++decision)
    incumbent_->submit(constant_tree(*dataset_, decision));
  for (const Tree& tree : starts) offer(tree);
  carried_ = {};
}

// Whether the exact data is now worth its memory, and its slower heuristics.
bool Engine::outgrows_sketch() const {
  const Cost split_cost = problem_.split_cost();
  const Cost most_splits = split_cost > 0 ? objective() / split_cost : depth();
  return is_proved() || depth() < 2 ||
         Sketch::is_outgrown(problem_.table(), space_, most_splits, !incumbent_->best(), runtime_);
}

Routine Engine::solve(std::vector<Constraint> constraints, std::optional<SplitRange> share,
                      std::shared_ptr<const ColumnBounds> known) {
  has_first_trees_ = false;
  prepare(constraints, !share && !options_.is_rung);
  bool is_warm = share || (proof_ && proof_->duals.n_made() > 0);
  co_await Routine::pause;
  if (dataset_->is_sketch()) {
    co_await heuristics_->start(runtime_);
    is_warm = has_first_trees_ = true;
    co_await [&] { return outgrows_sketch(); };
    if (is_proved() && depth() > tuning::kDeepestFullTieRule) co_return;  // any equal will do
    carried_ = best();
    options_.multipliers = multipliers();
    has_first_trees_ = false;
    heuristics_.reset();
    incumbent_.reset();
    dataset_.reset();
    prepare(constraints, false);
  }
  Proof& proof = *proof_;
  proof.bounds.serve(*incumbent_, share);
  proof.heuristics = share || proof.duals.n_made() == 0 ? heuristics_.get() : nullptr;
  for (int bin = 0; known && bin < dataset_->root().n_bins();) {
    const auto& bounds = known->at(dataset_->column_of(dataset_->root().split_at(bin).feature));
    proof.bounds.raise(std::exchange(bin, bin + static_cast<int>(bounds.size())), bounds);
  }
  bool is_solved = false;
  if (!is_warm && !proof.bounds.is_proved()) {
    Routine first_try = prove_sparse(proof, is_solved);
    first_try.limit_to(tuning::kFirstTryWork);
    co_await std::move(first_try);
    if (is_solved) co_return;
    proof.pace.start(0);
    co_await heuristics_->start(runtime_);
    proof.multipliers = heuristics_->multipliers();
  }
  has_first_trees_ = depth() >= 2 && dataset_->root().n_columns() > 0;
  co_await prove_sparse(proof, is_solved);
  if (is_solved) co_return;
  co_await prove_by_splits(proof);
  proof.has_bounds = true;
  if (!share && !options_.is_rung && incumbent_->best()) co_await break_ties(proof);
}

void Engine::begin(const std::vector<Constraint>& constraints, std::optional<SplitRange> share,
                   std::shared_ptr<const ColumnBounds> known) {
  routine_ = solve(constraints, share, std::move(known));
  if (proof_) proof_->pace.start(0);
  halt_ = Halt::none;
  step();
}

Halt Engine::step() {
  const Override<const Watch*> watch(runtime_.watch, watch_ ? &*watch_ : nullptr);
  const Work work = runtime_.control.work();
  const std::int64_t subproblems = runtime_.subproblems;
  halt_ = routine_.step(runtime_);
  if (!proof_) return halt_;
  proof_->pace.charge(runtime_.control.work() - work, runtime_.subproblems - subproblems);
  if (depth() > tuning::kDeepestFullTieRule && is_proved())
    routine_.limit_to(tuning::kTieWork + tuning::kTieWorkPerProofWork * work);
  return halt_;
}

double Engine::hope() const {
  if (!proof_) return has_first_trees_ && !outgrows_sketch() ? 0 : 1;
  if (halt_ == Halt::out_of_reach) return tuning::kLeastHope;
  const double age = static_cast<double>(runtime_.control.work()) + tuning::kGraceWork;
  return std::clamp(tuning::kHopefulPart * age / (proof_->pace.forecast() + 1), tuning::kLeastHope,
                    1.0);
}

void Engine::grow_first_tree(const std::vector<Constraint>& constraints) {
  if (!incumbent_) prepare(constraints, true);
  Worker worker(runtime_);
  if (dataset_->root().n_columns() > 0) heuristics_->first_tree(worker);
}

void Engine::offer(const Tree& tree) {
  const auto is_allowed = [&](int column) { return space_.allows_column(column); };
  if (!incumbent_ || !std::ranges::all_of(columns_of(tree), is_allowed)) return;
  const Subtree coded = dataset_->from_tree(tree);
  if (coded.depth() <= depth()) incumbent_->submit(measure(*dataset_, coded, space_));
}

// A sketch may lack the better tree's thresholds, and its heuristics need a best tree to work on.
void Engine::cut_off(Cost objective) {
  if (proof() && incumbent_->cut_off(objective) && is_proved()) routine_ = {};
}

void Engine::suggest(const Multipliers& multipliers) {
  if (heuristics_) heuristics_->move_to(multipliers);
}

Found Engine::best() const {
  const CandidatePtr best = incumbent_ ? incumbent_->best() : nullptr;
  if (!best) return carried_;
  Found found{dataset_->to_tree(best->tree), best->objective};
  found.tie_key = {best->tree.depth(), incumbent_->root_bin(best->tree)};
  if (is_done()) append_order(*dataset_, best->tree, found.order);
  return found;
}

Tree Engine::overspent() const {
  const CandidatePtr tree = incumbent_ ? incumbent_->overspent() : nullptr;
  return tree ? dataset_->to_tree(tree->tree) : Tree{};
}

// The bound is read first: it only passes a tree's objective after that tree is stored.
Cost Engine::lower_bound() const {
  const Cost bound = proof() ? proof_->bounds.least() : options_.known_lower_bound;
  return std::min(bound, objective());
}

bool Engine::is_proved() const {
  return proof() ? proof_->bounds.is_proved() : objective() <= options_.known_lower_bound;
}

ColumnBounds Engine::column_bounds() const {
  ColumnBounds bounds;
  for (int bin = 0; bin < dataset_->root().n_bins(); ++bin) {
    const int column = dataset_->column_of(dataset_->root().split_at(bin).feature);
    bounds[column].push_back(proof_->bounds[bin]);
  }
  return bounds;
}

Multipliers Engine::multipliers() const {
  if (!heuristics_) return options_.multipliers;
  return proof_ && has_first_trees_ ? proof_->multipliers : heuristics_->multipliers();
}

}  // namespace paritree
