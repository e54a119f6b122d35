#include "search/enumerate/pairing.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace paritree {
namespace {

constexpr std::uint64_t kAnything = ~std::uint64_t{0};

}  // namespace

Pairing::Pairing(const Fork& fork, std::array<const TreeList*, 2> lists, Worker& worker)
    : fork_(fork),
      dataset_(*fork.demand.dataset),
      direction_(dataset_.direction(fork.root.split)),
      lists_(lists),
      worker_(worker),
      memory_(worker.control()) {
  for (const Side side : {kLeft, kRight}) group(side);
  for (const Group& a : groups_[kLeft]) {
    std::size_t n_tried = 0;
    for (const Group& b : groups_[kRight]) {
      if (a.values->cheapest() + b.values->cheapest() > fork.budget) break;
      if (may_pair(a.traits, b.traits)) matches_.emplace_back(&a, &b);
      ++n_tried;
    }
    worker.tick(12 * n_tried);
    reserve_set(memory_, matches_.capacity() * sizeof matches_[0], worker);
  }
}

// A selected leaf on the lower side must miss each rejected leaf on the upper side, which takes
// opposed tests on some column.
bool Pairing::may_pair(const Traits& a, const Traits& b) const {
  if (a.splits + b.splits >= fork_.demand.splits) return false;
  for (const std::uint64_t one : a.leaves) {
    for (const std::uint64_t other : b.leaves) {
      if ((one & other) == 0 && std::max(one, other) != kAnything) return false;
    }
  }
  return fork_.demand.affords(a.columns | b.columns);
}

void Pairing::sign(const ListedNode*& node, Side side, std::uint64_t tests, Traits& traits) const {
  const ListedNode own = *node++;
  if (own.is_leaf()) {
    const bool is_lower = (side == kLeft) == (direction_ > 0);
    if (dataset_.selects(own.last) == is_lower) traits.leaves.push_back(tests);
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
    if (column == dataset_.column_of(fork_.root.split.feature)) bits = has_gaps ? kAnything : 0;
    sign(node, side, tests | bits, traits);
  }
}

void Pairing::group(Side side) {
  const TreeList& list = *lists_[side];
  const Demand& demand = fork_.demand;
  std::vector<std::size_t> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return relaxed_cost(list.value(index)); });
  std::map<Traits, std::size_t> known;
  Traits traits;
  for (const std::size_t index : order) {
    const ListedTree tree = list.tree(index);
    traits.splits = demand.splits < sparse::Size::full(demand.depth) ? n_splits(tree) : 0;
    traits.columns = demand.columns_of(tree) | demand.columns_of({&fork_.root, 1});
    traits.leaves.clear();
    if (const ListedNode* root = tree.data(); direction_ != 0) sign(root, side, 0, traits);
    std::ranges::sort(traits.leaves);
    const auto [entry, is_new] = known.try_emplace(traits, known.size());
    if (is_new) groups_[side].push_back({traits, {}, {}});
    groups_[side][entry->second].members.push_back(index);
    worker_.tick(256);
  }
  for (Group& group : groups_[side]) {
    std::vector<Cost> values;
    values.reserve(group.members.size() * list.width());
    for (const std::size_t index : group.members)
      values.insert(values.end(), list.value(index), list.value(index) + list.width());
    group.values =
        std::make_shared<const ParetoSet>(worker_.control(), list.width(), std::move(values));
  }
}

ListedTree Pairing::join(const Group& a, std::size_t i, const Group& b, std::size_t j) {
  joined_.assign(1, fork_.root);
  for (const ListedTree side :
       {lists_[kLeft]->tree(a.members[i]), lists_[kRight]->tree(b.members[j])})
    joined_.insert(joined_.end(), side.begin(), side.end());
  return joined_;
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

// The tree stands below the tests on sets that lead to it, each beside a leaf that plays no part.
bool Pairing::repair(ListedTree tree) {
  repaired_.clear();
  for (const auto [split, side] : fork_.demand.sets) {
    const auto next = static_cast<std::int32_t>(repaired_.size() + 2);
    Node& node = repaired_.emplace_back(dataset_.to_node(split));
    node.left = next - (side == kRight);
    node.right = next - (side == kLeft);
    repaired_.emplace_back();
  }
  highest_.assign(repaired_.size(), 0);
  const ListedNode* root = tree.data();
  append(root);
  worker_.tick(64 * repaired_.size());
  return dataset_.space().monotone.repair(repaired_, highest_);
}

RelaxedCost Pairing::find_partners(Side side, Outlines& beside) {
  std::vector<RelaxedCost> partners(lists_[side]->size(), kNoRelaxedCost);
  for (const auto& [a, b] : matches_) {
    const Group &own = side == kLeft ? *a : *b, &other = side == kLeft ? *b : *a;
    for (std::size_t i = 0; i < own.members.size(); ++i) {
      RelaxedCost& partner = partners[own.members[i]];
      const RelaxedCost most = fork_.budget - relaxed_cost((*own.values)[i]);
      for (std::size_t j = 0; j < other.members.size(); ++j) {
        const RelaxedCost cost = relaxed_cost((*other.values)[j]);
        if (cost > most || cost >= partner) break;
        if (side == kLeft ? fit(*a, i, *b, j) : fit(*a, j, *b, i)) partner = cost;
      }
    }
    worker_.tick(8 * own.members.size());
  }
  RelaxedCost least = kNoRelaxedCost;
  for (std::size_t index = 0; index < partners.size(); ++index) {
    if (partners[index] == kNoRelaxedCost) continue;
    beside.merge(partners[index], lists_[side]->tree(index));
    least = std::min(least, partners[index] + relaxed_cost(lists_[side]->value(index)));
  }
  return least;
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

std::optional<Choice> Pairing::first(Matcher& matcher, const Cost* split, const ParetoPtr& rest,
                                     RelaxedCost budget, Cost limit) {
  std::vector<ListedNode> best;
  std::vector<Cost> value(lists_[kLeft]->width());
  for (const auto& match : matches_) {
    const Group &a = *match.first, &b = *match.second;
    // Accepting none keeps the limit where it is, so that every pair within it comes by.
    matcher.best_sum({a.values, b.values, rest}, split, budget, limit,
                     [&](std::size_t i, std::size_t j) {
                       const ListedTree tree = join(a, i, b, j);
                       if (!(best.empty() || precedes(tree, best)) || !fit(a, i, b, j))
                         return false;
                       best = joined_;
                       for (std::size_t k = 0; k < value.size(); ++k)
                         value[k] = (*a.values)[i][k] + (*b.values)[j][k] + split[k];
                       return false;
                     });
  }
  if (best.empty() || !repair(best)) return std::nullopt;
  return Choice{dataset_.from_tree(repaired_, 2 * static_cast<int>(fork_.demand.sets.size())),
                std::move(value)};
}

}  // namespace paritree
