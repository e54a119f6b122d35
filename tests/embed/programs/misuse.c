/* Null pointers, wrong sizes and values out of range must each get a code and a message. */
#include "common.h"

#define REFUSED(call, word) \
  CHECK((call) == PARITREE_INVALID_ARGUMENT && strstr(paritree_last_error(), word))

static double numbers[4];
static int32_t codes[4], labels[4], groups[4], decisions[4];
static paritree_column columns[2];
static paritree_data data;
static paritree_fit_options options;

static void reset(void) {
  for (int row = 0; row < 4; ++row) {
    numbers[row] = row;
    codes[row] = groups[row] = row % 2;
    labels[row] = row / 2;
  }
  columns[0] = (paritree_column){numbers, NULL};
  columns[1] = (paritree_column){NULL, codes};
  data = (paritree_data){sizeof data, 4, 2, columns, labels, groups, NULL};
  OK(paritree_fit_options_init(&options, sizeof options));
}

static paritree_code fit(void) {
  paritree_tree* tree = (paritree_tree*)&data;
  const paritree_code code = paritree_fit(&data, &options, &tree, NULL);
  CHECK((tree != NULL) == (code == PARITREE_OK));
  paritree_tree_free(tree);
  return code;
}

#define FIT_REFUSES(change, word) \
  reset();                        \
  change;                         \
  REFUSED(fit(), word)

static void misuse_fit(void) {
  static const double negative[4] = {1, -1, 1, 1};
  static const int32_t no_such_class = 2;
  paritree_tree* tree = NULL;
  paritree_result unsized = {0};
  reset();
  OK(fit());
  REFUSED(paritree_fit(NULL, NULL, &tree, NULL), "data");
  REFUSED(paritree_fit(&data, NULL, NULL, NULL), "tree");
  REFUSED(paritree_fit(&data, NULL, &tree, &unsized), "struct_size of result");
  REFUSED(paritree_fit_options_init(NULL, sizeof options), "options");
  REFUSED(paritree_fit_options_init(&options, sizeof options - 8), "struct_size");
  FIT_REFUSES(options.struct_size = 0, "struct_size of options");
  FIT_REFUSES(options.struct_size += 8, "struct_size of options");
  FIT_REFUSES(data.struct_size = 8, "struct_size of data");
  FIT_REFUSES(data.n_rows = 0, "no rows");
  FIT_REFUSES(data.n_rows = (size_t)-1, "n_rows");
  FIT_REFUSES(data.n_columns = 0, "no columns");
  FIT_REFUSES(data.n_columns = (size_t)-1, "n_columns");
  FIT_REFUSES(data.columns = NULL, "columns");
  FIT_REFUSES(data.labels = NULL, "labels");
  FIT_REFUSES(data.weights = negative, "eight");
  FIT_REFUSES(columns[0].numbers = NULL, "numbers or codes");
  FIT_REFUSES(columns[0].codes = codes, "numbers or codes");
  FIT_REFUSES(numbers[1] = HUGE_VAL, "infinite");
  FIT_REFUSES(codes[1] = -1, "negative");
  FIT_REFUSES(labels[1] = 2, "label");
  FIT_REFUSES(labels[1] = -1, "label");
  FIT_REFUSES(groups[1] = 2, "group");
  FIT_REFUSES(groups[1] = -1, "group");
  FIT_REFUSES((data.groups = NULL, options.max_disparity = 0.1), "two groups");
  FIT_REFUSES(options.n_classes = -1, "n_classes");
  FIT_REFUSES(options.n_groups = 100000, "groups");
  FIT_REFUSES(options.max_depth = -1, "depth");
  FIT_REFUSES(options.max_depth = 1000, "depth");
  FIT_REFUSES(options.fairness = 4, "fairness");
  FIT_REFUSES(options.max_disparity = NAN, "max_disparity");
  FIT_REFUSES(options.min_ratio = 80, "min_ratio");
  FIT_REFUSES(options.max_selection_rate = -1, "selection_rate");
  FIT_REFUSES(options.n_pos_labels = 1, "pos_labels");
  FIT_REFUSES((options.pos_labels = &no_such_class, options.n_pos_labels = 1), "positive class");
  FIT_REFUSES(options.class_weights = negative, "weights");
  FIT_REFUSES(options.leaf_penalty = -1, "leaf_penalty");
  FIT_REFUSES(options.min_samples_leaf = 0, "min_samples_leaf");
  FIT_REFUSES(options.n_threads = 0, "n_threads");
  FIT_REFUSES(options.time_limit = NAN, "time_limit");
  FIT_REFUSES(options.work_limit = 0, "work_limit");
  FIT_REFUSES(options.memory_limit = -1, "memory_limit");

  reset();
  options.min_selection_rate = options.max_selection_rate = 0.3;
  CHECK(fit() == PARITREE_INFEASIBLE);
  reset();
  codes[1] = INT32_MAX;
  OK(fit());
}

