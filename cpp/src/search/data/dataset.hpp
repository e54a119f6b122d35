#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/problem.hpp"
#include "core/tree.hpp"
#include "search/data/node_data.hpp"
#include "search/data/subtree.hpp"

namespace paritree {

// A nonempty cell of the problem.
struct Cell {
  int id;
  int label;
  std::int64_t weight;
};

struct CellWeight {
  std::int32_t cell;  // an index into Dataset::cells()
  std::int64_t weight;
};

// The training samples as the search sees them. Samples that agree on every column are one row. A
// numeric column with gaps is two features, since gaps-right and gaps-left are two chains.
class Dataset {
 public:
  // With `keep_groups` false, a label's cells are one.
  Dataset(const Problem& problem, const TreeSpace& space, bool keep_groups, Worker& worker);

  const Problem& problem() const { return problem_; }
  const TreeSpace& space() const { return space_; }
  const NodeData& root() const { return root_; }
  int n_rows() const { return root_.size(); }
  int n_classes() const { return problem_.n_classes(); }
  bool selects(int decision) const { return problem_.cells().is_positive[decision]; }

  const std::vector<Cell>& cells() const { return cells_; }
  int n_cells() const { return static_cast<int>(cells_.size()); }
  // The index in cells() of a problem's cell that has weight.
  int cell_index(int id) const { return cell_index_[id]; }
  std::span<const CellWeight> weights_of(int row) const {
    return {weights_.data() + starts_[row], weights_.data() + starts_[row + 1]};
  }
  const std::vector<Cost>& samples() const { return samples_; }  // by row

  Cost samples_in(std::span<const std::int32_t> rows) const;

  // By bin of the node: whether it names a split that the space allows.
  std::vector<char> allowed_splits(const NodeData& node, const TreeSpace& space) const;

  // The objective's cost for one unit of a cell's weight.
  Cost error_cost(int cell, int decision) const {
    const int label = cells_[cell].label;
    return label == decision ? 0 : problem_.error_costs()[label];
  }
  Cost total_cost() const { return total_cost_; }    // of deciding every sample wrongly
  Cost sample_cost() const { return sample_cost_; }  // its mean over the samples, at least 1
  std::int64_t n_samples() const { return n_samples_; }

  int bin_of(Split split) const { return root_.columns()[split.feature].first_bin + split.code; }
  bool goes_left(Split split, int row) const {
    const int bin = root_.bins_in(split.feature)[row];
    return root_.columns()[split.feature].categorical ? bin == bin_of(split) : bin <= bin_of(split);
  }
  // Reorders the rows so that those going left come first, and returns both parts.
  std::array<std::span<std::int32_t>, 2> partition(Split split, std::span<std::int32_t> rows) const;

  Tree to_tree(const Subtree& subtree) const;
  // `tree` is polished, so each of its splits divides the samples.
  Subtree from_tree(const Tree& tree, int node = 0) const;

 private:
  struct Feature {
    int column;
    bool missing_left;
    std::vector<std::int32_t> ranks;  // by code; a gap is -1 if it goes left
  };

  void index_cells(bool keep_groups);
  void gather_weights(std::span<const std::int32_t> samples, std::span<const std::int32_t> rows);
  void add_features(std::span<const std::int32_t> first_samples, Worker& worker);
  std::int32_t append_nodes(const Subtree& subtree, Tree& tree) const;

  const Problem& problem_;
  TreeSpace space_;
  std::vector<Cell> cells_;
  std::vector<int> cell_index_;
  std::vector<std::int32_t> starts_;
  Buffer<CellWeight> weights_;
  std::vector<Cost> samples_;
  std::vector<Feature> features_;
  NodeData root_;
  Cost total_cost_ = 0;
  Cost sample_cost_ = 1;
  std::int64_t n_samples_ = 0;
  Reservation memory_;
};

}  // namespace paritree
