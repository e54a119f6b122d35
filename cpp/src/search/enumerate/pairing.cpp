#include "search/enumerate/pairing.hpp"

#include <algorithm>
#include <map>

namespace paritree {
namespace {

constexpr std::uint64_t kAnything = ~std::uint64_t{0};

}  // namespace

// A selected leaf on the lower side must miss each rejected leaf on the upper side, which takes
// opposed tests on some column. Groups of subtrees that lack them are never paired.
Pairing::Pairing(const Dataset& dataset, ListedNode root, const TreeList& lefts,
                 const TreeList& rights, Worker& worker)
    : dataset_(dataset),
      root_(root),
      direction_(dataset.direction(root.split)),
      lists_{&lefts, &rights},
      worker_(worker) {
  for (const Side side : {kLeft, kRight}) group(side);
  for (const Group& a : groups_[kLeft]) {
    for (const Group& b : groups_[kRight]) {
      bool may_miss = true;
      for (const std::uint64_t one : a.signature) {
        for (const std::uint64_t other : b.signature)
          may_miss &= (one & other) != 0 || std::max(one, other) == kAnything;
      }
      if (may_miss) matches_.emplace_back(&a, &b);
    }
    worker.tick(8 * groups_[kRight].size());
  }
}

void Pairing::sign(const ListedNode*& node, Side side, std::uint64_t tests,
                   Signature& signature) const {
  const ListedNode own = *node++;
  if (own.is_leaf()) {
    const bool is_lower = (side == kLeft) == (direction_ > 0);
    if (dataset_.selects(own.last) == is_lower) signature.push_back(tests);
    return;
  }
  const int feature = own.split.feature, column = dataset_.column_of(feature);
  const bool has_gaps = dataset_.has_gaps(feature);
  for (const Side branch : {kLeft, kRight}) {
    // Tests that go the same way can also exclude each other, through categories or gaps.
    const bool either_way = has_gaps || dataset_.root().columns()[feature].categorical;
    std::uint64_t bits = std::uint64_t{either_way ? 3u : 1u << (branch ^ side)}
                         << (2 * column % 64);
    // On the split's own column, a test matters only if it can leave a leaf nothing but gaps.
    if (column == dataset_.column_of(root_.split.feature)) bits = has_gaps ? kAnything : 0;
    sign(node, side, tests | bits, signature);
  }
}

void Pairing::group(Side side) {
  const TreeList& list = *lists_[side];
  std::map<Signature, std::vector<std::size_t>> members;
  Signature signature;
  for (std::size_t index = 0; index < list.size(); ++index) {
    signature.clear();
    const ListedNode* root = list.tree(index).data();
    if (direction_ != 0) sign(root, side, 0, signature);
    std::sort(signature.begin(), signature.end());
    members[signature].push_back(index);
    worker_.tick(256);
  }
  for (auto& [key, own] : members) {
    std::sort(own.begin(), own.end(), [&](std::size_t a, std::size_t b) {
      return relaxed_cost(list.value(a)) < relaxed_cost(list.value(b));
    });
    std::vector<Cost> values;
    values.reserve(own.size() * list.width());
    for (const std::size_t index : own)
      values.insert(values.end(), list.value(index), list.value(index) + list.width());
    groups_[side].push_back(
        {key, std::move(own),
         std::make_shared<const ParetoSet>(worker_.control(), list.width(), std::move(values))});
  }
}

std::int32_t Pairing::append(const ListedNode*& node) {
  const ListedNode own = *node++;
  const auto index = static_cast<std::int32_t>(repaired_.size());
  repaired_.push_back(own.is_leaf() ? Node{.decision = own.last} : dataset_.to_node(own.split));
  const bool has_threshold = !own.is_leaf() && repaired_.back().category < 0;
  highest_.push_back(has_threshold ? dataset_.threshold({own.split.feature, own.last}) : 0);
  if (own.is_leaf()) return index;
  const std::int32_t left = append(node), right = append(node);
  repaired_[index].left = left;
  repaired_[index].right = right;
  return index;
}

bool Pairing::repair(ListedTree left, ListedTree right) {
  repaired_ = {dataset_.to_node(root_.split)};
  highest_ = {dataset_.threshold({root_.split.feature, root_.last})};
  const ListedNode *first = left.data(), *second = right.data();
  const std::int32_t left_index = append(first), right_index = append(second);
  repaired_[0].left = left_index;
  repaired_[0].right = right_index;
  worker_.tick(64 * repaired_.size());
  return dataset_.space().monotone.repair(repaired_, highest_);
}

std::optional<Cost> Pairing::best_sum(Matcher& matcher, const Cost* extra, RelaxedCost budget,
                                      Cost limit) {
  std::optional<Cost> best;
  for (const auto& match : matches_) {
    const Group &a = *match.first, &b = *match.second;
    const auto found =
        matcher.best_sum({a.values, b.values}, extra, budget, best ? *best - 1 : limit,
                         [&](std::size_t i, std::size_t j) { return fit(a, i, b, j); });
    if (found) best = found;
  }
  return best;
}

std::optional<Pairing::Chosen> Pairing::first(Matcher& matcher, const Cost* split,
                                              const ParetoPtr& rest, RelaxedCost budget,
                                              Cost limit) {
  std::array<ListedTree, 2> best;
  std::vector<Cost> value(lists_[kLeft]->width());
  for (const auto& match : matches_) {
    const Group &a = *match.first, &b = *match.second;
    // Accepting none keeps the limit where it is, so that every pair within it comes by.
    matcher.best_sum(
        {a.values, b.values, rest}, split, budget, limit, [&](std::size_t i, std::size_t j) {
          const ListedTree left = tree(kLeft, a, i), right = tree(kRight, b, j);
          const bool is_earlier = best[kLeft].empty() ||
                                  (left.data() == best[kLeft].data() ? precedes(right, best[kRight])
                                                                     : precedes(left, best[kLeft]));
          if (!is_earlier || !fit(a, i, b, j)) return false;
          best = {left, right};
          for (std::size_t k = 0; k < value.size(); ++k)
            value[k] = (*a.values)[i][k] + (*b.values)[j][k] + split[k];
          return false;
        });
  }
  if (best[kLeft].empty() || !repair(best[kLeft], best[kRight])) return std::nullopt;
  return Chosen{dataset_.from_tree(repaired_), std::move(value)};
}

}  // namespace paritree
