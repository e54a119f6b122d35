#include "search/proof/column_search.hpp"

#include <algorithm>
#include <numeric>

namespace paritree {

ColumnSearch::ColumnSearch(const Problem& problem, const SearchOptions& options, Runtime& runtime)
    : problem_(problem), options_(options), runtime_(runtime), whole_(problem, options, runtime) {}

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
    open_.push_back({branch.kept, {*column}, branch.bound});
}

// The branch that keeps the most of the tree's upper columns is searched first.
void ColumnSearch::divide(Branch branch, const Outcome& overspent) {
  for (const int column : columns_of(overspent.tree)) {
    if (std::erase(branch.others, column) == 0) continue;
    push(branch);
    branch.kept.push_back(column);
    if (!affords(branch.kept, {})) return;
  }
}

void ColumnSearch::keep_if_affordable(Outcome& best, const Outcome& found) const {
  const bool is_better = !found.tree.empty() && affords(columns_of(found.tree), {});
  if (!is_better && !best.tree.empty()) return;
  best = found;
  if (!is_better) best.tree.clear();
}

Outcome ColumnSearch::solve(const std::vector<Constraint>& constraints) {
  std::vector<int> all(problem_.table().n_columns());
  std::iota(all.begin(), all.end(), 0);
  open_ = {{{}, options_.columns.value_or(all), 0}};
  best_ = {};
  Status status = Status::optimal;
  std::vector<double> multipliers;
  for (bool is_first = true; !open_.empty() && status == Status::optimal; is_first = false) {
    Branch branch = open_.back();
    if (!best_.tree.empty() && branch.bound >= best_.objective) {
      open_.pop_back();
      continue;
    }
    SearchOptions narrowed;
    std::optional<Engine> own;
    if (!is_first) {
      narrowed = options_;
      narrowed.columns = branch.kept;
      narrowed.columns->insert(narrowed.columns->end(), branch.others.begin(), branch.others.end());
      std::sort(narrowed.columns->begin(), narrowed.columns->end());
      if (!best_.tree.empty()) narrowed.cutoff = best_.objective;
      narrowed.multipliers = multipliers;
      own.emplace(problem_, narrowed, runtime_);
    }
    Engine& engine = own ? *own : whole_;
    running_ = &engine;
    const Outcome found = engine.solve(constraints);
    running_ = nullptr;
    if (is_first) multipliers = found.multipliers;
    open_.back().bound = branch.bound = std::max(branch.bound, found.lower_bound);
    keep_if_affordable(best_, found);
    if (found.status != Status::optimal && found.status != Status::running) {
      status = found.status;
    } else {
      open_.pop_back();
      if (!found.tree.empty() && !affords(columns_of(found.tree), {}))
        divide(std::move(branch), found);
    }
  }
  return outcome(status);
}

Outcome ColumnSearch::outcome(Status status) const {
  Outcome result = best_;
  Cost bound = kNoCost;
  for (const Branch& branch : open_) {
    if (running_ && &branch == &open_.back()) {
      const Outcome now = running_->outcome(status);
      keep_if_affordable(result, now);
      bound = std::min(bound, std::max(branch.bound, now.lower_bound));
    } else {
      bound = std::min(bound, branch.bound);
    }
  }
  result.status = status;
  result.lower_bound =
      std::min(bound, result.tree.empty() ? (open_.empty() ? result.lower_bound : kNoCost)
                                          : result.objective);
  return result;
}

}  // namespace paritree
