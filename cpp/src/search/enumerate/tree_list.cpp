#include "search/enumerate/tree_list.hpp"

#include <algorithm>
#include <tuple>

namespace paritree {
namespace {

// The depth of the subtree that starts at `node`, which moves past it.
int skip(const ListedNode*& node) {
  if ((node++)->is_leaf()) return 0;
  const int left = skip(node);
  return 1 + std::max(left, skip(node));
}

}  // namespace

bool precedes(ListedTree a, ListedTree b) {
  const auto key = [](const ListedNode* node) {
    const auto [split, last] = *node;
    return std::tuple(skip(node), split.feature, split.code, last);
  };
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (key(&a[i]) != key(&b[i])) return key(&a[i]) < key(&b[i]);
  }
  return false;
}

void TreeList::add(const Cost* value, ListedNode root, ListedTree left, ListedTree right) {
  const std::size_t bytes =
      (values_.size() + starts_.size()) * sizeof(Cost) + nodes_.size() * sizeof(ListedNode);
  if (2 * bytes > memory_.bytes()) reserve_set(memory_, 2 * bytes, worker_);
  values_.insert(values_.end(), value, value + width_);
  nodes_.push_back(root);
  for (const ListedTree side : {left, right}) nodes_.insert(nodes_.end(), side.begin(), side.end());
  starts_.push_back(nodes_.size());
  cheapest_ = std::min(cheapest_, relaxed_cost(value));
  worker_.tick(8 * width_);
}

}  // namespace paritree
