#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "search/dp/histogram/buckets.hpp"
#include "search/dp/histogram/layout.hpp"

namespace paritree {

// Lower bounds on the best stump of some rows, within each block of columns. Like any optimum under
// shifted costs, they hold for every superset of the rows. The first block is always searched, so
// its place has the bound for all of them.
struct StumpBounds {
  RelaxedCost least() const { return by_block[0]; }
  // Returns whether any of them rose.
  bool raise(const StumpBounds& other) {
    bool rose = false;
    for (int i = 0; i < kMostBlocks; ++i) {
      rose |= by_block[i] < other.by_block[i];
      by_block[i] = std::max(by_block[i], other.by_block[i]);
    }
    return rose;
  }

  std::array<RelaxedCost, kMostBlocks> by_block{};
};
using SideBounds = std::array<StumpBounds, 2>;

// A split of the rows in hand. With bin -1 they are all on its left.
struct Division {
  int bin = -1;
  int column = 0;
  int bucket = 0;
  int n_members = -1;  // of its bucket on its left, or -1 if the bin is the bucket's last
};

// Finds the best stumps on both sides of a split of some of a node's rows. A block is left alone,
// and no row is moved in it, while its bounds show that it has no better stump than another block.
class StumpSearch {
 public:
  virtual ~StumpSearch() = default;

  virtual const Buckets& buckets() const = 0;
  // Takes one side of the node's split, or with bin -1 all its rows. Returns their best leaf.
  virtual Solved take(int bin, Side side) = 0;
  virtual std::span<const std::int32_t> members(int column, int bucket) = 0;
  // Raises the bounds. Both sides' least are then exact, unless their sum reaches `cap`.
  virtual void solve(const Division& division, SideBounds& bounds, RelaxedCost cap) = 0;
};

// `follows` says that one side after another will be taken, and not only all the rows.
std::unique_ptr<StumpSearch> make_stump_search(const NodeData& node, const RowCosts& costs,
                                               bool follows, Worker& worker);

}  // namespace paritree
