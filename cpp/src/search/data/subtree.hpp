#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "core/problem.hpp"

namespace paritree {

// Above every real cost, with room to add a few of them.
inline constexpr Cost kNoCost = Cost{1} << 61;

enum Side { kLeft = 0, kRight = 1 };

// A test on a feature of the dataset: `code <= this code`, or `==` for a categorical one.
struct Split {
  std::int32_t feature = -1;
  std::int32_t code = 0;
};

// The search's own tree: immutable, so that copies are cheap and share their children.
//
// The relaxed solvers leave the last level open, since they find its cost without finding its
// split. An open node, like each child of a split that has none, stands for the best stump.
struct Subtree {
  Split split;
  std::int32_t decision = -1;
  std::shared_ptr<const std::array<Subtree, 2>> children;

  static Subtree leaf(int decision) { return {{}, decision, nullptr}; }
  static Subtree over_stumps(Split split) { return {split, -1, nullptr}; }
  static Subtree branch(Split split, Subtree left, Subtree right) {
    return {split, -1,
            std::make_shared<const std::array<Subtree, 2>>(
                std::array<Subtree, 2>{std::move(left), std::move(right)})};
  }

  bool is_split() const { return split.feature >= 0; }
  bool is_open() const { return !is_split() && decision < 0; }
  const Subtree& child(int side) const { return (*children)[side]; }
  int n_leaves() const { return children ? child(0).n_leaves() + child(1).n_leaves() : 1; }
  int depth() const { return children ? 1 + std::max(child(0).depth(), child(1).depth()) : 0; }
};

}  // namespace paritree
