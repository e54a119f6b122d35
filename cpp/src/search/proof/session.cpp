#include "search/proof/session.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/polish.hpp"
#include "core/recount.hpp"
#include "core/require.hpp"

namespace paritree {
namespace {

SearchOptions checked(const Problem& problem, SearchOptions options) {
  const int depth = options.max_depth.value_or(0);
  require(depth >= 0 && depth <= kMaxDepth,
          "max_depth must be from 0 to " + std::to_string(kMaxDepth) + ".");
  require(
      options.max_depth || problem.split_cost() > 0 || problem.space().max_leaves < kAnyDepth / 2,
      "With no max_depth there must be a max_leaf_nodes, or a leaf_penalty that does not round to "
      "0.");
  require(!options.time_limit || *options.time_limit >= 0, "time_limit must be 0 or more.");
  require(!options.work_limit || *options.work_limit >= 0, "work_limit must be 0 or more.");
  require(options.threads >= 1, "The search needs at least one thread.");
  require(options.multipliers.empty() || options.multipliers.size() == problem.constraints().size(),
          "There must be one multiplier for each constraint.");
  for (const double multiplier : options.multipliers)
    require(multiplier >= 0 && multiplier < 1e300, "A multiplier must be 0 or more.");
  for (const Tree& start : options.starts) check_tree(start, problem);
  if (options.cutoff) options.cutoff = std::clamp<Cost>(*options.cutoff, 0, kNoCost);
  if (auto& columns = options.columns) {
    std::sort(columns->begin(), columns->end());
    columns->erase(std::unique(columns->begin(), columns->end()), columns->end());
    require(columns->empty() || (columns->front() >= 0 &&
                                 std::cmp_less(columns->back(), problem.table().n_columns())),
            "An allowed column is not in the table.");
  }
  return options;
}

// The coded table and the problem's own arrays count against the limit. So does an eighth of it,
// for short-lived arrays and for what the allocator holds back.
std::optional<std::size_t> memory_left(const Problem& problem, std::optional<std::size_t> limit) {
  if (!limit) return limit;
  const Table& table = problem.table();
  std::size_t bytes = *limit / 8 + 16 * table.n_rows() * problem.cells().partitions.size();
  for (std::size_t index = 0; index < table.n_columns(); ++index)
    bytes +=
        sizeof(std::int32_t) * table.n_rows() + sizeof(double) * table.column(index).values.size();
  return *limit - std::min(*limit, bytes);
}

auto first_broken(const std::vector<Constraint>& constraints, const Recount& counted) {
  return std::find_if(constraints.begin(), constraints.end(), [&](const Constraint& one) {
    return !one.truly_holds(counted.selected, counted.unrounded);
  });
}

}  // namespace

Session::Session(const Problem& problem, SearchOptions options)
    : problem_(problem),
      options_(checked(problem, std::move(options))),
      control_(options_.time_limit, memory_left(problem, options_.memory_limit),
               [this] { return report(); }),
      runtime_{control_, options_.kernels.value_or(simd::best_kernels()),
               std::clamp(options_.threads, 1, tuning::kMostThreads)},
      search_(problem, options_, runtime_) {
  control_.set_work_limit(std::min(options_.work_limit.value_or(kEndlessWork), kEndlessWork));
}

bool Session::report() {
  return (options_.cancelled && options_.cancelled()) ||
         (options_.progress && options_.progress(outcome(Status::running)));
}

Outcome Session::outcome(Status status) {
  Outcome outcome;
  outcome.status = status;
  outcome.lower_bound = search_.lower_bound();
  if (Found best = search_.best(); !best.tree.empty()) {
    if (polished_.first != best.tree) polished_ = {best.tree, polish(problem_, best.tree)};
    outcome.tree = polished_.second;
    // Polishing can remove a split that had a cost.
    outcome.objective =
        best.objective -
        problem_.split_cost() * ((std::ssize(best.tree) - std::ssize(outcome.tree)) / 2);
    outcome.lower_bound = std::min(outcome.lower_bound, outcome.objective);
    outcome.tie_key = std::move(best.tie_key);
  }
  outcome.seconds = control_.seconds();
  outcome.multipliers = search_.whole().multipliers();
  outcome.work = control_.work();
  outcome.kernels = runtime_.kernels.name;
  outcome.efforts = portfolio_.efforts;
  outcome.subproblems = runtime_.subproblems;
  if (const Proof* proof = search_.whole().proof()) outcome.relaxations = proof->duals.n_made();
  return outcome;
}

Outcome Session::run(const std::vector<Constraint>& constraints) {
  const Work begun_at = control_.work();
  const Halt halt = run_until_halt([&] {
    search_.begin(constraints, options_.splits);
    portfolio_.run(search_, runtime_, begun_at, options_.splits.has_value());
  });
  if (halt == Halt::memory) control_.stop(Status::memory_limit);
  if (control_.reason() == Status::time_limit && begun_at == 0 && !options_.splits &&
      !options_.cutoff && search_.best().tree.size() <= 1)
    grow_late_tree();
  const bool is_stopped = halt != Halt::none || control_.reason() == Status::interrupted;
  return outcome(is_stopped ? control_.reason() : Status::optimal);
}

// On a large table a first tree is worth being late for, by about as much as coding the table took.
void Session::grow_late_tree() {
  const auto n_entries =
      static_cast<Work>(problem_.table().n_rows() * problem_.table().n_columns());
  if (n_entries < tuning::kLeastLargeEntries) return;
  const Work limit = control_.work() + control_.work_left();
  control_.set_deadline(INFINITY);
  control_.set_work_limit(std::min(limit, control_.work() + tuning::kLateWorkPerEntry * n_entries));
  run_until_halt([&] { search_.grow_first_tree(); });
  control_.set_work_limit(limit);
  control_.stop(Status::time_limit);
}

// A stop can come before any tree. And a bound that was drawn in can leave out a tree that meets it
// exactly, as a lone leaf often does.
void Session::admit_leaves(const std::vector<Constraint>& stated, Outcome& outcome) const {
  for (int decision = 0; decision < problem_.n_classes(); ++decision) {
    const Tree leaf{Node{.decision = decision}};
    const Recount counted = recount(problem_, leaf);
    const Cost held = outcome.tree.empty() ? options_.cutoff.value_or(kNoCost) : outcome.objective;
    if (counted.objective >= held || !satisfies(stated, counted.selected) ||
        first_broken(stated, counted) != stated.end())
      continue;
    outcome.tree = leaf;
    outcome.tie_key.clear();
    outcome.objective = counted.objective;
    if (outcome.status == Status::optimal) outcome.lower_bound = counted.objective;
  }
}

// Rounded amounts can admit a tree that is just outside a bound. That bound is then drawn in, by
// no more than it takes to leave the tree out.
Outcome Session::solve(std::vector<Constraint> constraints) {
  const std::vector<Constraint> stated = constraints;
  while (true) {
    for (const auto& [index, upper] : tightened_)
      constraints[index].upper = std::min(stated[index].upper, upper);
    Outcome outcome = run(constraints);
    const bool is_finished = outcome.status == Status::optimal;
    if (!tightened_.empty() || (outcome.tree.empty() && !is_finished))
      admit_leaves(stated, outcome);
    if (outcome.tree.empty() && is_finished) outcome.status = Status::infeasible;
    if (outcome.tree.empty()) return outcome;
    outcome.lower_bound = std::min(outcome.lower_bound, outcome.objective);
    // A limit that only cut short the choice among equals takes nothing from the proof.
    if (outcome.status != Status::interrupted && outcome.lower_bound == outcome.objective)
      outcome.status = Status::optimal;
    const Recount counted = recount(problem_, outcome.tree);
    if (!counted.feasible || !satisfies(stated, counted.selected) ||
        counted.objective != outcome.objective) {
      throw std::logic_error("The search's tree failed its recount.");
    }
    const auto broken = first_broken(stated, counted);
    if (broken == stated.end()) return outcome;
    tightened_[broken - stated.begin()] = broken->activity(counted.selected) - 1;
  }
}

Outcome Session::resume(const SearchOptions& turn) {
  const std::optional<SplitRange> share = turn.splits;
  require(!turn.time_limit || *turn.time_limit >= 0, "time_limit must be 0 or more.");
  require(!share || (share->first == 0 && share->end == 0) ||
              (0 <= share->first && share->first <= share->end &&
               share->end <= prepared().dataset.root().n_bins()),
          "The root has no such splits.");
  options_.splits = share;
  options_.cancelled = turn.cancelled;
  options_.progress = turn.progress;
  control_.resume(turn.time_limit);
  if (!share) return solve(problem_.constraints());
  runtime_.seed = static_cast<std::uint64_t>(share->first) + share->end;
  return run(problem_.constraints());
}

Proof& Session::prepared() {
  require(search_.whole().proof(), "The session has not prepared its rows yet.");
  return *search_.whole().proof();
}

// Under a column budget, each set of columns has root splits of its own.
bool Session::is_divisible() {
  const Proof* proof = search_.whole().proof();
  return proof && proof->duals.n_made() > 0 && max_depth() >= 2 && !portfolio_.is_climbing &&
         problem_.space().column_budgets.empty();
}

int Session::max_depth() { return prepared().depth; }

// Bisection makes a chain of thresholds cost about the root of its length.
std::vector<double> Session::split_work() {
  std::vector<double> work;
  for (const Column& column : prepared().dataset.root().columns()) {
    const double each = column.categorical ? 1 : std::min(1.0, 4 / std::sqrt(column.n_splits()));
    work.insert(work.end(), column.n_bins, each);
  }
  return work;
}

std::vector<Cost> Session::bounds() { return prepared().bounds.all(); }

void Session::offer(const Tree& tree) {
  check_tree(tree, problem_);
  prepared();
  search_.whole().offer(polish(problem_, tree));
}

void Session::raise_bounds(int first, std::span<const Cost> bounds) {
  require(first >= 0 && first + std::ssize(bounds) <= prepared().dataset.root().n_bins(),
          "The root has no such splits.");
  prepared().bounds.raise(first, bounds);
}

void Session::give_up_from(int split) {
  require(options_.splits.has_value(), "Only a share can be shortened.");
  prepared().bounds.give_up_from(split);
}

Outcome search(const Problem& problem, const SearchOptions& options) {
  return Session(problem, options).solve(problem.constraints());
}

}  // namespace paritree