static paritree_parity parity;
static paritree_total total;
static paritree_thresholds grids[2];
static paritree_column_budget budget;
static paritree_set set;
static paritree_category_sets sets[2];
static paritree_policy policy;
static int32_t directions[2];
static double costs[8];

static void reset_policy(void) {
  reset();
  OK(paritree_parity_init(&parity, sizeof parity));
  OK(paritree_total_init(&total, sizeof total));
  parity.groups = groups;
  parity.min_ratio = 0.8;
  total.values = numbers;
  total.at_most = 5;
  grids[0] = grids[1] = (paritree_thresholds){sizeof *grids, 0, 0.5, NULL, 0};
  budget = (paritree_column_budget){sizeof budget, 1, NULL};
  directions[0] = 1;
  directions[1] = 0;
  costs[7] = -1;
  set = (paritree_set){codes, 2};
  sets[0] = sets[1] = (paritree_category_sets){sizeof *sets, 1, &set, 1};
  policy = (paritree_policy){sizeof policy, costs, &parity,    1, &total, 1,    grids, 1,
                             &budget,       1,     directions, 2, 0,      sets, 1};
}

static paritree_code fit_policy(void) {
  paritree_tree* tree = (paritree_tree*)&data;
  const paritree_code code = paritree_fit_policy(&data, &options, &policy, &tree, NULL);
  CHECK((tree != NULL) == (code == PARITREE_OK));
  paritree_tree_free(tree);
  return code;
}

#define POLICY_REFUSES(change, word) \
  reset_policy();                    \
  change;                            \
  REFUSED(fit_policy(), word)

