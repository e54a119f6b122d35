/* What the test programs share: a table read from standard input, and JSON output. */
#ifndef COMMON_H
#define COMMON_H

#include <paritree.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#define CHECK(condition)                                                                         \
  do {                                                                                           \
    if (!(condition)) {                                                                          \
      fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, paritree_last_error()); \
      exit(1);                                                                                   \
    }                                                                                            \
  } while (0)
#define OK(call) CHECK((call) == PARITREE_OK)

enum { N_NUMERIC = 3, N_CATEGORICAL = 2, N_COLUMNS = N_NUMERIC + N_CATEGORICAL };

typedef struct {
  paritree_data data;
  paritree_column columns[N_COLUMNS];
  double* weights;
} table;

/* Each buffer has exactly its size, so that a sanitizer sees a read past its end. */
static inline void* read_values(size_t size, size_t count) {
  void* values = malloc(size * count);
  CHECK(values && fread(values, size, count, stdin) == count);
  return values;
}

/* The number of rows, the columns, the labels, the groups and the weights, in binary. */
static inline void read_table(table* rows) {
  int64_t count = 0;
#ifdef _WIN32
  _setmode(_fileno(stdin), _O_BINARY);
#endif
  CHECK(fread(&count, sizeof count, 1, stdin) == 1);
  memset(rows, 0, sizeof *rows);
  rows->data.struct_size = sizeof rows->data;
  rows->data.n_rows = (size_t)count;
  rows->data.n_columns = N_COLUMNS;
  rows->data.columns = rows->columns;
  for (int column = 0; column < N_COLUMNS; ++column) {
    if (column < N_NUMERIC) {
      rows->columns[column].numbers = (double*)read_values(sizeof(double), (size_t)count);
    } else {
      rows->columns[column].codes = (int32_t*)read_values(sizeof(int32_t), (size_t)count);
    }
  }
  rows->data.labels = (int32_t*)read_values(sizeof(int32_t), (size_t)count);
  rows->data.groups = (int32_t*)read_values(sizeof(int32_t), (size_t)count);
  rows->weights = (double*)read_values(sizeof(double), (size_t)count);
}

static inline void free_table(table* rows) {
  for (int column = 0; column < N_COLUMNS; ++column) {
    free((void*)rows->columns[column].numbers);
    free((void*)rows->columns[column].codes);
  }
  free((void*)rows->data.labels);
  free((void*)rows->data.groups);
  free(rows->weights);
}

/* Numbers go out as strings, since JSON has no NaN or infinity. */
static inline void print_figure(const char* name, double value) {
  printf("\"%s\": \"%.17g\", ", name, value);
}

static inline void print_nodes(const paritree_tree* tree) {
  const paritree_node* nodes = NULL;
  const paritree_set* sets = NULL;
  size_t count = 0;
  OK(paritree_tree_nodes(tree, &nodes, &count));
  OK(paritree_tree_sets(tree, &sets));
  printf("\"nodes\": [");
  for (size_t index = 0; index < count; ++index) {
    const paritree_node* node = &nodes[index];
    printf("%s[%d, \"%.17g\", %d, %d, %d, %d, [", index ? ", " : "", node->column, node->threshold,
           node->missing_left, node->left, node->right, node->decision);
    if (node->category >= 0) printf("%d", node->category);
    for (size_t at = 0; at < sets[index].n_codes; ++at)
      printf("%s%d", at ? ", " : "", sets[index].codes[at]);
    printf("]]");
  }
  printf("], ");
}

/* It comes last in an object. */
static inline void print_decisions(const int32_t* decisions, size_t count) {
  printf("\"decisions\": [");
  for (size_t row = 0; row < count; ++row) printf("%s%d", row ? ", " : "", decisions[row]);
  printf("]}\n");
}

#endif
