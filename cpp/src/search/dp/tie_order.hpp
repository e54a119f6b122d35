// The canonical order of equally good trees. At each node it takes the shallowest subtree, then the
// first class or split, then the first left subtree, then the first right one.
#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <variant>

#include "search/dp/sparse/size.hpp"
#include "search/dp/split_search.hpp"

namespace paritree {

struct Choice {
  Subtree tree;
  std::vector<Cost> value;  // a sum over its nodes
};

// Finds the first subtree that can be completed to a best tree. A `Need` is what the rest of the
// tree asks of a subtree, and the subclass says what meets it.
template <class Need>
class TieChooser {
 public:
  virtual ~TieChooser() = default;

  Choice choose(const NodeData& node, int depth, const Need& need, Worker& worker) {
    for (int used = 0; used <= depth; ++used) {
      const Answer answer =
          used < 2 ? first_shallow(node, used, need) : first_split(node, used, need);
      if (auto choice = follow(node, used, answer, worker)) return std::move(*choice);
    }
    throw std::logic_error("The search lost a subtree that it had found.");
  }

 protected:
  // A split whose sides can be chosen in turn.
  struct Opening {
    int bin;
    std::vector<Cost> value;
    Need left;
    std::function<Need(const Choice& left)> right;
  };
  using Answer = std::variant<std::monostate, Choice, Opening>;

  virtual Answer first_shallow(const NodeData& node, int depth, const Need& need) = 0;
  virtual Answer first_split(const NodeData& node, int depth, const Need& need) = 0;

  std::optional<Choice> follow(const NodeData& node, int depth, const Answer& answer,
                               Worker& worker) {
    if (const auto* choice = std::get_if<Choice>(&answer)) return *choice;
    const auto* opening = std::get_if<Opening>(&answer);
    if (!opening) return std::nullopt;
    const int bin = opening->bin;
    const Choice left = choose(node.child(bin, kLeft, worker), depth - 1, opening->left, worker);
    const Choice right =
        choose(node.child(bin, kRight, worker), depth - 1, opening->right(left), worker);
    Choice both{Subtree::branch(node.split_at(bin), left.tree, right.tree), opening->value};
    for (std::size_t k = 0; k < both.value.size(); ++k)
      both.value[k] += left.value[k] + right.value[k];
    return both;
  }
};

// A split stands for a range of thresholds.
struct ListedNode {
  Split split;            // the lowest of them; none at a leaf
  std::int32_t last = 0;  // the code of the highest, or a leaf's class

  static ListedNode leaf(int decision) { return {{}, decision}; }
  bool is_leaf() const { return split.feature < 0; }
};
using ListedTree = std::span<const ListedNode>;  // in preorder

// The same order, for trees that are at hand.
bool precedes(ListedTree a, ListedTree b);

// The first of the trees within `limit` that attain a node's `optimum`, under no other rule.
Subtree first_optimal(const NodeData& node, sparse::Size limit, RelaxedCost optimum,
                      const RowCosts& costs, Worker& worker);
// The first of the best trees of this depth with this split.
Subtree first_optimal_below(const NodeData& node, int bin, int depth, const SplitBounds& bounds,
                            const RowCosts& costs, Worker& worker);

}  // namespace paritree
