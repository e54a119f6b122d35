#include "stream/tree/tree.hpp"

#include <algorithm>
#include <utility>

namespace paritree::stream {
namespace {

// The allocator's headers, the parent's pointer, and the node's place in a list while sorting.
constexpr std::int64_t kOverhead = 96;
constexpr std::int64_t kNodeBytes = sizeof(Node) + kOverhead;
// With a part of its statistics' fixed size. A change would alter which leaves rest at the limit.
constexpr std::int64_t kLeafBytes = 176;
static_assert(sizeof(Leaf) + sizeof(LeafStatistics) + 7 * 16 <= kLeafBytes + 232);

std::int64_t table_bytes(const Split& split) {
  return static_cast<std::int64_t>(split.branch_of_rank.size() * sizeof(std::uint32_t));
}

std::unique_ptr<Node> new_leaf(const Tally& counts) {
  auto node = std::make_unique<Node>();
  node->leaf = std::make_unique<Leaf>();
  node->leaf->counts = counts;
  node->leaf->mistakes = std::min(counts.by_label().first(), counts.by_label().second());
  return node;
}

// The most deserving first. Statistics take long to gather, so having them counts double.
std::vector<Leaf*> ranked_leaves(Node& root, bool active_only) {
  std::vector<Leaf*> leaves;
  walk(root, [&](Node& node, bool) {
    if (node.leaf && (node.leaf->statistics || !active_only)) leaves.push_back(node.leaf.get());
  });
  const auto claim = [](const Leaf* leaf) { return leaf->mistakes * (leaf->statistics ? 2 : 1); };
  std::stable_sort(leaves.begin(), leaves.end(),
                   [&](const Leaf* one, const Leaf* other) { return claim(one) > claim(other); });
  return leaves;
}

// Leaves some room free, so that the next splits need not rank the leaves again.
std::int64_t with_headroom(std::int64_t leaves) { return leaves - leaves / 8; }

}  // namespace

Tree::Tree(const Options& options) : Tree(options, Features(), new_leaf({})) {
  activate(*root_->leaf, {});
}

Tree::Tree(const Options& options, Features features, std::unique_ptr<Node> root)
    : options_(options),
      limit_(static_cast<std::int64_t>(options.memory_limit * (1 << 20))),
      features_(std::move(features)),
      root_(std::move(root)) {
  account(*root_, 1, false);
}

// Steps all rows down together, so that their waits for memory overlap. They are sorted by the kind
// of their next split, since a branch on that would be unpredictable.
void Tree::route(const Block& block, std::span<Node*> nodes) const {
  using Places = std::array<std::uint8_t, Block::kMaxRows>;
  std::array<Places, 2> next{};  // the rows at a numeric split, and those at a categorical one
  std::array<std::size_t, 2> counts{};
  const auto arrive = [&](std::size_t at, Node* node) {
    nodes[at] = node;
    const bool moves = !node->leaf;
    next[0][counts[0]] = next[1][counts[1]] = static_cast<std::uint8_t>(at);
    counts[0] += moves & !node->split.categorical;
    counts[1] += moves & node->split.categorical;
  };
  for (std::size_t at = 0; at < block.count; ++at) arrive(at, root_.get());
  while (counts[0] + counts[1] > 0) {
    const Places numeric = next[0];
    const Places categorical = next[1];
    const auto [numbers, categories] = std::exchange(counts, {});
    for (const std::uint8_t at : std::span(numeric).first(numbers)) {
      arrive(at, nodes[at]->children[nodes[at]->split.by_number(block.row(at))].get());
    }
    for (const std::uint8_t at : std::span(categorical).first(categories)) {
      arrive(at, nodes[at]->children[nodes[at]->split.by_category(block.row(at), features_)].get());
    }
  }
}

void Tree::attempt_split(Node& node, bool in_rival) {
  if (!can_grow(2 * kNodeBytes + kLeafBytes)) return;
  const auto candidate = choose_split(node.leaf->statistics->observers, features_, options_);
  if (!candidate) return;
  const auto branches = static_cast<std::int64_t>(candidate->branches.size());
  const std::int64_t extra =
      branches * (kNodeBytes + kLeafBytes) - kLeafBytes + table_bytes(candidate->split);
  if (!can_grow(extra)) return;

  Weights weights = std::move(node.leaf->statistics->weights);
  weights.loosen();
  rest(*node.leaf);
  size_.bytes += extra;
  make_room(branches);
  std::vector<std::unique_ptr<Node>> children;
  children.reserve(candidate->branches.size());
  for (std::size_t branch = 0; branch < candidate->branches.size(); ++branch) {
    children.push_back(new_leaf(Tally::of(candidate->branches[branch])));
    activate(*children.back()->leaf, weights);
  }
  node.split = candidate->split;
  node.children = std::move(children);
  node.leaf.reset();
  if (!in_rival) size_.nodes += branches;
}

void Tree::watch_for_drift(const Row& row, int label, int group, bool mistake) {
  for (std::unique_ptr<Node>* place = &root_;;) {
    Node& node = **place;
    const bool rings = node.alarm.rings(mistake);
    // A rival from an earlier alarm that is not ahead is as stale as the subtree itself.
    if (rings && (!node.rival || node.duel.wins < node.duel.losses)) start_rival(node);
    if (node.rival) {
      Node& rival_leaf = descend(*node.rival, row);
      rival_leaf.leaf->estimate(row, options_.leaf, Precision::kSide, rival_estimate_);
      train(rival_leaf, true, row, label, group, rival_estimate_);
      const auto verdict =
          node.duel.score(mistake, (rival_estimate_.probability > 0.5) != (label == 1));
      if (verdict == Duel::Verdict::kRivalWins) {
        account(node, -1, false);
        *place = std::exchange(node.rival, nullptr);
        account(**place, 1, false);
        ++replacements;
        return;
      }
      if (verdict == Duel::Verdict::kRivalLoses) drop_rival(node);
    }
    if (node.leaf) return;
    place = &node.children[node.split.branch(row, features_)];
  }
}

// Rivals may use the memory kept for statistics: a tree that has stopped growing must still adapt.
void Tree::start_rival(Node& node) {
  if (node.rival) drop_rival(node);
  if (4 * (fixed_bytes() + kNodeBytes + kLeafBytes) > 3 * limit_) return;
  size_.bytes += kNodeBytes + kLeafBytes;
  make_room(1);
  node.rival = new_leaf({});
  activate(*node.rival->leaf, {});
}

void Tree::drop_rival(Node& node) {
  account(*node.rival, -1, true);
  node.rival.reset();
  node.duel = {};
}

// Adds a subtree to the tree's size, or with a sign of -1 takes it away.
void Tree::account(Node& top, int sign, bool top_in_rival) {
  walk(top, [&](const Node& node, bool in_rival) {
    if (!in_rival && !top_in_rival) size_.nodes += sign;
    if (node.leaf && node.leaf->statistics) size_.active += sign;
    size_.bytes += sign * (kNodeBytes + (node.leaf ? kLeafBytes : table_bytes(node.split)));
  });
}

void Tree::admit(const Rows& rows, std::size_t index) {
  const auto shape = [&] {
    return std::array{features_.numeric().size(), features_.categorical().size(),
                      features_.slot_capacity()};
  };
  const auto before = shape();
  features_.admit(rows, index);
  if (shape() != before) extend_leaves();
}

void Tree::admit_group(int group) {
  features_.add_groups(static_cast<std::size_t>(group) + 1);
  extend_leaves();
}

void Tree::reserve(std::int64_t bytes) {
  reserved_ = bytes;
  make_room(0);
}

void Tree::extend_leaves() {
  make_room(0);
  walk(*root_, [&](Node& node, bool) {
    if (node.leaf && node.leaf->statistics) node.leaf->statistics->extend(features_, options_.leaf);
  });
}

void Tree::review_memory() {
  const std::vector<Leaf*> leaves = ranked_leaves(*root_, false);
  const auto count = static_cast<std::int64_t>(leaves.size());
  if (size_.active < count) {
    const std::int64_t kept = std::min(count, with_headroom(affordable_leaves()));
    for (std::int64_t rank = kept; rank < count; ++rank) rest(*leaves[rank]);
    for (std::int64_t rank = 0; rank < kept; ++rank) activate(*leaves[rank], {});
  }
  for (Leaf* leaf : leaves) leaf->mistakes /= 2;
}

std::int64_t Tree::fixed_bytes() const {
  return size_.bytes + reserved_ + static_cast<std::int64_t>(features_.bytes());
}

std::int64_t Tree::bytes_per_active_leaf() const {
  return static_cast<std::int64_t>(LeafStatistics::bytes(features_, options_.leaf));
}

std::int64_t Tree::bytes() const { return fixed_bytes() + size_.active * bytes_per_active_leaf(); }

// Nodes may take half of the memory; the rest is kept for the leaves' statistics.
bool Tree::can_grow(std::int64_t extra_bytes) const {
  return 2 * (fixed_bytes() + extra_bytes) <= limit_;
}

std::int64_t Tree::affordable_leaves() const {
  return std::max<std::int64_t>(0, limit_ - fixed_bytes()) / bytes_per_active_leaf();
}

void Tree::make_room(std::int64_t new_leaves) {
  const std::int64_t affordable = affordable_leaves();
  if (size_.active + new_leaves <= affordable) return;
  const std::vector<Leaf*> leaves = ranked_leaves(*root_, true);
  const std::int64_t kept = std::max<std::int64_t>(0, with_headroom(affordable) - new_leaves);
  for (auto rank = static_cast<std::size_t>(kept); rank < leaves.size(); ++rank)
    rest(*leaves[rank]);
}

void Tree::activate(Leaf& leaf, const Weights& weights) {
  if (leaf.statistics || size_.active >= affordable_leaves()) return;
  auto statistics = std::make_unique<LeafStatistics>();
  statistics->weights = weights;
  statistics->extend(features_, options_.leaf);
  leaf.statistics = std::move(statistics);
  ++size_.active;
}

void Tree::rest(Leaf& leaf) {
  if (leaf.statistics) --size_.active;
  leaf.statistics.reset();
}

}  // namespace paritree::stream
