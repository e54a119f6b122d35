/* Learns the table on standard input as a stream, with a save and a restore halfway. */
#include <stddef.h>

#include "common.h"

static paritree_data part_of(const table* rows, size_t begin, size_t end,
                             paritree_column* columns) {
  for (int index = 0; index < N_COLUMNS; ++index) {
    const paritree_column whole = rows->columns[index];
    columns[index].numbers = whole.numbers ? whole.numbers + begin : NULL;
    columns[index].codes = whole.codes ? whole.codes + begin : NULL;
  }
  paritree_data part = rows->data;
  part.n_rows = end - begin;
  part.columns = columns;
  part.labels += begin;
  part.groups += begin;
  return part;
}

static void learn_rows(paritree_stream* stream, const table* rows, size_t begin, size_t end,
                       int32_t* decisions) {
  paritree_column columns[N_COLUMNS];
  const paritree_data part = part_of(rows, begin, end, columns);
  OK(paritree_stream_learn(stream, &part, decisions + begin));
}

/* Lending among three groups: a label comes 50 rows late, and only if the row was selected. */
static void lend(table rows, paritree_stream_options options) {
  enum { DELAY = 50 };
  const size_t count = rows.data.n_rows;
  int32_t* decisions = malloc(count * sizeof *decisions);
  int32_t* groups = malloc(count * sizeof *groups);
  for (size_t row = 0; row < count; ++row) groups[row] = row % 3 ? rows.data.groups[row] : 7;
  rows.data.groups = groups;
  options.min_selection_rate = 0.2;
  options.max_selection_rate = 0.3;
  paritree_stream* stream = NULL;
  OK(paritree_stream_create(&options, &stream));
  int64_t labels = 0, all = 0, decided = 0, selected = 0;
  for (size_t row = 0; row < count; ++row) {
    paritree_column columns[N_COLUMNS];
    paritree_data one = part_of(&rows, row, row + 1, columns);
    one.labels = NULL;
    OK(paritree_stream_decide(stream, &one, decisions + row));
    all += decisions[row];
    if (row < DELAY || !decisions[row - DELAY]) continue;
    one = part_of(&rows, row - DELAY, row - DELAY + 1, columns);
    OK(paritree_stream_observe(stream, &one));
    ++labels;
  }
  paritree_stream_summary summary = {.struct_size = sizeof summary};
  OK(paritree_stream_summarize(stream, &summary));
  CHECK(summary.rows == labels && summary.disparity <= options.max_disparity);
  CHECK(5 * all >= (int64_t)count && 10 * all <= 3 * (int64_t)count);
  OK(paritree_stream_count_group(stream, 7, &decided, &selected));
  CHECK(decided == ((int64_t)count + 2) / 3 && 0 < selected && selected < all);
  paritree_stream_free(stream);
  free(groups);
  free(decisions);
}

static paritree_stream* saved_and_restored(paritree_stream* stream) {
  size_t size = 0;
  OK(paritree_stream_save(stream, NULL, 0, &size));
  void* snapshot = malloc(size);
  OK(paritree_stream_save(stream, snapshot, size, &size));
  paritree_stream_free(stream);
  OK(paritree_stream_restore(snapshot, size, &stream));
  free(snapshot);
  return stream;
}

int main(void) {
  table rows;
  read_table(&rows);
  const size_t count = rows.data.n_rows;
  int32_t* decisions = malloc(count * sizeof *decisions);
  double* probabilities = malloc(count * sizeof *probabilities);

  paritree_stream_options options;
  OK(paritree_stream_options_init(&options, sizeof options));
  options.criterion = PARITREE_CRITERION_INFO_GAIN;
  options.leaf = PARITREE_LEAF_LOGISTIC;
  options.control = PARITREE_CONTROL_GROUP;
  options.max_disparity = 0.05;
  lend(rows, options);

  /* The struct of an older program ends sooner, and what follows it is not read. */
  options.struct_size = offsetof(paritree_stream_options, min_selection_rate);
  options.min_selection_rate = 99;
  paritree_stream* stream = NULL;
  OK(paritree_stream_create(&options, &stream));
  learn_rows(stream, &rows, 0, count / 2, decisions);
  stream = saved_and_restored(stream);
  learn_rows(stream, &rows, count / 2, count, decisions);

  paritree_stream_summary summary = {.struct_size = sizeof summary};
  OK(paritree_stream_summarize(stream, &summary));
  int64_t outcomes[2][2][2] = {{{0}}};
  for (size_t row = 0; row < count; ++row) {
    ++outcomes[rows.data.groups[row]][rows.data.labels[row]][decisions[row]];
  }
  CHECK(!memcmp(outcomes, summary.outcomes, sizeof outcomes));
  CHECK(summary.rows == (int64_t)count && summary.leaves <= summary.nodes && summary.bytes > 0);

  OK(paritree_stream_predict(stream, &rows.data, decisions, probabilities));
  printf("{");
  print_figure("nodes", (double)summary.nodes);
  print_figure("disparity", summary.disparity);
  print_figure("last_probability", probabilities[count - 1]);
  print_decisions(decisions, count);
  paritree_stream_free(stream);
  free(probabilities);
  free(decisions);
  free_table(&rows);
  return 0;
}
