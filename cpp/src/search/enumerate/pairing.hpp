#pragma once

#include <optional>
#include <vector>

#include "search/enumerate/matcher.hpp"
#include "search/enumerate/tree_list.hpp"

namespace paritree {

// The pairs of monotone subtrees that make a monotone tree under one split.
class Pairing {
 public:
  Pairing(const Dataset& dataset, ListedNode root, const TreeList& lefts, const TreeList& rights,
          Worker& worker);

  // Visits `(value, left, right)` for each pair whose sum with `extra` is within `budget()`.
  template <class Budget, class Visit>
  void for_each(const Cost* extra, Budget budget, Visit visit) {
    std::vector<Cost> sum(lists_[kLeft]->width());
    for (const auto& [a, b] : matches_) {
      const ParetoSet &lefts = *a->values, &rights = *b->values;
      for (std::size_t i = 0; i < lefts.size(); ++i) {
        const RelaxedCost spent = relaxed_cost(lefts[i]) + relaxed_cost(extra);
        std::size_t j = 0;
        for (; j < rights.size() && spent + relaxed_cost(rights[j]) <= budget(); ++j) {
          if (!fit(*a, i, *b, j)) continue;
          for (std::size_t k = 0; k < sum.size(); ++k)
            sum[k] = lefts[i][k] + rights[j][k] + extra[k];
          visit(sum.data(), tree(kLeft, *a, i), tree(kRight, *b, j));
        }
        if (j == 0) break;
        worker_.tick(4 * j * sum.size());
      }
    }
  }

  // As for two Pareto sets.
  std::optional<Cost> best_sum(Matcher& matcher, const Cost* extra, RelaxedCost budget, Cost limit);

  struct Chosen {
    Subtree tree;
    std::vector<Cost> value;
  };
  // The first tree in the canonical order that some value of `rest` makes feasible within the
  // limit.
  std::optional<Chosen> first(Matcher& matcher, const Cost* split, const ParetoPtr& rest,
                              RelaxedCost budget, Cost limit);

 private:
  // For each leaf that could break the order, a set of bits for the tests on its path.
  using Signature = std::vector<std::uint64_t>;
  struct Group {
    Signature signature;
    std::vector<std::size_t> members;  // in order of relaxed cost
    ParetoPtr values;
  };

  void sign(const ListedNode*& node, Side side, std::uint64_t tests, Signature& signature) const;
  void group(Side side);
  ListedTree tree(Side side, const Group& group, std::size_t index) const {
    return lists_[side]->tree(group.members[index]);
  }
  bool fit(const Group& a, std::size_t i, const Group& b, std::size_t j) {
    return a.signature.empty() || b.signature.empty() ||
           repair(tree(kLeft, a, i), tree(kRight, b, j));
  }
  bool repair(ListedTree left, ListedTree right);
  std::int32_t append(const ListedNode*& node);

  const Dataset& dataset_;
  ListedNode root_;
  int direction_;
  std::array<const TreeList*, 2> lists_;
  Worker& worker_;
  std::array<std::vector<Group>, 2> groups_;
  std::vector<std::pair<const Group*, const Group*>> matches_;
  Tree repaired_;
  std::vector<double> highest_;
};

}  // namespace paritree