static void misuse_policy(void) {
  static const double not_finite[4] = {1, NAN, 1, 1};
  reset_policy();
  OK(fit_policy());
  total.at_most = 4;
  CHECK(fit_policy() == PARITREE_INFEASIBLE);
  REFUSED(paritree_parity_init(NULL, sizeof parity), "parity");
  REFUSED(paritree_total_init(&total, 8), "struct_size of total");
  POLICY_REFUSES(policy.struct_size = 0, "struct_size of policy");
  POLICY_REFUSES(policy.parities = NULL, "parities");
  POLICY_REFUSES(policy.n_totals = (size_t)-1, "totals");
  POLICY_REFUSES(policy.n_thresholds = 2, "thresholds[1]: An earlier entry");
  POLICY_REFUSES(policy.max_leaf_nodes = -1, "max_leaf_nodes");
  POLICY_REFUSES((policy.max_leaf_nodes = 0, policy.any_depth = 1), "leaf_penalty");
  POLICY_REFUSES(costs[7] = NAN, "cost");
  POLICY_REFUSES(options.class_weights = numbers, "not both");
  POLICY_REFUSES(parity.struct_size = 0, "parities[0]: The struct_size");
  POLICY_REFUSES(parity.groups = NULL, "parities[0]: groups");
  POLICY_REFUSES(parity.n_groups = 1, "group");
  POLICY_REFUSES(parity.fairness = 4, "fairness");
  POLICY_REFUSES(parity.min_ratio = PARITREE_NONE, "bounds nothing");
  POLICY_REFUSES(parity.max_disparity = NAN, "max_disparity");
  POLICY_REFUSES(parity.reference = 2, "reference");
  POLICY_REFUSES(total.values = NULL, "totals[0]: values");
  POLICY_REFUSES(total.values = not_finite, "finite");
  POLICY_REFUSES(total.at_most = PARITREE_NONE, "bounds nothing");
  POLICY_REFUSES(total.at_least = 6, "above at_most");
  POLICY_REFUSES(total.at_least = NAN, "finite bounds");
  POLICY_REFUSES(grids[0].column = 1, "numeric column");
  POLICY_REFUSES(grids[0].column = 2, "numeric column");
  POLICY_REFUSES(grids[0].step = -1, "step");
  POLICY_REFUSES(grids[0].n_values = 1, "not both");
  POLICY_REFUSES((grids[0].step = 0, grids[0].n_values = 1), "values");
  POLICY_REFUSES(sets[0].column = 0, "category_sets[0]: The column holds numbers");
  POLICY_REFUSES(sets[0].column = -1, "no such column");
  POLICY_REFUSES(sets[0].listed = NULL, "listed");
  POLICY_REFUSES(policy.n_category_sets = 2, "category_sets[1]: An earlier entry");
  POLICY_REFUSES(set.n_codes = 0, "empty");
  POLICY_REFUSES((set.codes = directions, set.n_codes = 1, codes[1] = codes[3] = 2),
                 "code 1, which");
  POLICY_REFUSES(codes[3] = INT32_MAX, "million");
  POLICY_REFUSES(budget.at_most = -1, "budget");
  POLICY_REFUSES(budget.costs = not_finite, "budget");
  POLICY_REFUSES(directions[0] = 2, "direction");
  POLICY_REFUSES(directions[1] = 1, "categories");
}

static void misuse_tree(void) {
  paritree_tree* tree = NULL;
  const paritree_node* found = NULL;
  size_t count = 0;
  paritree_node nodes[3] = {
      {1.5, 0, -1, 0, 1, 2, -1}, {0, -1, -1, 0, -1, -1, 0}, {0, -1, -1, 0, -1, -1, 1}};
  reset();
  OK(paritree_tree_create(nodes, 3, 2, &tree));
  OK(paritree_predict(tree, &data, decisions));
  CHECK(!memcmp(decisions, labels, sizeof labels));
  REFUSED(paritree_predict(NULL, &data, decisions), "tree");
  REFUSED(paritree_predict(tree, NULL, decisions), "data");
  REFUSED(paritree_predict(tree, &data, NULL), "decisions");
  REFUSED(paritree_predict_matrix(tree, NULL, 2, 2, decisions), "matrix");
  REFUSED(paritree_predict_matrix(tree, numbers, 4, 1, decisions), "1 columns");
  REFUSED(paritree_tree_nodes(NULL, &found, &count), "tree");
  REFUSED(paritree_tree_nodes(tree, &found, NULL), "n_nodes");
  columns[0] = columns[1];
  REFUSED(paritree_predict(tree, &data, decisions), "must hold numbers");
  data.n_columns = 1;
  REFUSED(paritree_predict(tree, &data, decisions), "1 columns");
  paritree_tree_free(tree);

  REFUSED(paritree_tree_create(NULL, 3, 2, &tree), "nodes");
  REFUSED(paritree_tree_create(nodes, 0, 2, &tree), "no nodes");
  REFUSED(paritree_tree_create(nodes, 2, 2, &tree), "form a tree");
  REFUSED(paritree_tree_create(nodes, 3, 0, &tree), "column");
  const paritree_set falling[3] = {{codes + 1, 2}};
  REFUSED(paritree_tree_create_with_sets(nodes, falling, 3, 2, &tree), "ascending");
  nodes[1].decision = -1;
  REFUSED(paritree_tree_create(nodes, 3, 2, &tree), "decision");
  nodes[0].left = 0;
  REFUSED(paritree_tree_create(nodes, 3, 2, &tree), "form a tree");
  CHECK(tree == NULL);
}

