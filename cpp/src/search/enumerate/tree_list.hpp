// Below a split on a monotone column, a subtree's value does not say what may stand beside it. So
// there the subtrees themselves are listed, and none is dropped for another.
#pragma once

#include <initializer_list>
#include <span>

#include "search/enumerate/pareto_set.hpp"

namespace paritree {

// A split stands for all the thresholds that divide its node's rows alike.
struct ListedNode {
  Split split;            // the lowest of them; none at a leaf
  std::int32_t last = 0;  // the code of the highest, or a leaf's class

  static ListedNode leaf(int decision) { return {{}, decision}; }
  bool is_leaf() const { return split.feature < 0; }
};
using ListedTree = std::span<const ListedNode>;  // in preorder

// Whether a tree comes before another in the canonical order.
bool precedes(ListedTree a, ListedTree b);

// Subtrees with their values.
class TreeList {
 public:
  TreeList(std::size_t width, Worker& worker)
      : width_(width), worker_(worker), memory_(worker.control()) {}

  void add(const Cost* value, ListedNode root, ListedTree left = {}, ListedTree right = {});
  std::size_t size() const { return starts_.size() - 1; }
  std::size_t width() const { return width_; }
  const Cost* value(std::size_t index) const { return &values_[index * width_]; }
  ListedTree tree(std::size_t index) const {
    return {nodes_.data() + starts_[index], nodes_.data() + starts_[index + 1]};
  }
  RelaxedCost cheapest() const { return cheapest_; }

 private:
  std::size_t width_;
  Worker& worker_;
  std::vector<Cost> values_;
  std::vector<ListedNode> nodes_;
  std::vector<std::size_t> starts_{0};
  RelaxedCost cheapest_ = kNoRelaxedCost;
  Reservation memory_;
};

}  // namespace paritree
