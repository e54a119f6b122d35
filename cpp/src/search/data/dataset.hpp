#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/problem.hpp"
#include "core/tree.hpp"
#include "search/data/node_data.hpp"
#include "search/data/sketch.hpp"
#include "search/data/subtree.hpp"

namespace paritree {

// The problem's cells that the objective and all the constraints treat alike.
struct Cell {
  std::int64_t weight;
};

struct CellWeight {
  std::int32_t cell;  // an index into Dataset::cells()
  std::int64_t weight;
};

// The training samples as the search sees them. Samples that agree on every column are one row. A
// numeric column with gaps is two features, since gaps-right and gaps-left are two chains. Each
// chain of sets of categories is one more, by level; with two levels it is categorical.
class Dataset {
 public:
  // It can serve any constraints that differ from these only in their upper limits.
  Dataset(const Problem& problem, const TreeSpace& space, std::span<const Constraint> constraints,
          Worker& worker, const Sketch* sketch = nullptr);

  const Problem& problem() const { return problem_; }
  const TreeSpace& space() const { return space_; }
  const NodeData& root() const { return root_; }
  // Whether it has only a sketch's thresholds. Its root is then unsorted, and is no basis for
  // proof.
  bool is_sketch() const { return is_sketch_; }
  int n_rows() const { return root_.size(); }
  int n_classes() const { return problem_.n_classes(); }
  bool selects(int decision) const { return problem_.cells().is_positive[decision]; }

  const std::vector<Cell>& cells() const { return cells_; }
  int n_cells() const { return static_cast<int>(cells_.size()); }
  // A constraint on the problem's cells, as one on these.
  Constraint restate(const Constraint& constraint) const;
  int split_cell() const { return split_cell_; }  // as in Cells; its weight is max_splits()
  std::int64_t max_splits() const;
  void count_split(Cost& objective, std::span<std::int64_t> selected) const {
    objective += problem_.split_cost();
    if (split_cell_ >= 0) ++selected[split_cell_];
  }
  std::span<const CellWeight> weights_of(int row) const {
    return {weights_.data() + starts_[row], weights_.data() + starts_[row + 1]};
  }
  const std::vector<Cost>& samples() const { return samples_; }  // by row

  Cost samples_in(std::span<const std::int32_t> rows) const;

  // By bin of the node: whether it names a split that the space allows.
  std::vector<char> allowed_splits(const NodeData& node, const TreeSpace& space) const;

  // The objective's cost for one unit of a cell's weight.
  Cost error_cost(int cell, int decision) const {
    return costs_[std::size_t{1} * cell * n_classes() + decision];
  }
  Cost total_cost() const { return total_cost_; }    // no decisions cost more
  Cost sample_cost() const { return sample_cost_; }  // its mean over the samples, at least 1
  std::int64_t n_samples() const { return n_samples_; }

  int bin_of(Split split) const { return root_.columns()[split.feature].first_bin + split.code; }
  bool goes_left(Split split, int row) const {
    const int bin = root_.bins_in(split.feature)[row];
    return root_.columns()[split.feature].categorical ? bin == bin_of(split) : bin <= bin_of(split);
  }
  // Reorders the rows so that those going left come first, and returns both parts.
  std::array<std::span<std::int32_t>, 2> partition(Split split, std::span<std::int32_t> rows) const;

  // A numeric split's threshold, which is infinite if it only parts gaps from values.
  double threshold(Split split) const;
  Node to_node(Split split) const;
  int column_of(int feature) const { return features_[feature].column; }  // in the table
  bool has_gaps(int feature) const;
  bool has_sets(int column) const { return space_.sets_of(column) != nullptr; }
  // 1 if monotonicity orders the split's right side above its left, -1 if below, or else 0.
  int direction(Split split) const {
    const int direction = space_.monotone.direction(column_of(split.feature));
    return direction != 0 && std::isfinite(threshold(split)) ? direction : 0;
  }

  Tree to_tree(const Subtree& subtree) const;
  // `tree` is polished, so each of its splits divides the samples. One on a set that the space
  // lacks gives way to its left side.
  Subtree from_tree(const Tree& tree, int node = 0) const;

 private:
  struct Feature {
    int column;
    bool missing_left;
    std::vector<std::int32_t> ranks;  // by code; a gap is -1 if it goes left
    int chain = -1;                   // of the column's sets, if any; the ranks are then its levels
  };

  void merge_cells(std::span<const Constraint> constraints);
  void gather_weights(std::span<const std::int32_t> samples, std::span<const std::int32_t> rows);
  void add_features(std::span<const int> columns, std::span<const std::int32_t> first_samples,
                    const Sketch* sketch, Worker& worker);
  void add_sets(int column, std::span<const std::int32_t> ranks, Worker& worker);
  // The split that makes a categorical node's test, if any does, and whether its sides are swapped.
  std::optional<std::pair<Split, bool>> find_set(const Node& node) const;
  std::int32_t append_nodes(const Subtree& subtree, Tree& tree) const;

  const Problem& problem_;
  TreeSpace space_;
  std::vector<Cell> cells_;
  std::vector<Cost> costs_;      // by cell and then decision
  std::vector<int> cell_index_;  // by the problem's cell, or -1 if it plays no part
  int split_cell_ = -1;
  std::vector<std::int32_t> starts_;
  Buffer<CellWeight> weights_;
  std::vector<Cost> samples_;
  std::vector<Feature> features_;
  NodeData root_;
  bool is_sketch_ = false;
  Cost total_cost_ = 0;
  Cost sample_cost_ = 1;
  std::int64_t n_samples_ = 0;
  Reservation memory_;
};

}  // namespace paritree
