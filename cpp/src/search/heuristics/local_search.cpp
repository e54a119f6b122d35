#include "search/heuristics/local_search.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "search/data/split_sums.hpp"
#include "search/driver_tuning.hpp"
#include "search/heuristics/leaves.hpp"

namespace paritree {
namespace {

// A value is an array: the objective, the activity, and last the samples.
constexpr int kFirstActivity = 1;
using Value = std::vector<Cost>;

// A way to share a node's rows between two subtrees.
struct Move {
  double score;
  int bin;  // or -1 to give them all to the left one
  const Subtree* left;
  const Subtree* right;
};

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
    change(tree, rows);
    if (!tree.is_split()) return tree;
    const auto parts = dataset_.partition(tree.split, rows);
    std::array<Subtree, 2> children = *tree.children;
    for (const Side side : {kLeft, kRight}) {
      ancestors_.push_back({tree.split, side, &children[1 - side]});
      children[side] = improve(children[side], parts[side], depth - 1);
      ancestors_.pop_back();
    }
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }

 private:
  struct Ancestor {
    Split split;
    Side side;
    const Subtree* other_side;
  };

  void change(Subtree& tree, std::span<std::int32_t> rows) {
    Value rest = total_;
    add(rest, value_of(measure(dataset_, tree, rows)), -1);
    // The best move may turn out not to be allowed. So there is one for each column and way round.
    const int n_slots = dataset_.space().is_free() ? 1 : 2 * (dataset_.root().n_columns() + 1);
    moves_.assign(n_slots, {score(total_.data()), -1, nullptr, nullptr});
    const std::vector<std::array<Subtree, 2>> pairs = pairs_for(tree, rows);
    for (const auto& [first, second] : pairs) find_moves(first, second, rows, rest);
    std::erase_if(moves_, [](const Move& move) { return !move.left; });
    std::ranges::sort(moves_, {}, &Move::score);
    moves_.resize(std::min(moves_.size(), tuning::kMostMovesTried));
    for (const auto& [_, bin, left, right] : moves_) {
      const Subtree wanted =
          bin < 0 ? *left : Subtree::branch(dataset_.root().split_at(bin), *left, *right);
      // Small leaves go, so the move is judged again on what is left of it.
      Candidate moved = measure(dataset_, wanted, rows, dataset_.space());
      worker_.tick(16 * rows.size());
      Value total = rest;
      add(total, value_of(moved), 1);
      if (score(total.data()) >= score(total_.data()) || !stays_monotone(moved.tree)) continue;
      tree = std::move(moved.tree);
      total_ = std::move(total);
      changed_ = true;
      return;
    }
  }

  // Above the highest ordered split, the other sides cannot clash with this one.
  bool stays_monotone(Subtree tree) const {
    if (dataset_.space().monotone.is_empty()) return true;
    const auto highest = std::ranges::find_if(
        ancestors_, [&](const Ancestor& above) { return dataset_.direction(above.split) != 0; });
    for (auto above = ancestors_.end(); above != highest;) {
      const auto& [split, side, other] = *--above;
      tree = side == kLeft ? Subtree::branch(split, tree, *other)
                           : Subtree::branch(split, *other, tree);
    }
    worker_.tick(256 * tree.n_leaves());
    return is_monotone(dataset_, tree);
  }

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
    worker_.tick(4 * basis_.n_constraints());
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
  void find_moves(const Subtree& first, const Subtree& second, std::span<const std::int32_t> rows,
                  const Value& rest) {
    const bool counts_samples = dataset_.space().counts_samples();
    const Reservation memory(worker_.control(), sizeof(Cost) * ((width_ + 1) * rows.size() +
                                                                width_ * dataset_.root().n_bins()));
    std::array<Value, 2> all_to{rest, Value(width_, 0)};
    Value one(width_);
    std::vector<std::int32_t> movers;
    Value changes;  // by mover: what it adds by going to the first rather than the second
    movers.reserve(rows.size());
    changes.reserve(width_ * rows.size());
    Cost samples = 0;
    const std::size_t work_per_row = 16 + 6 * (first.depth() + second.depth());
    for (const std::int32_t row : rows) {
      const int a = decide(first, row);
      const int b = decide(second, row);
      add_decision(row, a, 1, all_to[0].data());
      worker_.tick(work_per_row);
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
    const NodeData& root = dataset_.root();
    const auto offer = [&](Value& value, int splits, int bin, bool swapped) {
      Move& held =
          moves_[moves_.size() == 1 ? 0 : 2 * (bin < 0 ? 0 : root.column_of(bin) + 1) + swapped];
      if (static_cast<double>(value[0] + splits * dataset_.problem().split_cost()) >= held.score)
        return;
      add_splits(splits, value);
      const double own = score(value.data());
      add_splits(-splits, value);
      if (own < held.score)
        held = {own, bin, swapped ? &second : &first, swapped ? &first : &second};
    };
    offer(all_to[0], first.n_leaves() - 1, -1, false);
    offer(all_to[1], second.n_leaves() - 1, -1, true);

    const int splits = first.n_leaves() + second.n_leaves() - 1;
    for_each_split_sum(root, movers, changes.data(), width_,
                       [&](const Column&, int bin, const Cost* left) {
                         worker_.tick(4 * width_);
                         const Cost left_samples = left[width_ - 1];
                         if (counts_samples &&
                             !dataset_.space().allows_split(left_samples, samples - left_samples))
                           return;
                         for (std::size_t k = 0; k < width_; ++k) one[k] = all_to[1][k] + left[k];
                         offer(one, splits, bin, false);
                         for (std::size_t k = 0; k < width_; ++k) one[k] = all_to[0][k] - left[k];
                         offer(one, splits, bin, true);
                       });
    worker_.tick(changes.size() * root.n_columns());
  }

  const Dataset& dataset_;
  const ConstraintBasis& basis_;
  double penalty_;
  Worker& worker_;
  std::size_t width_;
  Value total_;
  std::vector<Ancestor> ancestors_;
  std::vector<Move> moves_;
  bool changed_ = false;
};

}  // namespace

std::optional<Candidate> improve_each_node(const Dataset& dataset, const ConstraintBasis& basis,
                                           const Candidate& start, int depth, double penalty,
                                           Worker& worker) {
  LocalSearch search(dataset, basis, start, penalty, worker);
  std::vector<std::int32_t> rows = dataset.root().rows();
  const Subtree tree = search.improve(start.tree, rows, depth);
  if (!search.changed()) return std::nullopt;
  return measure(dataset, tree);
}

}  // namespace paritree
