/* Learns the table on standard input as a stream, with a save and a restore halfway. */
#include "common.h"

static void learn_rows(paritree_stream* stream, const table* rows, size_t begin, size_t end,
                       int32_t* decisions) {
  paritree_column columns[N_COLUMNS];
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
  OK(paritree_stream_learn(stream, &part, decisions + begin));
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
