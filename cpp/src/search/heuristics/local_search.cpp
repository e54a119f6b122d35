#include "search/heuristics/local_search.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "search/data/split_sums.hpp"

namespace paritree {
namespace {

// A value is an array: the objective, the activity, and last the samples.
constexpr int kFirstActivity = 1;
using Value = std::vector<Cost>;

int count_splits(const Subtree& tree) {
  return tree.is_split() ? 1 + count_splits(tree.child(kLeft)) + count_splits(tree.child(kRight))
                         : 0;
}

class LocalSearch {
 public:
  LocalSearch(const Dataset& dataset, const ConstraintBasis& basis, const Candidate& start,
              double penalty, Worker& worker)
      : dataset_(dataset),
        basis_(basis),
        penalty_(penalty),
        worker_(worker),
        width_(basis.n_dimensions() + 2),
        total_(value_of(start)) {}

  bool changed() const { return changed_; }

  Subtree improve(Subtree tree, std::span<std::int32_t> rows, int depth) {
    if (depth == 0) return tree;
    Value rest = total_;
    add(rest, value_of(measure(dataset_, tree, rows)), -1);
    best_score_ = score(total_.data());
    std::optional<Subtree> move;
    for (const auto& [first, second] : pairs_for(tree, rows))
      find_move(first, second, rows, rest, move);
    if (move) {
      // Small leaves go, so the move is judged again on what is left of it.
      Candidate moved = measure(dataset_, *move, rows, dataset_.space());
      add(rest, value_of(moved), 1);
      if (score(rest.data()) < score(total_.data())) {
        tree = std::move(moved.tree);
        total_ = std::move(rest);
        changed_ = true;
      }
    }
    if (!tree.is_split()) return tree;
    const auto parts = dataset_.partition(tree.split, rows);
    Subtree left = improve(tree.child(kLeft), parts[kLeft], depth - 1);
    Subtree right = improve(tree.child(kRight), parts[kRight], depth - 1);
    return Subtree::branch(tree.split, std::move(left), std::move(right));
  }

 private:
  Value value_of(const Candidate& candidate) const {
    Value value = basis_.activity(candidate.selected);
    value.insert(value.begin(), candidate.objective);
    value.push_back(0);
    return value;
  }
  static void add(Value& to, const Value& from, Cost sign) {
    for (std::size_t k = 0; k < to.size(); ++k) to[k] += sign * from[k];
  }
  void add_splits(int splits, Value& value) const {
    value[0] += splits * dataset_.problem().split_cost();
    if (dataset_.split_cell() >= 0)
      basis_.select(dataset_.split_cell(), splits, value.data() + kFirstActivity);
  }
  double score(const Cost* value) const {
    worker_.tick(basis_.n_constraints());
    return static_cast<double>(value[0]) + penalty_ * basis_.total_excess(value + kFirstActivity);
  }

  int decide(const Subtree& tree, int row) const {
    const Subtree* node = &tree;
    while (node->is_split()) node = &node->child(!dataset_.goes_left(node->split, row));
    return node->decision;
  }
  void add_decision(int row, int decision, Cost sign, Cost* value) const {
    for (const auto& [cell, weight] : dataset_.weights_of(row)) {
      value[0] += sign * weight * dataset_.error_cost(cell, decision);
      if (dataset_.selects(decision)) basis_.select(cell, sign * weight, value + kFirstActivity);
    }
  }

