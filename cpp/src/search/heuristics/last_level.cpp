#include "search/heuristics/last_level.hpp"

#include <algorithm>
#include <numeric>

namespace paritree {

LastLevel::LastLevel(const Dataset& dataset, const ConstraintBasis& basis, const Subtree& tree,
                     int depth, Worker& worker)
    : dataset_(dataset), basis_(basis), worker_(worker) {
  std::vector<std::int32_t> rows = dataset.root().rows();
  top_ = add_nodes(tree, rows, depth);
}

Subtree LastLevel::add_nodes(const Subtree& tree, std::span<std::int32_t> rows, int depth) {
  if (depth == 1 || !tree.is_split()) {
    histograms_.emplace_back(dataset_.root(), dataset_, worker_, rows);
    return {};
  }
  const auto parts = dataset_.partition(tree.split, rows);
  for (const Side side : {kLeft, kRight}) {
    if (dataset_.space().allows_leaf(dataset_.samples_in(parts[side]))) continue;
    std::sort(rows.begin(), rows.end());
    return add_nodes(tree.child(1 - side), rows, depth);
  }
  ++n_splits_;
  Subtree left = add_nodes(tree.child(kLeft), parts[kLeft], depth - 1);
  return Subtree::branch(tree.split, std::move(left),
                         add_nodes(tree.child(kRight), parts[kRight], depth - 1));
}

Subtree LastLevel::fill(const Subtree& top, const Subtree*& next) const {
  if (top.is_open()) return *next++;
  Subtree left = fill(top.child(kLeft), next);
  return Subtree::branch(top.split, std::move(left), fill(top.child(kRight), next));
}

// A free node's choices that cost at most `slack` more than its cheapest, which comes first.
std::vector<LastLevel::Option> LastLevel::options(const Stumps& stumps, std::size_t node,
                                                  RelaxedCost slack) {
  std::vector<Option> found;
  RelaxedCost budget = kNoRelaxedCost;
  const auto keep = [&](Subtree tree, const std::vector<Cost>& value) {
    budget = std::min(budget, relaxed_cost(value) + slack - kRelaxedUnit);
    found.push_back({std::move(tree), value});
  };
  stumps.for_each_leaf(histograms_[node].total(),
                       [&](int decision, auto& value) { keep(Subtree::leaf(decision), value); });
  stumps.for_each_stump(
      histograms_[node], [&] { return budget; },
      [&](int bin, int left, int right, auto& value) {
        keep(Subtree::branch(dataset_.root().split_at(bin), Subtree::leaf(left),
                             Subtree::leaf(right)),
             value);
      });
  std::erase_if(found, [&](const Option& option) {
    return relaxed_cost(option.value) > budget + kRelaxedUnit;
  });
  std::stable_sort(found.begin(), found.end(),
                   [](auto& a, auto& b) { return relaxed_cost(a.value) < relaxed_cost(b.value); });
  return found;
}

Candidate LastLevel::finish(const std::vector<Subtree>& choices) {
  const Subtree* next = choices.data();

  Candidate result{fill(top_, next), 0, std::vector<std::int64_t>(dataset_.n_cells(), 0),
                   INT64_MAX};
  for (int i = 0; i < n_splits_; ++i) dataset_.count_split(result.objective, result.selected);
  const auto count = [&](int cell, Cost weight, int decision) {
    result.objective += weight * dataset_.error_cost(cell, decision);
    if (dataset_.selects(decision)) result.selected[cell] += weight;
  };
  for (std::size_t node = 0; node < choices.size(); ++node) {
    const Subtree& choice = choices[node];
    const Cost* total = histograms_[node].total();
    if (!choice.is_split()) {
      for (int cell = 0; cell < dataset_.n_cells(); ++cell)
        count(cell, total[cell], choice.decision);
      continue;
    }
    dataset_.count_split(result.objective, result.selected);
    const std::vector<Cost> left = histograms_[node].left_of(dataset_.bin_of(choice.split));
    for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
      count(cell, left[cell], choice.child(kLeft).decision);
      count(cell, total[cell] - left[cell], choice.child(kRight).decision);
    }
  }
  return result;
}

