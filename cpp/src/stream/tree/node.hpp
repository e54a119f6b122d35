#pragma once

#include <memory>
#include <vector>

#include "stream/tree/drift.hpp"
#include "stream/tree/leaf.hpp"
#include "stream/tree/splitter.hpp"

namespace paritree::stream {

struct Node {
  std::unique_ptr<Leaf> leaf;  // null once the node has split
  std::vector<std::unique_ptr<Node>> children;
  Split split;
  Alarm alarm;
  Duel duel;
  std::unique_ptr<Node> rival;  // grown since the alarm rang; has no rivals of its own

  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  // Takes the subtree apart level by level, since the default would recurse as deep as it is.
  ~Node() {
    if (rival) children.push_back(std::move(rival));
    while (!children.empty()) {
      const std::unique_ptr<Node> last = std::move(children.back());
      children.pop_back();
      if (!last) continue;
      for (auto& child : last->children) children.push_back(std::move(child));
      last->children.clear();
      if (last->rival) children.push_back(std::move(last->rival));
    }
  }
};

// Calls visit(node, in_rival) on a subtree, rivals included: a node, its children in order, then
// its rival. The visitor may give the node children or a rival, and they are visited too.
template <typename Visit>
void walk(Node& top, Visit visit) {
  std::vector<std::pair<Node*, bool>> pending{{&top, false}};
  while (!pending.empty()) {
    const auto [node, in_rival] = pending.back();
    pending.pop_back();
    visit(*node, in_rival);
    if (node->rival) pending.emplace_back(node->rival.get(), true);
    for (auto child = node->children.rbegin(); child != node->children.rend(); ++child) {
      pending.emplace_back(child->get(), in_rival);
    }
  }
}

}  // namespace paritree::stream
