#pragma once

#include "search/enumerate/demand.hpp"

namespace paritree {

// Some rows of two classes, on thresholds that are taken together in pieces. The rows between a
// piece's first and last threshold are in doubt, and count for neither side's cost.
class Grid {
 public:
  // It has the splits that the demand's outlines use. No piece has more than `grain` in doubt.
  Grid(const RowCosts& costs, std::span<const std::int32_t> rows, const Demand& demand,
       RelaxedCost grain, Worker& worker);

  RelaxedCost doubt() const { return doubt_; }
  // The outlines of the leaves and stumps. Any leaf may have `spare` samples more.
  TreeList shallow_trees(const Demand& demand, Cost spare) const {
    return shallow_trees(all_, demand, spare);
  }
  // Visits each piece, with a function `(side, demand, spare)` that does the same for its sides.
  template <class Visit>
  void for_each_piece(Visit visit) {
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      for (std::size_t piece = 0; piece < axes_[axis].pieces.size(); ++piece) {
        visit(axes_[axis].pieces[piece], [&](Side side, const Demand& demand, Cost spare) {
          const Cost in_doubt = all_[axes_[axis].first_cell + 2 * piece + 1].samples;
          return shallow_trees(take(axis, piece, side), demand, spare + in_doubt);
        });
      }
    }
  }

 private:
  struct Sums {
    void add(const Sums& other, Cost sign = 1) {
      for (const int decision : {0, 1}) costs[decision] += sign * other.costs[decision];
      samples += sign * other.samples;
    }

    std::array<Cost, 2> costs{};  // by decision
    Cost samples = 0;
  };
  using Table = std::vector<Sums>;  // by cell, and last the total

  // Each piece has two cells: the rows that it is the first to send left, and those in doubt.
  struct Axis {
    bool categorical;
    std::size_t first_cell;
    std::vector<ListedNode> pieces{};
    std::vector<int> directions{};
  };

  void add_axis(ListedNode splits, std::span<const std::int32_t> rows, RelaxedCost grain,
                std::size_t n_axes);
  void add(Table& table, std::size_t member, int sign) const;
  const Table& take(std::size_t axis, std::size_t piece, Side side);
  TreeList shallow_trees(const Table& table, const Demand& demand, Cost spare) const;

  const RowCosts& costs_;
  const Dataset& dataset_;
  Worker& worker_;
  Reservation memory_;
  std::vector<Axis> axes_;
  std::vector<Sums> members_;
  Buffer<std::uint32_t> cells_;  // by member, then axis
  Table all_;
  RelaxedCost doubt_ = 0;

  // The axis in hand. The left table holds a range of its order, and the right all but one.
  std::size_t axis_ = SIZE_MAX;
  std::vector<std::int32_t> order_;
  std::vector<int> starts_;  // by its cell
  std::array<Table, 2> sides_;
  std::array<Range, 2> ranges_;
};

}  // namespace paritree
