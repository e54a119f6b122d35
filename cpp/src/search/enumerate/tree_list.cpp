#include "search/enumerate/tree_list.hpp"

#include <algorithm>
#include <string_view>

namespace paritree {

ListedTree side_of(ListedTree tree, Side side) {
  std::size_t end = 1;
  for (int open = 1; open > 0; ++end) open += tree[end].is_leaf() ? -1 : 1;
  return side == kLeft ? tree.subspan(1, end - 1) : tree.subspan(end);
}

void TreeList::add(const Cost* value, ListedTree tree) {
  const std::size_t bytes =
      (values_.size() + starts_.size()) * sizeof(Cost) + nodes_.size() * sizeof(ListedNode);
  if (2 * bytes > memory_.bytes()) reserve_set(memory_, 2 * bytes, worker_);
  values_.insert(values_.end(), value, value + width_);
  nodes_.insert(nodes_.end(), tree.begin(), tree.end());
  starts_.push_back(nodes_.size());
  cheapest_ = std::min(cheapest_, relaxed_cost(value));
  fewest_splits_ = std::min(fewest_splits_, n_splits(tree));
  worker_.tick(32 + 8 * width_);
}

std::size_t Outlines::Hash::operator()(const Key& key) const {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(key.data()), sizeof key});
}

// A category is no threshold, so each has outlines of its own.
Outlines::Key Outlines::key_of(ListedTree tree) const {
  Key key{};
  std::ranges::transform(tree, key.begin(), [&](ListedNode node) {
    if (node.is_leaf()) return -1 - node.last;
    const Column& column = root_.columns()[node.split.feature];
    return column.first_bin + (column.categorical ? node.last : 0);
  });
  return key;
}

void Outlines::merge(RelaxedCost cost, ListedTree tree) {
  const Cost value = cost.units();
  const auto [entry, is_new] = index_.try_emplace(key_of(tree), size());
  worker_.tick(is_new ? 128 : 48);
  if (is_new) {
    by_root_[entry->first[0]].push_back(size());
    return add(&value, tree);
  }
  values_[entry->second] = std::min(values_[entry->second], value);
  cheapest_ = std::min(cheapest_, cost);
  ListedNode* own = &nodes_[starts_[entry->second]];
  for (std::size_t i = 0; i < tree.size(); ++i) {
    own[i].split.code = std::min(own[i].split.code, tree[i].split.code);
    own[i].last = std::max(own[i].last, tree[i].last);
  }
}

RelaxedCost Outlines::cost_of(ListedTree tree) const {
  const auto entry = index_.find(key_of(tree));
  const bool is_held =
      entry != index_.end() && std::ranges::equal(tree, this->tree(entry->second), overlap);
  return is_held ? relaxed_cost(value(entry->second)) : kNoRelaxedCost;
}

std::span<const std::size_t> Outlines::starting_like(ListedNode root) const {
  const auto entry = by_root_.find(key_of({&root, 1})[0]);
  return entry == by_root_.end() ? std::span<const std::size_t>() : entry->second;
}

}  // namespace paritree
