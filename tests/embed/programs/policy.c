/* Fits the table on standard input under the parts of one policy that the arguments name. */
#include "common.h"

enum { INCOME, AGE, DEBT, JOB, REGION };

static int is_named(char** words, const char* name) {
  while (*words && strcmp(*words, name)) ++words;
  return *words != NULL;
}

int main(int argc, char** argv) {
  CHECK(argc > 1);
  table rows;
  read_table(&rows);
  const size_t n_rows = rows.data.n_rows;
  double* costs = calloc(2 * n_rows, sizeof *costs);
  int32_t* regions = malloc(n_rows * sizeof *regions);
  int32_t* decisions = malloc(n_rows * sizeof *decisions);
  for (size_t row = 0; row < n_rows; ++row) {
    costs[2 * row + 1] = rows.columns[AGE].numbers[row] * (rows.data.labels[row] ? -0.5 : 0.75);
    regions[row] = rows.columns[REGION].codes[row] - 1;
    if (is_named(argv, "weights")) rows.weights[row] *= rows.data.groups[row] ? 1e-9 : 1;
  }
  if (is_named(argv, "weights")) rows.data.weights = rows.weights;

  paritree_parity parities[2];
  paritree_total totals[2];
  for (int at = 0; at < 2; ++at) {
    OK(paritree_parity_init(&parities[at], sizeof *parities));
    OK(paritree_total_init(&totals[at], sizeof *totals));
  }
  parities[0].groups = rows.data.groups;
  parities[0].fairness = PARITREE_EQUAL_OPPORTUNITY;
  parities[0].max_disparity = 0.1;
  parities[1].groups = regions;
  parities[1].min_ratio = 1;
  parities[1].reference = 1;
  totals[0].values = rows.columns[AGE].numbers;
  totals[0].at_most = 1500;
  totals[1].values = rows.columns[INCOME].numbers;
  totals[1].at_least = 1.25;
  totals[1].mean = 1;
  const double listed[] = {0.25, 0.5}, prices[N_COLUMNS] = {[INCOME] = 2, [JOB] = 1.5};
  const paritree_thresholds thresholds[] = {{sizeof *thresholds, INCOME, 0.75, NULL, 0},
                                            {sizeof *thresholds, DEBT, 0, listed, 2}};
  const paritree_column_budget budgets[] = {{sizeof *budgets, 2, NULL},
                                            {sizeof *budgets, 3, prices}};
  const int32_t directions[N_COLUMNS] = {[INCOME] = -1, [AGE] = 1};
  const int32_t codes[] = {3, 1, 0, 2};
  const paritree_set some[] = {{codes, 2}, {codes + 2, 1}};
  const size_t n_listed = 2 * is_named(argv, "listed");
  const paritree_category_sets sets[] = {{sizeof *sets, JOB, some, n_listed},
                                         {sizeof *sets, REGION, NULL, 0}};

  const paritree_policy policy = {
      .struct_size = sizeof policy,
      .costs = is_named(argv, "costs") ? costs : NULL,
      .parities = parities,
      .n_parities = 2 * is_named(argv, "parities"),
      .totals = totals,
      .n_totals = 2 * is_named(argv, "totals"),
      .thresholds = thresholds,
      .n_thresholds = 2 * is_named(argv, "thresholds"),
      .column_budgets = budgets,
      .n_column_budgets = 2 * is_named(argv, "budgets"),
      .monotonic_cst = is_named(argv, "monotone") ? directions : NULL,
      .max_leaf_nodes = is_named(argv, "any_depth") ? 4 : 3 * is_named(argv, "leaves"),
      .any_depth = is_named(argv, "any_depth"),
      .category_sets = sets,
      .n_category_sets = 2 * is_named(argv, "sets") + is_named(argv, "listed")};
  paritree_fit_options options;
  OK(paritree_fit_options_init(&options, sizeof options));
  options.max_depth = policy.any_depth ? 1 : 2;
  options.n_classes += is_named(argv, "three_classes");

  paritree_tree *fitted = NULL, *tree = NULL;
  paritree_result result = {.struct_size = sizeof result};
  OK(paritree_fit_policy(&rows.data, &options, &policy, &fitted, &result));
  CHECK(result.status == PARITREE_STATUS_OPTIMAL);

  /* A host keeps a tree by storing its nodes and their sets. */
  const paritree_node* nodes = NULL;
  const paritree_set* tested = NULL;
  size_t n_nodes = 0;
  OK(paritree_tree_nodes(fitted, &nodes, &n_nodes));
  OK(paritree_tree_sets(fitted, &tested));
  for (size_t at = 0; at < n_nodes; ++at)
    CHECK(!tested[at].n_codes || paritree_tree_create(nodes, n_nodes, N_COLUMNS, &tree));
  OK(paritree_tree_create_with_sets(nodes, tested, n_nodes, N_COLUMNS, &tree));
  paritree_tree_free(fitted);
  OK(paritree_predict(tree, &rows.data, decisions));

  printf("{");
  print_figure("objective", result.objective);
  print_figure("lower_bound", result.lower_bound);
  print_figure("errors", result.errors);
  print_figure("selection_rate", result.selection_rate);
  print_nodes(tree);
  print_decisions(decisions, n_rows);
  paritree_tree_free(tree);
  free(decisions);
  free(regions);
  free(costs);
  free_table(&rows);
  return 0;
}
