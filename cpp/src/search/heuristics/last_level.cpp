#include "search/heuristics/last_level.hpp"

#include <algorithm>

#include "search/driver_tuning.hpp"
#include "search/heuristics/beam.hpp"

namespace paritree {
namespace {

std::size_t count_last_level(const Subtree& tree, int depth) {
  if (depth == 1 || !tree.is_split()) return 1;
  return count_last_level(tree.child(kLeft), depth - 1) +
         count_last_level(tree.child(kRight), depth - 1);
}

}  // namespace

LastLevel::LastLevel(const Dataset& dataset, const ConstraintBasis& basis, const Subtree& tree,
                     int depth, Worker& worker)
    : dataset_(dataset), basis_(basis), worker_(worker), memory_(worker.control()) {
  const std::size_t bytes = count_last_level(tree, depth) * dataset.root().n_bins() *
                            (dataset.n_cells() + 1) * 2 * sizeof(Cost);
  has_histograms_ = bytes <= std::min(tuning::kMostLastLevelBytes,
                                      worker.control().bytes_free() / tuning::kLastLevelPart);
  if (!has_histograms_) {
    // With its options and its part of the beam.
    memory_.resize(tree.n_leaves() *
                   (1024 + sizeof(Cost) * (dataset.n_cells() + 4 * basis.n_dimensions())));
  }
  std::vector<std::int32_t> rows = dataset.root().rows();
  if (!dataset.space().monotone.is_empty()) hold_ordered_nodes(tree, depth);
  top_ = add_nodes(tree, rows, depth, false);
}

bool LastLevel::is_last(const Subtree& tree, int depth) const {
  return !tree.is_split() || (depth == 1 && has_histograms_);
}

// Of two nodes that monotonicity orders, at most one may change, and only if the other is already
// at its own extreme. Then no choices clash.
void LastLevel::hold_ordered_nodes(const Subtree& tree, int depth) {
  std::vector<std::array<bool, 2>>
      has_kind;  // by node of the top: a leaf that rejects, one that selects
  std::vector<std::size_t> last_nodes;
  const auto cut = [&](const auto& self, const Subtree& node, int levels) -> Subtree {
    has_kind.push_back({});
    if (!is_last(node, levels)) {
      Subtree left = self(self, node.child(kLeft), levels - 1);
      return Subtree::branch(node.split, std::move(left),
                             self(self, node.child(kRight), levels - 1));
    }
    last_nodes.push_back(has_kind.size() - 1);
    for (const Side side : {kLeft, kRight})
      has_kind.back()[dataset_.selects((node.is_split() ? node.child(side) : node).decision)] =
          true;
    return Subtree::leaf(0);
  };
  const Tree top = dataset_.to_tree(cut(cut, tree, depth));
  std::vector<char> held(top.size(), false);
  const auto pairs = dataset_.space().monotone.ordered_leaves(top);
  for (const auto& [low, high] : pairs) {
    held[low] |= has_kind[high][false];
    held[high] |= has_kind[low][true];
  }
  // The side nearer the root is the larger, so freeing the other gives the finer choices.
  std::vector<int> depths(top.size(), 0);
  for (std::size_t node = 0; node < top.size(); ++node) {
    if (!top[node].is_leaf()) depths[top[node].left] = depths[top[node].right] = depths[node] + 1;
  }
  for (const auto& [low, high] : pairs) {
    if (!held[low] && !held[high]) held[depths[low] < depths[high] ? low : high] = true;
  }
  for (const std::size_t node : last_nodes) held_.push_back(held[node]);
}

Subtree LastLevel::add_nodes(const Subtree& tree, std::span<std::int32_t> rows, int depth,
                             bool held) {
  if (!held && !held_.empty() && is_last(tree, depth)) {
    held = held_.front();
    held_.pop_front();
  }
  if (held ? !tree.is_split() : is_last(tree, depth)) {
    FreeNode& node = nodes_.emplace_back(
        FreeNode{std::vector<Cost>(dataset_.n_cells(), 0), nullptr, held ? tree.decision : -1});
    if (has_histograms_ && !held) {
      node.histogram = std::make_unique<Histogram>(dataset_.root(), dataset_, worker_, rows);
      std::copy_n(node.histogram->total(), node.total.size(), node.total.begin());
      return {};
    }
    for (const std::int32_t row : rows) {
      for (const auto& [cell, weight] : dataset_.weights_of(row)) node.total[cell] += weight;
    }
    worker_.tick(16 * rows.size());
    return {};
  }
  const auto parts = dataset_.partition(tree.split, rows);
  for (const Side side : {kLeft, kRight}) {
    if (dataset_.space().allows_leaf(dataset_.samples_in(parts[side]))) continue;
    std::sort(rows.begin(), rows.end());
    return add_nodes(tree.child(1 - side), rows, depth, held);
  }
  Subtree left = add_nodes(tree.child(kLeft), parts[kLeft], depth - 1, held);
  return Subtree::branch(tree.split, std::move(left),
                         add_nodes(tree.child(kRight), parts[kRight], depth - 1, held));
}

// A free node's choices that cost at most `slack` more than its cheapest, which comes first.
LastLevel::Options LastLevel::options(const Stumps& stumps, const FreeNode& node,
                                      RelaxedCost slack) {
  const std::size_t most =
      slack == 0 ? 1 : std::max(tuning::kLeastOptions, tuning::kMostOptions / nodes_.size());
  Options found;
  RelaxedCost budget = kNoRelaxedCost;
  const auto cost_of = [](const Option& option) { return relaxed_cost(option.value); };
  const auto trim = [&] {
    std::erase_if(found,
                  [&](const Option& option) { return cost_of(option) > budget + kRelaxedUnit; });
    std::ranges::stable_sort(found, {}, cost_of);
    if (found.size() <= most) return;
    found.resize(most);
    budget = cost_of(found.back()) - kRelaxedUnit;
  };
  const auto keep = [&](int bin, int left, int right, const std::vector<Cost>& value) {
    const int rise = dataset_.selects(right) - dataset_.selects(left);
    if (bin >= 0 ? rise * dataset_.direction(dataset_.root().split_at(bin)) < 0
                 : node.held_to >= 0 && dataset_.selects(left) != dataset_.selects(node.held_to))
      return;
    budget = std::min(budget, relaxed_cost(value) + slack - kRelaxedUnit);
    if (most == 1 && !found.empty()) {
      if (relaxed_cost(value) >= cost_of(found[0])) return;
      found.clear();
    }
    found.push_back({bin, {left, right}, value});
    if (found.size() > 2 * most) trim();
  };
  stumps.for_each_leaf(node.total.data(),
                       [&](int decision, auto& value) { keep(-1, decision, decision, value); });
  if (node.histogram) stumps.for_each_stump(*node.histogram, [&] { return budget; }, keep);
  if (found.size() > 1) trim();
  worker_.tick(64 + 4 * node.total.size());
  return found;
}

// Puts the choices in the free nodes, and counts the tree meanwhile.
Subtree LastLevel::fill(const Subtree& top, std::span<const Option> choices, std::size_t& next,
                        Candidate& result) const {
  if (top.is_split()) {
    dataset_.count_split(result.objective, result.selected);
    Subtree left = fill(top.child(kLeft), choices, next, result);
    return Subtree::branch(top.split, std::move(left),
                           fill(top.child(kRight), choices, next, result));
  }
  const FreeNode& node = nodes_[next];
  const auto& [bin, decisions, value] = choices[next++];
  const auto count = [&](int cell, Cost weight, int decision) {
    result.objective += weight * dataset_.error_cost(cell, decision);
    if (dataset_.selects(decision)) result.selected[cell] += weight;
  };
  if (bin < 0) {
    for (int cell = 0; cell < dataset_.n_cells(); ++cell)
      count(cell, node.total[cell], decisions[0]);
    return Subtree::leaf(decisions[0]);
  }
  dataset_.count_split(result.objective, result.selected);
  const std::vector<Cost> left = node.histogram->left_of(bin);
  for (int cell = 0; cell < dataset_.n_cells(); ++cell) {
    count(cell, left[cell], decisions[kLeft]);
    count(cell, node.total[cell] - left[cell], decisions[kRight]);
  }
  return Subtree::branch(dataset_.root().split_at(bin), Subtree::leaf(decisions[kLeft]),
                         Subtree::leaf(decisions[kRight]));
}

Candidate LastLevel::finish(std::span<const Option> choices) const {
  Candidate result{{}, 0, std::vector<std::int64_t>(dataset_.n_cells(), 0), INT64_MAX};
  std::size_t next = 0;
  result.tree = fill(top_, choices, next, result);
  return result;
}

Candidate LastLevel::cheapest(const Relaxation& relaxation) {
  const Stumps stumps(relaxation, basis_);
  Options choices;
  for (const FreeNode& node : nodes_) choices.push_back(std::move(options(stumps, node, 0)[0]));
  return finish(choices);
}

std::optional<Candidate> LastLevel::feasible(const Relaxation& relaxation, Cost limit) {
  const Stumps stumps(relaxation, basis_);
  std::vector<Cost> start = stumps.split();
  for (Cost& entry : start) entry *= std::ssize(nodes_) - 1;
  for (const FreeNode& node : nodes_) {
    const Options cheapest = options(stumps, node, 0);
    for (std::size_t k = 0; k < start.size(); ++k) start[k] += cheapest[0].value[k];
  }
  const RelaxedCost slack =
      relaxation.scaled(limit) + relaxation.allowance(basis_) - relaxed_cost(start);
  if (slack < 0) return std::nullopt;

  std::vector<Options> all;
  std::vector<Alternatives> places;
  for (const FreeNode& node : nodes_) {
    Options& own = all.emplace_back(options(stumps, node, slack));
    const std::vector<Cost> cheapest = own[0].value;
    places.emplace_back();
    for (Option& option : own) {
      for (std::size_t k = 0; k < start.size(); ++k) option.value[k] -= cheapest[k];
      places.back().push_back(std::move(option.value));
    }
  }
  // The beam may take about as long as the counts did.
  const std::size_t width = std::clamp<std::size_t>(
      dataset_.root().n_entries() /
          (tuning::kEntriesPerState * nodes_.size() * dataset_.root().n_bins()),
      tuning::kLeastBeam, tuning::kMostBeam);
  const auto chosen =
      choose_within_constraints(start, places, relaxation, basis_, limit, width, worker_);
  if (!chosen) return std::nullopt;
  Options choices;
  for (std::size_t node = 0; node < all.size(); ++node)
    choices.push_back(std::move(all[node][(*chosen)[node]]));
  return finish(choices);
}

}  // namespace paritree
