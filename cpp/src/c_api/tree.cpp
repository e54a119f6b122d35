#include "c_api/tree.hpp"

#include <cmath>
#include <utility>

#include "c_api/boundary.hpp"

using namespace paritree;
using namespace paritree::c_api;

paritree_tree::paritree_tree(Tree nodes, std::size_t columns)
    : tree(std::move(nodes)), n_columns(columns) {
  check_tree(tree, n_columns);
  for (const Node& node : tree) {
    require(!node.is_leaf() || node.decision >= 0, "A leaf's decision must be 0 or more.");
    require(node.is_leaf() || node.category >= 0 || !std::isnan(node.threshold),
            "A split needs a category, a threshold, or a set from paritree_tree_create_with_sets.");
    // No category stands in for a set, so that nodes stored without their sets are refused.
    const bool is_set = !node.categories.empty();
    public_nodes.push_back({is_set ? NAN : node.threshold, node.feature,
                            is_set ? -1 : node.category, node.missing_left, node.left, node.right,
                            node.decision});
    public_sets.push_back({node.categories.data(), node.categories.size()});
  }
}

std::vector<ColumnView> paritree::c_api::column_views(const paritree_data* data) {
  std::vector<ColumnView> views;
  for (const paritree_column& column : columns_of(data)) {
    require(!column.numbers != !column.codes, "Each column needs either numbers or codes.");
    views.push_back({column.numbers, column.codes});
  }
  return views;
}

namespace {

void check_width(const paritree_tree* tree, std::size_t n_columns) {
  if (required(tree, "tree").n_columns == n_columns) return;
  throw std::invalid_argument("The data has " + std::to_string(n_columns) +
                              " columns, but the tree is for " + std::to_string(tree->n_columns) +
                              ". Pass the columns that were fitted.");
}

void check_kinds(const Tree& tree, const std::vector<ColumnView>& columns) {
  for (const Node& node : tree) {
    // A node that no other leads to may name any column.
    if (node.is_leaf() || node.feature >= std::ssize(columns)) continue;
    const bool categorical = node.category >= 0;
    if (categorical == (columns[node.feature].categories != nullptr)) continue;
    throw std::invalid_argument("Column " + std::to_string(node.feature) + " must hold " +
                                (categorical ? "codes" : "numbers") + ", as it did in the fit.");
  }
}

template <class Source>
void decide_rows(const Tree& tree, const Source& source, std::size_t n_rows, std::int32_t* out) {
  if (n_rows == 0) return;
  const std::span<std::int32_t> answers(&required(out, "decisions"), n_rows);
  paritree::apply(tree, source, answers);
  for (std::int32_t& answer : answers) answer = tree[answer].decision;
}

}  // namespace

paritree_code paritree_tree_nodes(const paritree_tree* tree, const paritree_node** nodes,
                                  size_t* n_nodes) {
  return guarded([&] {
    required(nodes, "nodes") = required(tree, "tree").public_nodes.data();
    required(n_nodes, "n_nodes") = tree->public_nodes.size();
  });
}

paritree_code paritree_tree_sets(const paritree_tree* tree, const paritree_set** sets) {
  return guarded([&] { required(sets, "sets") = required(tree, "tree").public_sets.data(); });
}

paritree_code paritree_tree_create(const paritree_node* nodes, size_t n_nodes, size_t n_columns,
                                   paritree_tree** tree) {
  return paritree_tree_create_with_sets(nodes, nullptr, n_nodes, n_columns, tree);
}

paritree_code paritree_tree_create_with_sets(const paritree_node* nodes, const paritree_set* sets,
                                             size_t n_nodes, size_t n_columns,
                                             paritree_tree** tree) {
  return guarded([&] {
    required(tree, "tree") = nullptr;
    check_count(n_columns, "n_columns");
    Tree copy;
    for (const paritree_node& node : entries(nodes, n_nodes, "nodes")) {
      copy.push_back({node.column, node.threshold, node.category, node.missing_left != 0, node.left,
                      node.right, node.decision});
      const paritree_set set = sets ? *sets++ : paritree_set{};
      const auto codes = entries(set.codes, set.n_codes, "codes");
      if (codes.empty()) continue;
      require(codes[0] >= 0, "A set must hold category codes from 0 up.");
      copy.back().category = codes[0];
      if (codes.size() > 1) copy.back().categories.assign(codes.begin(), codes.end());
    }
    *tree = new paritree_tree(std::move(copy), n_columns);
  });
}

paritree_code paritree_predict(const paritree_tree* tree, const paritree_data* data,
                               int32_t* decisions) {
  return guarded([&] {
    const std::vector<ColumnView> columns = column_views(data);
    check_width(tree, columns.size());
    check_kinds(tree->tree, columns);
    decide_rows(tree->tree, columns, data->n_rows, decisions);
  });
}

paritree_code paritree_predict_matrix(const paritree_tree* tree, const double* matrix,
                                      size_t n_rows, size_t n_columns, int32_t* decisions) {
  return guarded([&] {
    check_width(tree, n_columns);
    check_count(n_rows, "n_rows");
    require(matrix || n_rows == 0, "matrix must not be NULL.");
    const MatrixView<double> view{matrix, n_columns, static_cast<std::ptrdiff_t>(n_columns), 1};
    decide_rows(tree->tree, view, n_rows, decisions);
  });
}

void paritree_tree_free(paritree_tree* tree) { delete tree; }
