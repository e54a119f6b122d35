// The search over one node's splits, at any depth: solve the two sides of one split, and use the
// answers to bound its neighbours.
#pragma once

#include <memory>
#include <vector>

#include "search/data/node_data.hpp"
#include "search/dp/watch.hpp"

namespace paritree {

// Lower bounds that a solver found inside a subproblem, in a form of its own. They hold for any
// superset of those rows too.
struct InnerBounds {
  std::vector<RelaxedCost> bounds;
  int best = 0;  // where its best split was
};
using Hint = std::shared_ptr<const InnerBounds>;

// Solves either side of a node's splits, one level shallower than the node.
class ChildSolver {
 public:
  virtual ~ChildSolver() = default;
  // `floor` is a known lower bound. `hint` comes from a subset, and may be replaced by this side's.
  virtual Solved solve(int bin, Side side, RelaxedCost floor, RelaxedCost cap, Hint& hint) = 0;
  // The same for all of the node's rows.
  virtual Solved solve_whole(RelaxedCost cap) = 0;
};

// What is known about each split of a node, by bin.
struct SplitBounds {
  explicit SplitBounds(int n_bins)
      : sides{std::vector<RelaxedCost>(n_bins, 0), std::vector<RelaxedCost>(n_bins, 0)},
        settled(n_bins, 0) {}

  RelaxedCost floor(int bin) const { return sides[kLeft][bin] + sides[kRight][bin]; }

  void check(const char* step) const {
    if (watched.bin < 0) return;
    for (const Side side : {kLeft, kRight})
      Watch::check(sides[side][watched.bin] <= watched.costs[side], step);
  }

  WatchedSplit watched;
  std::array<std::vector<RelaxedCost>, 2> sides;  // lower bounds
  std::vector<char> settled;                      // both are exact
};

// Says which splits are still wanted, and receives them.
class Goal {
 public:
  virtual ~Goal() = default;
  // A tree with this split is wanted if it costs less. The cap never rises.
  virtual RelaxedCost cap(int bin) const = 0;
  virtual void found(int bin, RelaxedCost cost, Subtree left, Subtree right) = 0;
  // The bounds of these bins may have risen.
  virtual void raised(int /*first*/, int /*last*/) {}
};

// Neighbouring splits of one column that are still to be searched.
struct Interval {
  int first;
  int last;
  std::array<Hint, 2> hints = {};
  int probe = -1;  // a split to try first
};

// The masses on the left of a node's splits.
struct Masses {
  Masses(const NodeData& node, const RowCosts& costs)
      : left(node.left_sums(costs.masses())), total(node.sum(costs.masses())) {}

  std::vector<RelaxedCost> left;
  RelaxedCost total;
};

// Threads may share everything but the solver, as long as their intervals do not overlap.
class SplitSearch {
 public:
  SplitSearch(const NodeData& node, const Masses& masses, RelaxedCost split_cost,
              SplitBounds& bounds, Goal& goal)
      : node_(node), masses_(masses), split_cost_(split_cost), bounds_(bounds), goal_(goal) {}

  // Raises all bounds, given one for the whole node at the children's depth.
  void bound_by_whole(RelaxedCost whole);
  // Narrows the interval to its wanted splits. False if there are none.
  bool trim(Interval& interval) const;
  // Deals with one split of a trimmed interval, and appends what is left of it.
  void step(Interval interval, ChildSolver& solver, std::vector<Interval>& rest);
  // Searches all the splits, starting with `probe` if it is one.
  void run(ChildSolver& solver, int probe);

  bool wanted(int bin) const {
    return !bounds_.settled[bin] && bounds_.floor(bin) + split_cost_ < goal_.cap(bin);
  }

 private:
  int choose(const Interval& interval) const;
  RelaxedCost useful_cap(Side side, int first, int last) const;
  void raise(Side side, int bin, RelaxedCost cost, int first, int last);

  const NodeData& node_;
  const Masses& masses_;
  RelaxedCost split_cost_;
  SplitBounds& bounds_;
  Goal& goal_;
};

}  // namespace paritree
