#include "search/heuristics/lookahead.hpp"

#include <algorithm>
#include <deque>

#include "search/dp/sparse/solver.hpp"

namespace paritree {
namespace {

// Greedy completions are cheap, so this many times more splits get one.
constexpr std::size_t kGreedyBreadth = 4;
constexpr int kMostLevels = 12;  // Each takes several times as long as the last.
constexpr int kLeastDepth = 4;   // Shallower trees are soon solved exactly.
constexpr std::size_t kMostEntries = std::size_t{1} << 20;
constexpr std::size_t kMostCompletions = std::size_t{1} << 21;
constexpr std::size_t kBytesPerCompletion = 56;

}  // namespace

// The nodes on the way down from the root.
class Lookahead::Walk {
 public:
  Walk(Lookahead& owner, Worker& worker)
      : owner_(owner), worker_(worker), split_cost_(owner.costs_.split_cost()) {
    const Dataset& dataset = owner.costs_.dataset();
    for (int depth = 0; depth <= owner.depth_ + 1; ++depth)
      steps_.push_back({{owner.costs_.sparse(worker).table, split_cost_, worker}, {}});
    parent_of(owner.depth_).open(dataset.root(), dataset);
  }

  // The cost of a part of the node above, with `depth` levels left.
  RelaxedCost complete(sparse::Part part, int depth, int level) {
    sparse::Node &parent = parent_of(depth), &node = steps_[depth].node;
    const RelaxedCost leaf = parent.leaf(part);
    if (leaf <= split_cost_) return leaf;
    node.take_rows(parent, part);
    if (depth == 1) {
      parent.count(part, node);
      return std::min(leaf, parent.glance(part).two_leaves + split_cost_);
    }
    const std::uint64_t key = key_of(depth);
    const auto found = owner_.known_.find(key);
    Completion best = found == owner_.known_.end() ? Completion{leaf} : found->second;
    if (best.level >= level || best.cost <= split_cost_) return best.cost;
    parent.count(part, node);
    node.open(parent, part);

    std::vector<Tried>& tried = steps_[depth].tried;
    rank(node, level, tried);
    // Stumps are exact at every level.
    for (int inner = 0; inner <= (depth == 2 ? 0 : level); ++inner) {
      const std::size_t breadth = (inner == 0 && level > 0 ? kGreedyBreadth : 1) << (level - inner);
      tried.resize(std::min(tried.size(), breadth));
      for (Tried& one : tried) {
        one.cost = split_cost_ + complete({one.split, kLeft}, depth - 1, inner) +
                   complete({one.split, kRight}, depth - 1, inner);
        if (one.cost >= best.cost) continue;
        best = {one.cost, one.split, best.level};
        if (inner > 0 || best.cost <= split_cost_) owner_.remember(key, best);
        if (best.cost <= split_cost_) return best.cost;
      }
      std::ranges::sort(tried);
      // Splits that score alike twice over nearly always divide the rows alike.
      const auto alike = [](const Tried& a, const Tried& b) {
        return a.cost == b.cost && a.impurity == b.impurity;
      };
      tried.erase(std::unique(tried.begin(), tried.end(), alike), tried.end());
    }
    best.level = level;
    owner_.remember(key, best);
    return best.cost;
  }

  Solved write(sparse::Part part, int depth) {
    sparse::Node &parent = parent_of(depth), &node = steps_[depth].node;
    const Solved leaf{parent.leaf(part), Subtree::leaf(parent.best_class(part))};
    const RelaxedCost cost = complete(part, depth, 0);
    if (cost == leaf.cost) return leaf;
    if (depth == 1) return {cost, {}};
    parent.count(part, node);
    node.open(parent, part);
    const int split = owner_.known_[key_of(depth)].split;
    if (split < 0 || split >= node.n_splits()) return leaf;
    const Solved left = write({split, kLeft}, depth - 1), right = write({split, kRight}, depth - 1);
    return {left.cost + right.cost + split_cost_,
            Subtree::branch(owner_.costs_.dataset().root().split_at(node.root_bin(split)),
                            left.tree, right.tree)};
  }

 private:
  struct Tried {
    RelaxedCost cost;
    float impurity;
    int split;
    auto operator<=>(const Tried&) const = default;
  };
  struct Step {
    sparse::Node node;
    std::vector<Tried> tried;
  };

  sparse::Node& parent_of(int depth) { return steps_[depth + 1].node; }
  std::uint64_t key_of(int depth) const {
    return sparse::SetCache::Key(steps_[depth].node.rows()).hash + depth;
  }

  // Neighbouring thresholds give much the same tree, so each stretch of a chain offers its purest.
  // Level 0 needs only the purest of all.
  void rank(const sparse::Node& node, int level, std::vector<Tried>& tried) {
    tried.clear();
    for (const auto [first, last] : node.chains()) {
      const int stretch = 1 + ((last - first) >> level);
      for (int split = first; split <= last; ++split) {
        const Tried one{0, -node.purity(split), split};
        if (level > 0 ? (split - first) % stretch == 0 : tried.empty()) tried.push_back(one);
        if (one.impurity < tried.back().impurity) tried.back() = one;
      }
    }
    worker_.tick(16 * node.n_splits());
    std::ranges::sort(tried);
  }

  Lookahead& owner_;
  Worker& worker_;
  RelaxedCost split_cost_;
  std::deque<Step> steps_;  // by the depth left
};

bool Lookahead::suits(const Dataset& dataset) {
  return dataset.space().max_depth >= kLeastDepth && dataset.root().n_entries() <= kMostEntries;
}

// When memory is short the lowest levels go, since they are the most and the cheapest.
void Lookahead::remember(std::uint64_t key, Completion completion) {
  if (const std::size_t room = memory_.bytes() / kBytesPerCompletion; known_.size() >= room) {
    const bool grows = room < kMostCompletions && memory_.try_grow(memory_.bytes() + (1 << 16));
    for (int level = 0; !grows && known_.size() > room / 2; ++level)
      std::erase_if(known_, [&](const auto& entry) { return entry.second.level <= level; });
  }
  known_[key] = completion;
}

bool Lookahead::advance(Worker& worker) {
  const RelaxedCost cost = Walk(*this, worker).complete({}, depth_, level_);
  return ++level_ < kMostLevels && cost > costs_.split_cost();
}

Solved Lookahead::tree(Worker& worker) { return Walk(*this, worker).write({}, depth_); }

}  // namespace paritree
