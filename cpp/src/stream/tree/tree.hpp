#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "stream/options.hpp"
#include "stream/tree/features.hpp"
#include "stream/tree/node.hpp"

namespace paritree::stream {

// The Hoeffding tree: it grows, replaces stale subtrees, and stays under its memory limit.
class Tree {
 public:
  struct Size {
    std::int64_t nodes = 0;   // without rivals
    std::int64_t active = 0;  // leaves that have statistics, with rivals
    std::int64_t bytes = 0;   // of everything but the statistics, with rivals
  };

  explicit Tree(const Options& options);
  Tree(const Options& options, Features features, std::unique_ptr<Node> root);

  // Finds the leaf of each row.
  void route(const Block& block, std::span<Node*> nodes) const;
  Node& descend(Node& top, const Row& row) const {
    Node* node = &top;
    while (!node->leaf) node = node->children[node->split.branch(row, features_)].get();
    return *node;
  }

  // `node` is the row's leaf, and `estimate` what that made of it.
  void learn(Node& node, const Row& row, int label, int group, const Estimate& estimate);
  void widen(std::size_t columns) { features_.widen(columns); }
  // Adds the row's new columns and categories to every leaf.
  void admit(const Rows& rows, std::size_t index);
  void admit_group(int group);
  // Sets memory aside for what the learner keeps beside the tree.
  void reserve(std::int64_t bytes);
  // Hands the memory to the leaves that have lately made the most mistakes.
  void review_memory();

  const Options& options() const { return options_; }
  const Features& features() const { return features_; }
  Node& root() const { return *root_; }
  std::int64_t nodes() const { return size_.nodes; }
  std::int64_t bytes() const;

  std::int64_t replacements = 0;

 private:
  void train(Node& node, bool in_rival, const Row& row, int label, int group,
             const Estimate& estimate);
  void extend_leaves();
  void attempt_split(Node& node, bool in_rival);
  void watch_for_drift(const Row& row, int label, int group, bool mistake);
  void start_rival(Node& node);
  void drop_rival(Node& node);
  void account(Node& top, int sign, bool top_in_rival);

  std::int64_t fixed_bytes() const;
  std::int64_t bytes_per_active_leaf() const;
  bool can_grow(std::int64_t extra_bytes) const;
  std::int64_t affordable_leaves() const;
  void make_room(std::int64_t new_leaves);
  void activate(Leaf& leaf, const Weights& weights);
  void rest(Leaf& leaf);

  Options options_;
  std::int64_t limit_;  // bytes
  Features features_;
  std::unique_ptr<Node> root_;
  Size size_;
  std::int64_t reserved_ = 0;
  Estimate rival_estimate_;
};

inline void Tree::learn(Node& node, const Row& row, int label, int group,
                        const Estimate& estimate) {
  train(node, false, row, label, group, estimate);
  if (options_.drift)
    watch_for_drift(row, label, group, (estimate.probability > 0.5) != (label == 1));
}

inline void Tree::train(Node& node, bool in_rival, const Row& row, int label, int group,
                        const Estimate& estimate) {
  Leaf& leaf = *node.leaf;
  leaf.learn(row, label, group, options_.leaf, estimate);
  if (leaf.statistics && ++leaf.statistics->since_attempt >= options_.grace_period) {
    leaf.statistics->since_attempt = 0;
    attempt_split(node, in_rival);
  }
}

}  // namespace paritree::stream