#define LEARN_REFUSES(change, word) \
  reset();                          \
  change;                           \
  REFUSED(paritree_stream_learn(stream, &data, decisions), word)

static void misuse_stream(void) {
  static unsigned char before[1 << 16], after[1 << 16];
  paritree_stream *stream = NULL, *other = NULL;
  paritree_stream_options settings;
  paritree_stream_summary unsized = {0};
  size_t size = 0, size_after = 0;
  OK(paritree_stream_options_init(&settings, sizeof settings));
  REFUSED(paritree_stream_create(&settings, NULL), "stream");
  settings.leaf = 259;
  REFUSED(paritree_stream_create(&settings, &stream), "leaf");
  settings.leaf = PARITREE_LEAF_MAJORITY;
  settings.max_disparity = 2;
  REFUSED(paritree_stream_create(&settings, &stream), "max_disparity");
  settings.struct_size = 1;
  REFUSED(paritree_stream_create(&settings, &stream), "struct_size");

  reset();
  OK(paritree_stream_create(NULL, &stream));
  OK(paritree_stream_learn(stream, &data, NULL));
  OK(paritree_stream_save(stream, before, sizeof before, &size));
  REFUSED(paritree_stream_learn(NULL, &data, NULL), "stream");
  REFUSED(paritree_stream_predict(stream, NULL, decisions, NULL), "data");
  REFUSED(paritree_stream_summarize(stream, &unsized), "struct_size");
  LEARN_REFUSES(labels[3] = 256, "labels");
  LEARN_REFUSES(groups[3] = 256, "groups");
  LEARN_REFUSES(codes[3] = -2, "row 3");
  LEARN_REFUSES(numbers[3] = HUGE_VAL, "row 3");
  LEARN_REFUSES(data.labels = NULL, "label");
  LEARN_REFUSES(data.weights = numbers, "weights");
  LEARN_REFUSES(data.n_columns = 1, "columns");
  OK(paritree_stream_save(stream, after, sizeof after, &size_after));
  CHECK(size == size_after && !memcmp(before, after, size));

  REFUSED(paritree_stream_save(stream, after, size - 1, &size_after), "too small");
  REFUSED(paritree_stream_save(stream, after, size, NULL), "size");
  REFUSED(paritree_stream_restore(NULL, size, &other), "buffer");
  CHECK(paritree_stream_restore(before, size - 1, &other) == PARITREE_INVALID_ARGUMENT);
  before[size / 2] ^= 1;
  CHECK(paritree_stream_restore(before, size, &other) == PARITREE_INVALID_ARGUMENT && !other);
  paritree_stream_free(stream);
  paritree_stream_free(NULL);
}

/* Each struct in a buffer of the size that it had in 0.2.0, where a sanitizer sees any more. */
static void use_earlier_structs(void) {
  const size_t sizes[] = {offsetof(paritree_fit_options, work_limit),
                          offsetof(paritree_result, work),
                          offsetof(paritree_policy, category_sets)};
  void* structs[3];
  for (int at = 0; at < 3; ++at)
    memcpy(structs[at] = calloc(1, sizes[at]), &sizes[at], sizeof *sizes);
  paritree_tree* tree = NULL;
  paritree_result result;
  reset();
  OK(paritree_fit_options_init(structs[0], sizes[0]));
  OK(paritree_fit_policy(&data, structs[0], structs[2], &tree, structs[1]));
  memcpy(&result, structs[1], sizes[1]);
  CHECK(result.struct_size == sizes[1] && result.accuracy == 1);
  paritree_tree_free(tree);
  for (int at = 0; at < 3; ++at) free(structs[at]);
}

int main(void) {
  CHECK(paritree_last_error()[0] == '\0');
  misuse_fit();
  misuse_policy();
  misuse_tree();
  use_earlier_structs();
  misuse_stream();
  printf("{\"version\": \"%s\"}\n", paritree_version());
  return 0;
}
