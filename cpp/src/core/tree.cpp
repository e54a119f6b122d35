#include "core/tree.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>

namespace paritree {
namespace {

// Any test but a set as "x lies in [low, high]", so that routing needs no branch. A leaf leads to
// itself.
struct Step {
  double low;
  double high;
  std::int32_t feature;
  std::int32_t missing_left;
  std::int32_t next[2];  // right, left
};

std::vector<Step> make_steps(const Tree& tree) {
  std::vector<Step> steps;
  for (const Node& node : tree) {
    const auto self = static_cast<std::int32_t>(steps.size());
    const double category = node.category;
    if (node.is_leaf()) {
      steps.push_back({0, 0, std::max(tree[0].feature, 0), 0, {self, self}});
    } else if (node.category >= 0) {
      steps.push_back({category, category, node.feature, 0, {node.right, node.left}});
    } else {
      steps.push_back({-std::numeric_limits<double>::infinity(),
                       node.threshold,
                       node.feature,
                       node.missing_left,
                       {node.right, node.left}});
    }
  }
  return steps;
}

// A block of rows descends level by level, which keeps many independent loads in flight.
template <class Read>
void route(const Tree& tree, std::size_t n_columns, std::span<std::int32_t> leaves, Read read) {
  constexpr std::size_t kBlock = 64;
  const int depth = check_tree(tree, n_columns);
  std::fill(leaves.begin(), leaves.end(), 0);
  if (std::ranges::any_of(tree, [](const Node& node) { return !node.categories.empty(); })) {
    for (std::size_t row = 0; row < leaves.size(); ++row) {
      for (const Node* node = &tree[0]; !node->is_leaf(); node = &tree[leaves[row]])
        leaves[row] = node->sends_left(read(row, node->feature)) ? node->left : node->right;
    }
    return;
  }
  const std::vector<Step> steps = make_steps(tree);
  for (std::size_t begin = 0; begin < leaves.size(); begin += kBlock) {
    const std::size_t end = std::min(begin + kBlock, leaves.size());
    for (int level = 0; level < depth; ++level) {
      for (std::size_t row = begin; row < end; ++row) {
        const Step& step = steps[leaves[row]];
        const double x = read(row, step.feature);
        leaves[row] =
            step.next[((x >= step.low) & (x <= step.high)) | ((x != x) & step.missing_left)];
      }
    }
  }
}

template <class Value>
void route_matrix(const Tree& tree, MatrixView<Value> matrix, std::span<std::int32_t> leaves) {
  route(tree, matrix.n_columns, leaves, [matrix](std::size_t row, std::ptrdiff_t column) {
    return matrix
        .data[static_cast<std::ptrdiff_t>(row) * matrix.row_stride + column * matrix.column_stride];
  });
}

}  // namespace

int check_tree(const Tree& tree, std::size_t n_columns) {
  if (tree.empty()) throw std::invalid_argument("The tree has no nodes.");
  std::vector<int> depths(tree.size(), -1);
  depths[0] = 0;
  for (std::int32_t index = 0; index < std::ssize(tree); ++index) {
    const Node& node = tree[index];
    if (node.is_leaf() || depths[index] < 0) continue;
    if (static_cast<std::size_t>(node.feature) >= n_columns) {
      throw std::invalid_argument("The tree splits on a column that the table does not have.");
    }
    if (!node.categories.empty() &&
        (node.category < 0 || node.category != node.categories[0] ||
         std::ranges::adjacent_find(node.categories, std::greater_equal()) !=
             node.categories.end())) {
      throw std::invalid_argument("A set must hold category codes from 0 up, ascending.");
    }
    for (const std::int32_t child : {node.left, node.right}) {
      if (child <= index || child >= std::ssize(tree) || depths[child] >= 0) {
        throw std::invalid_argument("The nodes do not form a tree with parents before children.");
      }
      depths[child] = depths[index] + 1;
    }
  }
  return *std::max_element(depths.begin(), depths.end());
}

std::vector<int> columns_of(const Tree& tree) {
  std::vector<int> columns;
  std::vector<std::int32_t> queue{0};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Node& node = tree[queue[next]];
    if (node.is_leaf()) continue;
    if (std::count(columns.begin(), columns.end(), node.feature) == 0)
      columns.push_back(node.feature);
    queue.insert(queue.end(), {node.left, node.right});
  }
  return columns;
}

void apply(const Tree& tree, std::span<const ColumnView> columns, std::span<std::int32_t> leaves) {
  route(tree, columns.size(), leaves, [columns](std::size_t row, std::size_t index) -> double {
    const ColumnView& column = columns[index];
    return column.numbers ? column.numbers[row] : column.categories[row];
  });
}

void apply(const Tree& tree, MatrixView<float> matrix, std::span<std::int32_t> leaves) {
  route_matrix(tree, matrix, leaves);
}

void apply(const Tree& tree, MatrixView<double> matrix, std::span<std::int32_t> leaves) {
  route_matrix(tree, matrix, leaves);
}

}  // namespace paritree