Candidate LastLevel::cheapest(const Relaxation& relaxation) {
  const Stumps stumps(relaxation, basis_, dataset_.space());
  std::vector<Subtree> choices;
  for (std::size_t node = 0; node < histograms_.size(); ++node)
    choices.push_back(options(stumps, node, 0)[0].tree);
  return finish(choices);
}

// A beam search. A state is a whole tree in which the nodes not yet reached keep their cheapest
// choice, and the beam keeps those with the least objective and relaxed excess.
std::optional<Candidate> LastLevel::feasible(const Relaxation& relaxation, Cost limit,
                                             std::size_t width) {
  const Stumps stumps(relaxation, basis_, dataset_.space());
  const std::size_t size = stumps.nothing().size();
  std::vector<Cost> start = stumps.nothing();
  for (std::size_t k = 0; k < size; ++k) start[k] = n_splits_ * stumps.split()[k];
  for (std::size_t node = 0; node < histograms_.size(); ++node) {
    const std::vector<Cost> value = options(stumps, node, 0)[0].value;
    for (std::size_t k = 0; k < size; ++k) start[k] += value[k];
  }
  const RelaxedCost budget = relaxation.scaled(limit) + relaxation.allowance(basis_);
  if (relaxed_cost(start) > budget) return std::nullopt;
  const double penalty =
      2 * std::accumulate(relaxation.multipliers().begin(), relaxation.multipliers().end(), 0.0) +
      static_cast<double>(dataset_.sample_cost());

  struct State {
    double score;
    std::size_t parent;
    std::size_t option;
  };
  std::vector<std::vector<Option>> all_options;
  std::vector<std::vector<State>> beams;
  std::vector<std::vector<Cost>> values{start};
  std::optional<std::pair<std::size_t, State>> best;  // with its node
  std::vector<Cost> value(size);
  for (std::size_t node = 0; node < histograms_.size(); ++node) {
    const auto& choices =
        all_options.emplace_back(options(stumps, node, budget - relaxed_cost(start)));
    const auto change = [&](std::size_t parent, std::size_t option) {
      for (std::size_t k = 0; k < size; ++k)
        value[k] = values[parent][k] + choices[option].value[k] - choices[0].value[k];
    };
    // Half of the beam goes to the cheapest states, which later nodes may yet bring within the
    // limits.
    std::array<std::vector<State>, 2> halves;
    for (std::size_t parent = 0; parent < values.size(); ++parent) {
      for (std::size_t option = 0; option < choices.size(); ++option) {
        change(parent, option);
        if (relaxed_cost(value) > budget) break;
        worker_.tick(4 * size + 4 * basis_.n_constraints());
        const double excess = basis_.total_excess(&value[kActivity]);
        const State state{static_cast<double>(value[kObjective]) + penalty * excess, parent,
                          option};
        if (excess == 0 && value[kObjective] <= limit && basis_.allow(&value[kActivity])) {
          best = {node, state};
          limit = value[kObjective] - 1;
        }
        halves[0].push_back(state);
        halves[1].push_back({static_cast<double>(value[kRelaxed]), parent, option});
      }
      for (auto& half : halves) {
        if (half.size() < 8 * width && parent + 1 < values.size()) continue;
        std::sort(half.begin(), half.end(), [](auto& a, auto& b) { return a.score < b.score; });
        half.erase(std::unique(half.begin(), half.end(),
                               [](auto& a, auto& b) { return a.score == b.score; }),
                   half.end());
        half.resize(std::min(half.size(), width / 2));
      }
    }
    std::vector<State>& beam = beams.emplace_back(std::move(halves[0]));
    beam.insert(beam.end(), halves[1].begin(), halves[1].end());
    std::vector<std::vector<Cost>> next;
    for (const State& state : beam) {
      change(state.parent, state.option);
      next.push_back(value);
    }
    values = std::move(next);
  }
  if (!best) return std::nullopt;

  std::vector<Subtree> choices;
  for (const auto& own : all_options) choices.push_back(own[0].tree);
  for (auto [node, state] = *best;; state = beams[--node][state.parent]) {
    choices[node] = all_options[node][state.option].tree;
    if (node == 0) return finish(choices);
  }
}

}  // namespace paritree
