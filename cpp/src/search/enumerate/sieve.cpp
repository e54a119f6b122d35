#include "search/enumerate/sieve.hpp"

#include <algorithm>
#include <numeric>

#include "search/dp/recursion.hpp"
#include "search/enumerate/grid.hpp"
#include "search/enumerate/pairing.hpp"

namespace paritree {
namespace {

// At first a run of root splits may hold this part of the mass, and a piece below it this part.
constexpr int kFirstRuns = 48;
constexpr int kFirstPieces = 512;
constexpr int kRefinement = 4;              // Each later sieve's pieces are so many times lighter.
constexpr std::size_t kManyOutlines = 256;  // The dynamic program then prunes faster than they do.

RelaxedCost part_of(RelaxedCost mass, int parts) { return RelaxedCost::of(mass.units() / parts); }

// The rows that reach a node whichever thresholds are taken above it. Adding the others never
// lowers a subtree's cost, so leaving them out gives a lower bound.
struct Part {
  std::vector<std::int32_t> rows;
  Path path{};
  Cost spare = 0;  // the others' samples, which may fill a leaf
};

// What the dynamic program, which knows no rule, leaves of a part's splits.
class FreeBounds final : Goal {
 public:
  FreeBounds(const Part& part, const Demand& demand, RelaxedCost grain, const RowCosts& costs,
             Worker& worker)
      : dataset_(costs.dataset()),
        budget_(demand.budget),
        floors_(dataset_.root().n_bins(), {0, 0}) {
    if (part.rows.empty()) return;
    const NodeData node = dataset_.root().subset(part.rows, part.path, worker);
    if (node.n_columns() == 0) return;
    SplitBounds bounds(node.n_bins());
    // A split that sends all these rows one way leaves them a level less.
    if (search_splits(node, demand.depth, *this, bounds, costs, worker, grain) +
            costs.split_cost() >
        budget_)
      std::ranges::fill(floors_, Floors{kNoRelaxedCost, kNoRelaxedCost});
    for (const Column& column : node.columns()) {
      for (int bin = column.first_bin; bin < column.first_bin + column.n_splits(); ++bin) {
        const Floors own{bounds.sides[kLeft][bin], bounds.sides[kRight][bin]};
        const int first = node.parent_bin(bin);
        std::fill_n(&floors_[first], column.categorical ? 1 : node.parent_bin(bin + 1) - first,
                    own);
        if (column.categorical && column.n_bins == 2)
          floors_[node.parent_bin(bin + 1)] = {own[kRight], own[kLeft]};
      }
    }
    budget_ -= costs.split_cost();
    worker.tick(4 * floors_.size());
  }

  // Of those of the splits that are within the budget.
  Floors floors(ListedNode splits) const {
    Floors least{kNoRelaxedCost, kNoRelaxedCost};
    for (const auto [left, right] : std::span(floors_).subspan(
             dataset_.bin_of(splits.split), splits.last - splits.split.code + 1)) {
      if (left + right <= budget_)
        least = {std::min(least[kLeft], left), std::min(least[kRight], right)};
    }
    return least;
  }

 private:
  RelaxedCost cap(int) const override { return budget_ + kRelaxedUnit; }
  void found(int, RelaxedCost, Subtree, Subtree) override {}

  const Dataset& dataset_;
  RelaxedCost budget_;
  std::vector<Floors> floors_;  // by the root's bin
};

struct Outliner {
  Part side_of(const Part& part, ListedNode splits, Side side) const {
    const NodeData& root = dataset.root();
    const Split low = splits.split, high{low.feature, splits.last};
    const bool categorical = root.columns()[low.feature].categorical;
    const int first = dataset.bin_of(low), last = dataset.bin_of(high);
    Part own{{}, part.path, part.spare};
    for (const std::int32_t row : part.rows) {
      const int bin = root.bins_in(low.feature)[row];
      if (first < bin && bin <= last) {
        own.spare += dataset.samples()[row];
      } else if ((categorical ? bin == first : bin <= first) == (side == kLeft)) {
        own.rows.push_back(row);
      }
    }
    if (own.rows.size() < part.rows.size())
      own.path = part.path.with(side == kLeft ? low : high, categorical, side);
    worker.tick(4 * part.rows.size());
    return own;
  }

