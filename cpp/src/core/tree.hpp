#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/table.hpp"

namespace paritree {

// A row goes left when the node's test holds: x is among its members() if it has a category, else
// `x <= threshold`. A threshold of +inf splits the present values from the missing ones.
struct Node {
  std::int32_t feature = -1;  // -1 at a leaf
  double threshold = 0;
  std::int32_t category = -1;
  bool missing_left = false;
  std::int32_t left = -1;
  std::int32_t right = -1;
  std::int32_t decision = -1;              // -1 at a split
  std::vector<std::int32_t> categories{};  // a set of two or more, ascending from `category`

  std::span<const std::int32_t> members() const {
    return categories.empty() ? std::span(&category, 1) : std::span(categories);
  }
  void set_members(std::vector<std::int32_t> set) {
    category = set.at(0);
    categories = std::move(set);
    if (categories.size() == 1) categories.clear();
  }
  bool is_leaf() const { return feature < 0; }
  bool sends_left(double value) const {
    if (category >= 0)
      return value == value && std::binary_search(members().begin(), members().end(), value);
    return value <= threshold || (missing_left && value != value);
  }
  friend bool operator==(const Node&, const Node&) = default;
};

// The root comes first, and a node's children come after it.
using Tree = std::vector<Node>;

// The tree's depth. Throws std::invalid_argument unless it is a tree over `n_columns` columns.
int check_tree(const Tree& tree, std::size_t n_columns);

// The columns that a tree splits on, once each, level by level from the root.
std::vector<int> columns_of(const Tree& tree);

// Writes each row's leaf. The tree is checked first.
void apply(const Tree& tree, std::span<const ColumnView> columns, std::span<std::int32_t> leaves);

// A borrowed matrix, with strides in elements.
template <class Value>
struct MatrixView {
  const Value* data;
  std::size_t n_columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;
};

void apply(const Tree& tree, MatrixView<float> matrix, std::span<std::int32_t> leaves);
void apply(const Tree& tree, MatrixView<double> matrix, std::span<std::int32_t> leaves);

}  // namespace paritree
