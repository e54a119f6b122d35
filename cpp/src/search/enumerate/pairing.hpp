#pragma once

#include <optional>
#include <vector>

#include "search/enumerate/demand.hpp"
#include "search/enumerate/matcher.hpp"

namespace paritree {

// The pairs of subtrees that keep the rules on the tree's shape under one split, as each does
// alone.
class Pairing {
 public:
  // Calls `use` with the pairs of the subtrees that `list(side, demand)` gives, if there may be
  // any.
  template <class List, class Use>
  static void with(Fork& fork, Worker& worker, List list, Use use) {
    if (fork.is_hopeless()) return;
    // The dearer side has more to gain by each split, so fewer of its subtrees are near its floor.
    const Side first = fork.floors[kRight] > fork.floors[kLeft] ? kRight : kLeft;
    const Side second = first == kLeft ? kRight : kLeft;
    const TreeList firsts = list(first, fork.side(first, worker));
    if (firsts.size() == 0) return;
    fork.floors[first] = firsts.cheapest();
    const TreeList seconds = list(second, fork.side(second, worker, firsts.fewest_splits()));
    if (seconds.size() == 0) return;
    Pairing pairing(fork,
                    first == kLeft ? std::array{&firsts, &seconds} : std::array{&seconds, &firsts},
                    worker);
    use(pairing);
  }

  // Visits `(value, tree)` for each pair that the node's demand admits. `split` is a split's value.
  template <class Visit>
  void for_each(const Cost* split, Visit visit) {
    std::vector<Cost> sum(lists_[kLeft]->width());
    for (const auto& [a, b] : matches_) {
      const ParetoSet &lefts = *a->values, &rights = *b->values;
      for (std::size_t i = 0; i < lefts.size(); ++i) {
        const RelaxedCost left = std::min(fork_.budget, fork_.demand.budget - relaxed_cost(split)) -
                                 relaxed_cost(lefts[i]);
        std::size_t j = 0;
        for (; j < rights.size() && relaxed_cost(rights[j]) <= left; ++j) {
          for (std::size_t k = 0; k < sum.size(); ++k)
            sum[k] = lefts[i][k] + rights[j][k] + split[k];
          const ListedTree tree = join(*a, i, *b, j);
          const bool is_idle = tree.size() == 3 && tree[1].last == tree[2].last;
          if (!is_idle && relaxed_cost(sum) <= fork_.demand.budget_for(tree) && fit(*a, i, *b, j))
            visit(sum.data(), tree);
        }
        if (j == 0) break;
        worker_.tick(j * (32 + 4 * sum.size()));
      }
    }
  }

  // Gives each subtree of a side the cost of its cheapest partner, and returns the cheapest pair's.
  RelaxedCost find_partners(Side side, Outlines& beside);
  // As for two Pareto sets.
  std::optional<Cost> best_sum(Matcher& matcher, const Cost* extra, RelaxedCost budget, Cost limit);
  // The first tree that some value of `rest` makes feasible within the limit.
  std::optional<Choice> first(Matcher& matcher, const Cost* split, const ParetoPtr& rest,
                              RelaxedCost budget, Cost limit);

 private:
  // All that decides whether two subtrees may pair, but for their thresholds.
  struct Traits {
    // Before libc++ 17 a vector has no <=>.
    bool operator<(const Traits& other) const {
      if (splits != other.splits) return splits < other.splits;
      return columns != other.columns ? columns < other.columns : leaves < other.leaves;
    }

    int splits = 0;
    std::uint64_t columns = 0;
    // For each leaf that could break the order, a set of bits for the tests on its path.
    std::vector<std::uint64_t> leaves;
  };
  struct Group {
    Traits traits;
    std::vector<std::size_t> members;  // in order of relaxed cost
    ParetoPtr values;
  };

  Pairing(const Fork& fork, std::array<const TreeList*, 2> lists, Worker& worker);
  void sign(const ListedNode*& node, Side side, std::uint64_t tests, Traits& traits) const;
  void group(Side side);
  bool may_pair(const Traits& a, const Traits& b) const;
  ListedTree join(const Group& a, std::size_t i, const Group& b, std::size_t j);
  bool fit(const Group& a, std::size_t i, const Group& b, std::size_t j) {
    return a.traits.leaves.empty() || b.traits.leaves.empty() || repair(join(a, i, b, j));
  }
  bool repair(ListedTree tree);
  std::int32_t append(const ListedNode*& node);

  const Fork& fork_;
  const Dataset& dataset_;
  int direction_;
  std::array<const TreeList*, 2> lists_;
  Worker& worker_;
  std::array<std::vector<Group>, 2> groups_;  // the cheapest first
  std::vector<std::pair<const Group*, const Group*>> matches_;
  Reservation memory_;
  std::vector<ListedNode> joined_;
  Tree repaired_;
  std::vector<double> highest_;
};

}  // namespace paritree