  TreeList list(const Part& part, const Demand& demand) {
    Grid grid(costs, part.rows, demand, grain, worker);
    doubt = std::max(doubt, grid.doubt());
    if (demand.depth < 2) return grid.shallow_trees(demand, part.spare);
    Outlines found(dataset, worker);
    const TreeList shallow = grid.shallow_trees(demand, part.spare);
    for (std::size_t i = 0; i < shallow.size(); ++i)
      found.merge(relaxed_cost(shallow.value(i)), shallow.tree(i));
    std::optional<FreeBounds> free;
    if (!demand.outlines || demand.outlines->size() > kManyOutlines)
      free.emplace(part, demand, grain, costs, worker);
    const Cost split = costs.split_cost().units();
    grid.for_each_piece([&](ListedNode splits, auto shallow_side) {
      Fork fork(demand, splits, free ? free->floors(splits) : Floors{0, 0}, costs.split_cost());
      worker.tick(64);
      if (fork.is_hopeless()) return;
      const auto list_side = [&](Side side, const Demand& own) {
        if (own.depth < 2) return shallow_side(side, own, part.spare);
        return list(side_of(part, splits, side), own);
      };
      // Without a floor beside it, a stump's range of thresholds would never narrow.
      if (!free && demand.depth == 2)
        fork.floors[kLeft] = list_side(kLeft, fork.side(kLeft, worker)).cheapest();
      if (!free && demand.depth == 2 && !fork.is_hopeless())
        fork.floors[kRight] = list_side(kRight, fork.side(kRight, worker)).cheapest();
      Pairing::with(fork, worker, list_side, [&](Pairing& pairing) {
        pairing.for_each(&split, [&](const Cost* cost, ListedTree tree) {
          found.merge(relaxed_cost(cost), tree);
        });
      });
    });
    return TreeList(std::move(found));
  }

  const RowCosts& costs;
  RelaxedCost grain;
  Worker& worker;
  const Dataset& dataset = costs.dataset();
  RelaxedCost doubt = 0;
};

}  // namespace

bool has_sieve(const Dataset& dataset, int depth) {
  return !dataset.space().is_free() && dataset.n_classes() == 2 && depth >= 3 &&
         depth <= Outlines::kDeepest + 1;
}

// Branching is quicker where each branch lists little, and where a tight budget keeps the optimum
// far above the bounds that ignore it.
bool keeps_column_budgets(const Dataset& dataset) {
  const TreeSpace& space = dataset.space();
  if (space.monotone.is_empty() || !has_sieve(dataset, space.max_depth) ||
      dataset.problem().table().n_columns() > 64)
    return false;
  bool can_bind = false;
  for (const auto& [stated, at_most] : space.column_budgets) {
    auto costs = stated;
    for (int column = 0; column < std::ssize(costs); ++column)
      costs[column] *= space.allows_column(column);
    std::ranges::sort(costs, std::greater());
    const auto dearest = [&](std::int64_t n) {
      return std::accumulate(costs.begin(), costs.begin() + std::min(n, std::ssize(costs)), 0.0);
    };
    const std::int64_t splits = std::min(dataset.max_splits(), space.max_leaves - 1);
    if (dearest(std::max<std::int64_t>(space.max_depth, splits - 2)) > at_most) return false;
    can_bind |= dearest(splits) > at_most;
  }
  return can_bind;
}

Sieve Sieve::over(RelaxedCost mass) {
  return {2 * part_of(mass, kFirstRuns), part_of(mass, kFirstPieces)};
}

// Once the doubt is small beside the room that is left, finer thresholds rule out little more.
bool Sieve::can_refine(RelaxedCost mass, RelaxedCost budget) const {
  return least <= budget && 2 * mass <= doubt && (!sides[kLeft] || 2 * doubt > budget - least);
}

Sieve sift(Fork fork, const Sieve& coarse, RelaxedCost mass, const RowCosts& costs,
           Worker& worker) {
  Outliner outliner{costs, coarse.grain, worker};
  const Part all{costs.dataset().root().rows()};
  fork.outlines = coarse.sides;
  fork.wholes = {fork.budget, fork.budget};
  Sieve sieve{0, 0, kNoRelaxedCost};
  const auto list = [&](Side side, const Demand& demand) {
    return outliner.list(outliner.side_of(all, fork.root, side), demand);
  };
  Pairing::with(fork, worker, list, [&](Pairing& pairing) {
    for (const Side side : {kLeft, kRight}) {
      const auto beside = std::make_shared<Outlines>(costs.dataset(), worker);
      sieve.least = pairing.find_partners(side, *beside) + costs.split_cost();
      sieve.sides[side] = beside;
    }
  });
  sieve.doubt = std::max(mass, outliner.doubt);
  sieve.grain = std::min(coarse.grain, part_of(sieve.doubt, kRefinement));
  return sieve;
}

}  // namespace paritree
