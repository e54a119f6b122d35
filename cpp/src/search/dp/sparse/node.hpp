#pragma once

#include <array>
#include <span>
#include <vector>

#include "search/dp/sparse/packed_rows.hpp"
#include "search/dp/sparse/size.hpp"

namespace paritree::sparse {

// Neighbouring splits of a node. In a chain, each one's left side holds the one before's.
struct Run {
  int first;
  int last;
};

// One side of a node's split. The default is all of the node's rows.
struct Part {
  int split = -1;
  Side side = kLeft;
};

// What one pass over a part's splits shows, without the cost of the splits themselves.
struct Glance {
  RelaxedCost two_leaves;     // the best split into two leaves
  RelaxedCost cheapest_leaf;  // of those that a split is not wasted on
};

// A set of rows with its splits, numbered from 0, and a lower bound for each side of each. The
// search keeps one for each level, and fills it again and again.
//
// A split is wasted on a side if that side's best subtree saves no more than the split costs, next
// to getting all its rows wrong: the other side's subtree then does as well on the whole node, with
// fewer splits. So only the top node has the splits with a side too light ever to pay.
class Node {
 public:
  Node(const PackedRows& table, RelaxedCost split_cost, Worker& worker);

  // Becomes the top node, with all the splits of `data`. Returns the bin in `data` of each.
  std::vector<int> open(const NodeData& data, const Dataset& dataset);
  // Takes only the rows of a part, which is all that the cache needs.
  void take_rows(const Node& parent, Part part);
  // Also takes its splits. The parent must have counted it.
  void open(const Node& parent, Part part);

  // Counts both sides of the split of `part`, whose rows are `child`'s.
  void count(Part part, const Node& child);
  bool has_counted(Part part) const { return counted_.split == part.split; }
  Glance glance(Part part) const;

  // Starts the bounds afresh, for sides within these limits.
  void reset_bounds(std::array<Size, 2> limits);
  // Each of these raises bounds. `floor` is the part's under `limit`, and it must be counted.
  void bound_by_part(Part part, RelaxedCost floor, Size limit);
  void bound_by_child(const Node& child);
  void bound_by_parent(const Node& parent);
  void bound_chain(Run chain, Part part, RelaxedCost floor);

  std::span<const Word> rows() const { return rows_; }
  int n_splits() const { return n_splits_; }
  const std::vector<Run>& chains() const { return chains_; }
  int root_bin(int split) const { return root_bins_[split]; }
  Size limit(Side side) const { return limits_[side]; }
  RelaxedCost& bound(Side side, int split) { return bounds_[side][split]; }
  RelaxedCost floor(int split) const { return bounds_[kLeft][split] + bounds_[kRight][split]; }
  RelaxedCost leaf(Part part) const {
    return part.split < 0 ? leaf_ : leaves_[part.side][part.split];
  }
  int best_class(Part part) const;
  bool is_wasted(int split) const {
    return masses_[split] - bounds_[kLeft][split] <= split_cost_ ||
           mass_ - masses_[split] - bounds_[kRight][split] <= split_cost_;
  }
  // Higher for a split into purer sides.
  float purity(int split) const;

 private:
  // The splits of one column that go by a histogram.
  struct Listed {
    int first;
    int end;
    bool categorical;
  };

  template <class Work>
  decltype(auto) with_planes(Work work) const;
  template <class Planes, class Visit>
  void for_each_sum(Planes planes, Part part, Visit visit) const;
  void reserve(int n_splits, std::size_t n_listed);
  void weigh(std::span<const Word> rows, std::int64_t* sums);
  void total_of(Part part, std::int64_t* total) const;
  void inherit_slots(const Node& parent);

  const PackedRows& table_;
  RelaxedCost split_cost_;
  Worker& worker_;
  std::size_t n_planes_;

  std::vector<Word> rows_;
  std::vector<std::int64_t> total_;  // by plane
  RelaxedCost mass_ = 0;
  RelaxedCost leaf_ = 0;

  // By split. Those with bitsets come first.
  int n_splits_ = 0;
  int n_packed_ = 0;
  Buffer<std::int32_t> root_bins_;
  Buffer<const Word*> masks_;
  Buffer<std::int64_t> sums_;   // the planes of the left side
  Buffer<RelaxedCost> masses_;  // of the left side
  std::array<Buffer<RelaxedCost>, 2> leaves_;
  std::array<Buffer<RelaxedCost>, 2> bounds_;
  // Of the parent's splits that divide these rows alike, the one with the least of each side.
  std::array<Buffer<std::int32_t>, 2> parents_;
  std::vector<Run> chains_;
  std::array<Size, 2> limits_;

  std::vector<Listed> listed_;
  // By position and listed column: the first split with that row on its left, or n_splits_.
  Buffer<std::int32_t> slots_;

  Part counted_;                 // the lighter side of the split that was counted last
  Buffer<std::int64_t> counts_;  // its `sums_`
  std::vector<Word> scratch_rows_;
  Buffer<simd::WeightedBits> scratch_terms_;
  Buffer<std::int32_t> scratch_slots_;
  mutable std::vector<std::int64_t> scratch_planes_;
  Reservation memory_;
};

}  // namespace paritree::sparse
