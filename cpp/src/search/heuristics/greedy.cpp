#include "search/heuristics/greedy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "search/data/candidate.hpp"
#include "search/data/split_sums.hpp"
#include "search/dp/recursion.hpp"
#include "search/dp/stump.hpp"
#include "search/driver_tuning.hpp"
#include "search/heuristics/leaves.hpp"

namespace paritree {
namespace {

// The part of the Gini criterion that one side of a split contributes. A class's mass is what it
// saves on each row's dearest class.
double purity(const std::int64_t* sums, int n_planes) {
  const std::array<std::int64_t, 2> two{sums[0] + sums[1], sums[1]};
  double total = 0;
  double squares = 0;
  for (const std::int64_t mass :
       n_planes == 1 ? std::span(two.data(), 2) : std::span(sums, n_planes)) {
    total += static_cast<double>(mass);
    squares += static_cast<double>(mass) * static_cast<double>(mass);
  }
  return total > 0 ? squares / total : 0;
}

}  // namespace

Greedy::Greedy(const RowCosts& costs, Worker& worker, std::mt19937_64* random)
    : costs_(costs), dataset_(costs.dataset()), worker_(worker), random_(random) {}

bool Greedy::solves_exactly(const NodeData& node, int depth, int effort) const {
  if (depth < 2 || depth >= std::ssize(tuning::kExactEffort)) return false;
  const auto has_many_values = [](const Column& column) {
    return column.n_bins > tuning::kFewValues;
  };
  const double width = static_cast<double>(std::ranges::count_if(node.columns(), has_many_values)) /
                       tuning::kExactColumns;
  return effort >= tuning::kExactEffort[depth] * std::max(1.0, width * width);
}

// The share of some rows' mass that favours selecting them.
double Greedy::lean(const std::int64_t* sums) const {
  double total = 0;
  double selecting = 0;
  for (int k = 0; k < dataset_.n_classes(); ++k) {
    const auto mass =
        static_cast<double>(costs_.n_planes() > 1 ? sums[k] : sums[1] + (1 - k) * sums[0]);
    total += mass;
    if (dataset_.selects(k)) selecting += mass;
  }
  return total > 0 ? selecting / total : 0;
}

Greedy::Scan Greedy::scan(const Region& region, int n_ranked) {
  const NodeData& node = region.node();
  const std::span<const std::int32_t> members = region.members();
  const int n_planes = costs_.n_planes();
  const std::size_t width = n_planes + 2;  // the planes, the base and the samples
  const Reservation memory(worker_.control(),
                           sizeof(Cost) * ((width + 2) * members.size() + width * node.n_bins()));
  Buffer<std::int64_t> values(width * members.size());
  std::vector<std::int64_t> total(width, 0);
  for (std::size_t i = 0; i < members.size(); ++i) {
    const int row = node.rows()[members[i]];
    for (int k = 0; k <= n_planes; ++k) total[k] += values[i * width + k] = costs_.weights(row)[k];
    total.back() += values[i * width + width - 1] = dataset_.samples()[row];
  }
  Scan result{costs_.best_leaf(total.data()), {}};
  if (result.shallow.cost <= costs_.split_cost()) return result;

  std::vector<std::int64_t> right(width);
  const Monotonicity& monotone = dataset_.space().monotone;
  const auto direction = [&](const Column& column, int bin) {
    return monotone.direction(dataset_.column_of(column.feature))
               ? dataset_.direction(node.split_at(bin))
               : 0;
  };
  const auto for_each_split = [&](auto visit) {
    for_each_split_sum(node, members, values.data(), width,
                       [&](const Column& column, int bin, const std::int64_t* left) {
                         for (std::size_t k = 0; k < width; ++k) right[k] = total[k] - left[k];
                         if (dataset_.space().allows_split(left[width - 1], right.back()))
                           visit(column, bin, left);
                       });
    worker_.tick(width * (members.size() * node.n_columns() + 4 * node.n_bins()));
  };
  if (n_ranked > 0) {
    std::vector<std::pair<double, int>> purest(node.n_columns(), {INFINITY, -1});  // loss and bin
    const double unsplit = purity(total.data(), n_planes);
    for_each_split([&](const Column& column, int bin, const std::int64_t* left) {
      if (const int rising = direction(column, bin);
          rising && rising * (lean(right.data()) - lean(left)) < 0)
        return;
      const double loss = unsplit - purity(left, n_planes) - purity(right.data(), n_planes);
      auto& own = purest[&column - node.columns().data()];
      if (loss < own.first) own = {loss, bin};
    });
    std::erase_if(purest, [](const auto& split) { return split.second < 0; });
    for (auto& split : purest)
      split.first *= random_ ? std::pow(std::log(uniform(*random_)), 2) : 1;
    std::ranges::sort(purest);
    purest.resize(std::min<std::size_t>(purest.size(), n_ranked));
    for (const auto& split : purest) result.ranked.push_back(split.second);
    return result;
  }
  int best_bin = -1;
  std::array<int, 2> decisions{};
  for_each_split([&](const Column& column, int bin, const std::int64_t* left) {
    const Solved a = costs_.best_leaf(left);
    const Solved b = costs_.best_leaf(right.data());
    if (a.cost + b.cost + costs_.split_cost() >= result.shallow.cost) return;
    if (direction(column, bin) *
            (dataset_.selects(b.tree.decision) - dataset_.selects(a.tree.decision)) <
        0)
      return;
    result.shallow.cost = a.cost + b.cost + costs_.split_cost();
    best_bin = bin;
    decisions = {a.tree.decision, b.tree.decision};
  });
  if (best_bin >= 0) {
    result.shallow.tree = Subtree::branch(node.split_at(best_bin), Subtree::leaf(decisions[kLeft]),
                                          Subtree::leaf(decisions[kRight]));
  }
  return result;
}

std::vector<int> Greedy::rank_splits(const Region& region, int count) {
  return scan(region, count).ranked;
}

Solved Greedy::grow_from(const Region& region, int bin, int depth, int effort, RelaxedCost cap) {
  Solved left = grow(region.side(bin, kLeft), depth - 1, effort, cap - costs_.split_cost());
  const RelaxedCost spent = left.cost + costs_.split_cost();
  if (spent >= cap) return {spent, {}};
  Solved right = grow(region.side(bin, kRight), depth - 1, effort, cap - spent);
  Solved joined{spent + right.cost, Subtree::branch(region.node().split_at(bin),
                                                    std::move(left.tree), std::move(right.tree))};
  if (joined.cost >= cap || dataset_.direction(joined.tree.split) == 0) return joined;
  worker_.tick(256 * joined.tree.n_leaves());
  if (is_monotone(dataset_, joined.tree)) return joined;
  std::vector<std::int32_t> rows = region.rows();
  return label_leaves(costs_, joined.tree, rows);
}

// The dynamic program heeds only the depth, so in a narrower space its tree must be checked.
bool Greedy::close_within_space(Subtree& tree, const Region& region) const {
  std::vector<std::int32_t> rows = region.rows();
  tree = complete_tree(costs_, tree, rows);
  return dataset_.space().allows_leaf(measure(dataset_, tree, rows).smallest_leaf) &&
         is_monotone(dataset_, tree);
}

bool Greedy::allows_split(const Region& region, int bin) const {
  return dataset_.space().allows_split(dataset_.samples_in(region.side(bin, kLeft).rows()),
                                       dataset_.samples_in(region.side(bin, kRight).rows()));
}

Solved Greedy::grow(Region region, int depth, int effort, RelaxedCost cap) {
  int exact_root = -1;
  if (solves_exactly(region.node(), depth, effort)) {
    // Threads may share a node only if it is sorted, and a sketch is not.
    if (!region.is_whole() || dataset_.is_sketch()) region.copy(worker_);
    Solved exact = optimal_subtree(region.node(), depth, cap, costs_, worker_);
    if (exact.cost >= cap || dataset_.space().is_free() || close_within_space(exact.tree, region))
      return exact;
    exact_root = region.node().find_bin(exact.tree.split);
  }
  if (depth > 1) region.copy_if_sparse(worker_);
  auto [best, bins] = scan(region, depth > 1 ? std::max(effort, 1) : 0);
  if (exact_root >= 0 && std::ranges::count(bins, exact_root) == 0 &&
      allows_split(region, exact_root))
    bins.push_back(exact_root);
  for (int rank = 0; rank < std::ssize(bins); ++rank) {
    cap = std::min(cap, best.cost);
    if (cap <= costs_.split_cost()) break;
    Solved tried = grow_from(region, bins[rank], depth, effort / (rank + 1), cap);
    if (tried.cost < cap) best = std::move(tried);
  }
  return std::move(best);
}

Subtree Greedy::regrow_bottom(const Subtree& tree, Region region, int depth, int levels,
                              int effort) {
  if (worker_.is_turn_over()) return tree;
  const int bin = tree.is_split() && depth > levels ? region.node().find_bin(tree.split) : -1;
  if (bin >= 0) {
    std::array<Subtree, 2> children = *tree.children;
    const int first = random_ ? (*random_)() % 2 : 0;
    for (const Side side : {static_cast<Side>(first), static_cast<Side>(1 - first)}) {
      children[side] =
          regrow_bottom(children[side], region.side(bin, side), depth - 1, levels, effort);
    }
    return Subtree::branch(tree.split, std::move(children[kLeft]), std::move(children[kRight]));
  }
  std::vector<std::int32_t> rows = region.rows();
  const Solved best = label_leaves(costs_, tree, rows);
  if (best.cost == 0) return best.tree;
  const Solved grown = grow(std::move(region), depth, effort, best.cost);
  return grown.cost < best.cost ? grown.tree : best.tree;
}

}  // namespace paritree
