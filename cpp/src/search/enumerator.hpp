// Exact search under the limits. The priced solver's optima say which subtrees fit a budget, and
// only those are listed.
#pragma once

#include <optional>

#include "search/front.hpp"
#include "search/pricing.hpp"
#include "search/split_search.hpp"
#include "search/stumps.hpp"

namespace paritree {

struct KnownFront {
  Cost budget = 0;
  FrontPtr front;
};
using FrontCache = PathCache<KnownFront>;
inline constexpr std::size_t kCachedFronts = std::size_t{1} << 19;

// A node whose splits are being listed. One thread uses it.
struct Opened {
  Opened(const View& view, int depth) : view(view), depth(depth) {}

  const View& view;
  int depth;
  std::optional<Tally> tally;  // at depth two, in place of the children's views
};

// The least priced cost, not shifted, of each side of a split.
using Floors = std::array<Cost, 2>;

class Enumerator {
 public:
  // The cache belongs to this pricing and these limits.
  Enumerator(const Pricing& pricing, const Limits& limits, FrontCache& cache, Worker& worker);

  // The best objective, up to `limit`, of a feasible tree with this split at the root. The depth
  // is 2 or more.
  std::optional<Cost> best_objective(Opened& root, int bin, Floors floors, Cost limit);

  // The first such tree of that objective in the canonical order, which at each node is: the
  // shallower subtree, a leaf's classes or the splits in order, the left subtree, the right one.
  std::optional<Subtree> first_tree(Opened& root, int bin, Floors floors, Cost objective);

  // The first of the best feasible trees with one split, if its objective is at most `limit`.
  std::optional<Subtree> best_stump(const View& root, Cost limit);

 private:
  struct Chosen {
    Subtree tree;
    std::vector<Cost> value;
  };

  FrontPtr front(const View& view, int depth, Cost budget);
  FrontPtr child_front(Opened& node, int bin, Side side, Cost budget);
  std::optional<std::array<FrontPtr, 2>> child_fronts(Opened& node, int bin, Floors floors,
                                                      Cost budget);
  FrontPtr only_cheapest_decisions(const View& view, int depth, Cost budget);
  template <class Visit>
  void for_each_split(Opened& node, Cost budget, Visit visit);

  std::vector<Cost> count(const View& view) const;

  void aim_at(Cost limit);
  FrontPtr single(std::vector<Cost> value) const;
  FrontPtr sums(const Front& a, const Front& b, const Cost* extra, Cost budget);
  bool completes(const Front& a, const Front& b, const Cost* extra);
  Chosen choose(const View& view, int depth, const Front& rest);
  std::optional<Chosen> choose_below(Opened& node, int bin, Floors floors, const Front& rest);

  const Pricing& pricing_;
  const Dataset& dataset_;
  const Limits& limits_;
  FrontCache& cache_;
  Worker& worker_;
  Cost allowance_;
  Stumps stumps_;
  const std::vector<Cost>& nothing_;
  const std::vector<Cost>& split_;
  Cost limit_ = 0;
  Cost total_budget_ = 0;
};

}  // namespace paritree
