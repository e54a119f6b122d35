// Under a rule on the tree's shape, a subtree's value does not say what may stand beside it. So
// there the subtrees themselves are listed, and none is dropped for another.
#pragma once

#include <unordered_map>

#include "search/dp/tie_order.hpp"
#include "search/enumerate/pareto_set.hpp"

namespace paritree {

inline int n_splits(ListedTree tree) { return static_cast<int>(tree.size() / 2); }
// The subtree on one side of the root.
ListedTree side_of(ListedTree tree, Side side);

// Subtrees with their values.
class TreeList {
 public:
  TreeList(std::size_t width, Worker& worker)
      : width_(width), worker_(worker), memory_(worker.control()) {}

  void add(const Cost* value, ListedTree tree);
  std::size_t size() const { return starts_.size() - 1; }
  std::size_t width() const { return width_; }
  const Cost* value(std::size_t index) const { return &values_[index * width_]; }
  ListedTree tree(std::size_t index) const {
    return {nodes_.data() + starts_[index], nodes_.data() + starts_[index + 1]};
  }
  RelaxedCost cheapest() const { return cheapest_; }
  int fewest_splits() const { return fewest_splits_; }

 private:
  friend class Outlines;

  std::size_t width_;
  Worker& worker_;
  std::vector<Cost> values_;
  std::vector<ListedNode> nodes_;
  std::vector<std::size_t> starts_{0};
  RelaxedCost cheapest_ = kNoRelaxedCost;
  int fewest_splits_ = kAnyDepth;
  Reservation memory_;
};

// An outline stands for the subtrees that differ only in their thresholds. It has the least of
// their costs, and for each split a range that holds all of their thresholds.
class Outlines : public TreeList {
 public:
  static constexpr int kDeepest = 3;

  Outlines(const Dataset& dataset, Worker& worker) : TreeList(1, worker), root_(dataset.root()) {}

  void merge(RelaxedCost cost, ListedTree tree);
  // That of the outline which holds some of these subtrees, or else kNoRelaxedCost.
  RelaxedCost cost_of(ListedTree tree) const;
  // Those that start with this split's column, or its category.
  std::span<const std::size_t> starting_like(ListedNode root) const;

 private:
  using Key = std::array<std::int32_t, (2 << kDeepest) - 1>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };
  Key key_of(ListedTree tree) const;

  const NodeData& root_;
  std::unordered_map<Key, std::size_t, Hash> index_;
  std::unordered_map<std::int32_t, std::vector<std::size_t>> by_root_;
};
using OutlinesPtr = std::shared_ptr<const Outlines>;

inline bool overlap(ListedNode a, ListedNode b) {
  return a.split.feature == b.split.feature && a.split.code <= b.last && b.split.code <= a.last;
}

}  // namespace paritree