  // The subtrees that a new split may choose between. At the bottom these are leaves: the best
  // class, with the runner-up and with the best of the other kind.
  std::vector<std::array<Subtree, 2>> pairs_for(const Subtree& tree,
                                                std::span<const std::int32_t> rows) const {
    if (tree.depth() > 1) return {*tree.children};
    if (dataset_.n_classes() == 2) return {{Subtree::leaf(0), Subtree::leaf(1)}};
    std::vector<Cost> savings(dataset_.n_classes(), 0);
    for (const std::int32_t row : rows) {
      for (const auto& [cell, weight] : dataset_.weights_of(row)) {
        for (int k = 0; k < dataset_.n_classes(); ++k)
          savings[k] -= weight * dataset_.error_cost(cell, k);
      }
    }
    std::vector<int> order(savings.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return savings[a] > savings[b]; });
    std::vector<std::array<Subtree, 2>> pairs;
    for (std::size_t i = 1; i < order.size(); ++i) {
      const bool other_kind = dataset_.selects(order[i]) != dataset_.selects(order[0]);
      if (i == 1 || other_kind) pairs.push_back({Subtree::leaf(order[0]), Subtree::leaf(order[i])});
      if (other_kind) break;
    }
    return pairs;
  }

  // Tries every split that shares the rows between two subtrees, either way round, and neither.
  void find_move(const Subtree& first, const Subtree& second, std::span<const std::int32_t> rows,
                 const Value& rest, std::optional<Subtree>& move) {
    const bool counts_samples = dataset_.space().counts_samples();
    const Reservation memory(worker_.control(),
                             2 * sizeof(Cost) * width_ * (rows.size() + dataset_.root().n_bins()));
    std::array<Value, 2> all_to{rest, Value(width_, 0)};
    Value one(width_);
    std::vector<std::int32_t> movers;
    Value changes;  // by mover: what it adds by going to the first rather than the second
    Cost samples = 0;
    for (const std::int32_t row : rows) {
      const int a = decide(first, row);
      const int b = decide(second, row);
      add_decision(row, a, 1, all_to[0].data());

      worker_.tick(16);
      if (a == b && !counts_samples) continue;
      std::fill(one.begin(), one.end(), 0);
      add_decision(row, a, 1, one.data());
      add_decision(row, b, -1, one.data());
      samples += one.back() = dataset_.samples()[row];
      movers.push_back(row);
      changes.insert(changes.end(), one.begin(), one.end());
      add(all_to[1], one, -1);
    }
    add(all_to[1], all_to[0], 1);
    const auto is_best = [&](Value& value, int splits) {
      if (static_cast<double>(value[0] + splits * dataset_.problem().split_cost()) >= best_score_)
        return false;
      add_splits(splits, value);
      const double own = score(value.data());
      add_splits(-splits, value);
      return own < best_score_ && (best_score_ = own, true);
    };
    if (is_best(all_to[0], count_splits(first))) move = first;
    if (is_best(all_to[1], count_splits(second))) move = second;

    const int splits = 1 + count_splits(first) + count_splits(second);
    const NodeData& root = dataset_.root();
    for_each_split_sum(root, movers, changes.data(), width_,
                       [&](const Column&, int bin, const Cost* left) {
                         worker_.tick(4 * width_);
                         const Cost left_samples = left[width_ - 1];
                         if (counts_samples &&
                             !dataset_.space().allows_split(left_samples, samples - left_samples))
                           return;
                         for (std::size_t k = 0; k < width_; ++k) one[k] = all_to[1][k] + left[k];
                         if (is_best(one, splits))
                           move = Subtree::branch(root.split_at(bin), first, second);
                         for (std::size_t k = 0; k < width_; ++k) one[k] = all_to[0][k] - left[k];
                         if (is_best(one, splits))
                           move = Subtree::branch(root.split_at(bin), second, first);
                       });
    worker_.tick(changes.size() * root.n_columns());
  }

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  double penalty_;
  Worker& worker_;
  std::size_t width_;
  Value total_;
  double best_score_ = 0;
  bool changed_ = false;
};

}  // namespace

Candidate local_search(const Dataset& dataset, const ConstraintBasis& basis, Candidate start,
                       int depth, double penalty, Worker& worker) {
  for (int sweep = 0; sweep < tuning::kMostSweeps; ++sweep) {
    LocalSearch search(dataset, basis, start, penalty, worker);
    std::vector<std::int32_t> rows = dataset.root().rows();
    const Subtree tree = search.improve(start.tree, rows, depth);
    if (!search.changed()) break;
    start = measure(dataset, tree);
  }
  return start;
}

}  // namespace paritree
