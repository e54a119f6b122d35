#include "search/proof/column_search.hpp"

#include <algorithm>
#include <numeric>

namespace paritree {
namespace {

bool replaces(const Found& found, const Found& held) {
  if (found.objective != held.objective) return found.objective < held.objective;
  return held.order.empty() || (!found.order.empty() && found.order < held.order);
}

}  // namespace

ColumnSearch::ColumnSearch(const Problem& problem, const SearchOptions& options, Runtime& runtime,
                           std::shared_ptr<const Dataset> rows)
    : problem_(problem),
      options_(options),
      runtime_(runtime),
      whole_(problem, options, runtime, std::move(rows)) {}

void ColumnSearch::begin(std::vector<Constraint> constraints, std::optional<SplitRange> share) {
  open_ = {{{}, columns()}};
  constraints_ = std::move(constraints);
  best_ = {};
  closed_bound_ = cutoff_ = options_.cutoff.value_or(kNoCost);
  running_ = &whole_;
  whole_.begin(constraints_, share);
}

std::vector<int> ColumnSearch::columns() const {
  std::vector<int> all(problem_.table().n_columns());
  std::iota(all.begin(), all.end(), 0);
  return options_.columns.value_or(all);
}

bool ColumnSearch::affords(std::vector<int> columns, std::initializer_list<int> more) const {
  columns.insert(columns.end(), more);
  return problem_.space().affords(columns);
}

// A table of few columns has few distinct rows. So where only one more column fits, trying each is
// quicker than searching them together.
void ColumnSearch::push(Branch branch) {
  std::vector<int>& others = branch.others;
  std::erase_if(others, [&](int column) { return !affords(branch.kept, {column}); });
  bool has_room_for_two = others.size() < 2;
  for (std::size_t i = 0; i < others.size() && !has_room_for_two; ++i) {
    for (std::size_t j = 0; j < i && !has_room_for_two; ++j)
      has_room_for_two = affords(branch.kept, {others[i], others[j]});
  }
  if (has_room_for_two) return open_.push_back(std::move(branch));
  for (auto column = others.rbegin(); column != others.rend(); ++column)
    open_.push_back({branch.kept, {*column}, branch.bound, branch.root_bounds});
}

// As many of a tree's columns, from the root down, as the budgets allow.
std::vector<int> ColumnSearch::upper_columns(const Tree& tree) const {
  std::vector<int> columns;
  for (const int column : columns_of(tree)) {
    if (affords(columns, {column})) columns.push_back(column);
  }
  std::ranges::sort(columns);
  return columns;
}

// An equal tree in another branch may come first, so the answer does not depend on their order.
Cost ColumnSearch::wanted_below() const {
  const bool wants_equals = !options_.is_rung && whole_.depth() <= tuning::kDeepestFullTieRule;
  return std::min(cutoff_, best_.objective + wants_equals);
}

void ColumnSearch::open_branch() {
  const Branch& branch = open_.back();
  if (branch.bound >= wanted_below()) return open_.pop_back();
  SearchOptions options = options_;
  options.columns = branch.kept;
  options.columns->insert(options.columns->end(), branch.others.begin(), branch.others.end());
  std::ranges::sort(*options.columns);
  options.cutoff = wanted_below();
  options.multipliers = whole_.multipliers();
  running_ = &narrowed_.emplace(problem_, std::move(options), runtime_);
  running_->begin(constraints_, {}, branch.root_bounds);
  if (!best_.tree.empty()) running_->offer(best_.tree);
}

// With as many columns as levels, the branches together are far more work than their parent. It
// then first finds the bounds that they inherit, at the depths where a pass soon ends.
bool ColumnSearch::gives_way() const {
  const Tree tree = running_->overspent();
  if (tree.empty()) return false;
  const int depth = whole_.depth();
  const bool bounds_first =
      depth > 2 && depth <= tuning::kDeepestFullLadder && std::ssize(upper_columns(tree)) >= depth;
  return !bounds_first || (running_->proof() && running_->proof()->has_bounds);
}

// The branch that keeps the most of the tree's upper columns is searched first.
void ColumnSearch::close_branch() {
  const Engine& engine = *running_;
  const Tree overspent = engine.overspent();
  if (const Found found = engine.best(); replaces(found, best_)) best_ = found;
  running_ = nullptr;
  Branch branch = std::move(open_.back());
  open_.pop_back();
  branch.bound = std::max(branch.bound, engine.lower_bound());
  if (overspent.empty()) return void(closed_bound_ = std::min(closed_bound_, branch.bound));
  if (engine.proof()) branch.root_bounds = std::make_shared<ColumnBounds>(engine.column_bounds());
  for (const int column : columns_of(overspent)) {
    if (std::erase(branch.others, column) == 0) continue;
    push(branch);
    branch.kept.push_back(column);
    if (!affords(branch.kept, {})) return;
  }
}

void ColumnSearch::take_turn() {
  const double at_first = hope();
  Halt halt = Halt::none;
  do {
    runtime_.control.poll();
    if (!running_) {
      open_branch();
      continue;
    }
    running_->cut_off(wanted_below());
    if (running_->is_done() || gives_way()) {
      close_branch();
    } else {
      halt = running_->step();
    }
  } while (halt == Halt::none && !is_done() && !runtime_.is_turn_over() && 2 * hope() > at_first);
}

void ColumnSearch::grow_first_tree() {
  whole_.grow_first_tree(constraints_);
  offer(whole_.best());
  if (whole_.overspent().empty()) return;
  SearchOptions options = options_;
  options.columns = upper_columns(whole_.overspent());
  Engine narrow(problem_, std::move(options), runtime_);
  narrow.grow_first_tree(constraints_);
  offer(narrow.best());
}

void ColumnSearch::offer(const Found& found) {
  if (found.objective >= std::min(cutoff_, objective())) return;
  best_ = {found.tree, found.objective};
  if (running_) running_->offer(found.tree);
}

Found ColumnSearch::best() const {
  const Found found = running_ ? running_->best() : Found{};
  return replaces(found, best_) ? found : best_;
}

Cost ColumnSearch::objective() const {
  return std::min(best_.objective, running_ ? running_->objective() : kNoCost);
}

Cost ColumnSearch::lower_bound() const {
  Cost bound = closed_bound_;
  for (const Branch& branch : open_) {
    const bool runs = running_ && &branch == &open_.back();
    bound = std::min(bound, std::max(branch.bound, runs ? running_->lower_bound() : 0));
  }
  return bound;
}

}  // namespace paritree
