#pragma once

#include <cstddef>
#include <vector>

#include "core/tree.hpp"
#include "paritree/paritree.h"

struct paritree_tree {
  // Throws std::invalid_argument unless the nodes form a tree over that many columns.
  paritree_tree(paritree::Tree nodes, std::size_t columns);

  paritree::Tree tree;
  std::size_t n_columns;
  std::vector<paritree_node> public_nodes;
  std::vector<paritree_set> public_sets;  // views of `tree`
};

namespace paritree::c_api {

std::vector<ColumnView> column_views(const paritree_data* data);

}  // namespace paritree::c_api
