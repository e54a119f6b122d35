/* Fits the table on standard input with the options given as NAME VALUE pairs. */
#include "common.h"

int main(int argc, char** argv) {
  table rows;
  read_table(&rows);
  const int32_t first_class = 0;
  double class_weights[3] = {1, 1, 1};

  paritree_fit_options options;
  OK(paritree_fit_options_init(&options, sizeof options));
  for (int at = 1; at + 1 < argc; at += 2) {
    const char* name = argv[at];
    const double value = strtod(argv[at + 1], NULL);
#define READ(field, type) \
  if (!strcmp(name, #field)) options.field = (type)value
    READ(n_classes, int32_t);
    READ(n_groups, int32_t);
    READ(max_depth, int32_t);
    READ(fairness, int32_t);
    READ(min_samples_leaf, int32_t);
    READ(max_disparity, double);
    READ(min_ratio, double);
    READ(min_selection_rate, double);
    READ(max_selection_rate, double);
    READ(leaf_penalty, double);
    READ(split_on_sensitive, int32_t);
    if (!strcmp(name, "weighted")) rows.data.weights = rows.weights;
    if (!strcmp(name, "first_class_is_positive")) {
      options.pos_labels = &first_class;
      options.n_pos_labels = 1;
    }
    if (!strcmp(name, "first_class_weight")) {
      class_weights[0] = value;
      options.class_weights = class_weights;
    }
  }

  paritree_tree* fitted = NULL;
  paritree_result result = {.struct_size = sizeof result};
  OK(paritree_fit(&rows.data, &options, &fitted, &result));
  CHECK(result.status == PARITREE_STATUS_OPTIMAL && result.seconds > 0);
  CHECK(result.work > 0 && *result.kernels);

  /* A host keeps a tree by storing its nodes. */
  const paritree_node* nodes = NULL;
  size_t n_nodes = 0;
  paritree_tree* tree = NULL;
  OK(paritree_tree_nodes(fitted, &nodes, &n_nodes));
  OK(paritree_tree_create(nodes, n_nodes, N_COLUMNS, &tree));
  paritree_tree_free(fitted);
  int32_t* decisions = malloc(rows.data.n_rows * sizeof *decisions);
  OK(paritree_predict(tree, &rows.data, decisions));

  printf("{");
  print_figure("objective", result.objective);
  print_figure("lower_bound", result.lower_bound);
  print_figure("errors", result.errors);
  print_figure("accuracy", result.accuracy);
  print_figure("disparity", result.disparity);
  print_figure("ratio", result.ratio);
  print_figure("selection_rate", result.selection_rate);
  print_nodes(tree);
  print_decisions(decisions, rows.data.n_rows);
  free(decisions);
  paritree_tree_free(tree);
  free_table(&rows);
  return 0;
}
