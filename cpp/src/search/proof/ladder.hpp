#pragma once

#include <optional>

#include "search/proof/column_search.hpp"

namespace paritree {

// A restriction of the problem, so each of its trees is feasible.
struct Rung {
  int depth;
  std::map<int, Thresholds> thresholds{};  // by column, where not all are allowed
  std::optional<std::vector<int>> columns{};
  Work allowance = kEndlessWork;  // after which it is given up
};

// Solves easier problems in turn, under every rule. Each looks only for trees that beat the proof's
// best, and passes on its multipliers.
class Ladder {
 public:
  // Gives the rung of that number, given the work of those before it, or nothing after the last.
  using Rungs = std::optional<Rung> (*)(ColumnSearch& proof, int number, Work spent);

  Ladder(ColumnSearch& proof, Runtime& runtime, Rungs rungs)
      : proof_(proof), runtime_(runtime), rungs_(rungs) {}

  double hope() const { return is_done_ ? 0 : search_ ? search_->hope() : 1; }
  int depth() const { return depth_; }  // of the last rung begun
  void take_turn();

 private:
  void climb();
  void let_go();

  ColumnSearch& proof_;
  Runtime& runtime_;
  Rungs rungs_;
  int n_rungs_ = 0;
  int depth_ = 0;
  bool is_done_ = false;
  Work spent_ = 0;
  Work given_up_at_ = 0;
  Multipliers multipliers_;
  Reservation memory_{runtime_.control};
  std::optional<Problem> coarse_;
  std::optional<ColumnSearch> search_;
};

std::optional<Rung> lower_depths(ColumnSearch& proof, int number, Work spent);
// Seven quantiles a column, at rising depths.
std::optional<Rung> coarse_grids(ColumnSearch& proof, int number, Work spent);
// The best tree's columns and a few others, with finer grids around its thresholds. They never end.
std::optional<Rung> neighbourhoods(ColumnSearch& proof, int number, Work spent);

}  // namespace paritree
