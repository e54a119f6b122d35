/* The C interface of paritree: optimal fair decision trees, and a fair tree for streams. C99.
 *
 * A function that can fail returns a paritree_code. On failure it changes no handle, and
 * paritree_last_error() gives the cause. Buffers are borrowed only for the length of a call.
 *
 * Set `struct_size` to sizeof the struct. Later versions add fields only at the end, and use it
 * to tell which fields an older program knows.
 *
 * A callback must return: it must not throw an exception, or leave by longjmp.
 *
 * Any number of threads may share a handle, as long as none of them frees it or calls
 * paritree_stream_learn, _decide or _observe on it.
 */
#ifndef PARITREE_PARITREE_H
#define PARITREE_PARITREE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(PARITREE_BUILDING)
#define PARITREE_API __declspec(dllexport)
#elif defined(_WIN32)
#define PARITREE_API __declspec(dllimport)
#elif defined(__GNUC__)
#define PARITREE_API __attribute__((visibility("default")))
#else
#define PARITREE_API
#endif

/* No bound, or no limit. NaN is refused, so that a slip in arithmetic cannot lift a bound. */
#define PARITREE_NONE HUGE_VAL

#ifdef __cplusplus
extern "C" {
#endif

typedef enum paritree_code {
  PARITREE_OK = 0,
  PARITREE_INVALID_ARGUMENT = 1,
  PARITREE_INFEASIBLE = 2,    /* it is proved that no tree meets the constraints */
  PARITREE_NO_TREE_FOUND = 3, /* the search stopped before it had a feasible tree */
  PARITREE_OUT_OF_MEMORY = 4,
  PARITREE_INTERNAL_ERROR = 5
} paritree_code;

/* The library's version, such as "0.1.0". */
PARITREE_API const char* paritree_version(void);

/* The cause of this thread's latest failure, or "". It is valid until the thread's next one. */
PARITREE_API const char* paritree_last_error(void);

/* ---- Data ---- */

/* One value for each row. Set one pointer, and leave the other NULL. */
typedef struct paritree_column {
  const double* numbers; /* NaN is missing */
  /* Categories, from 0 up. For paritree_fit, give the missing category a code like any other; for
   * paritree_predict, -1 is an unseen one. In a stream, -1 is missing. */
  const int32_t* codes;
} paritree_column;

typedef struct paritree_data {
  size_t struct_size;
  size_t n_rows;
  size_t n_columns;
  const paritree_column* columns;
  const int32_t* labels; /* from 0 up; prediction does not read them */
  const int32_t* groups; /* from 0 up, or NULL */
  const double* weights; /* or NULL; a stream takes none */
} paritree_data;

/* ---- Optimal trees ---- */

typedef struct paritree_tree paritree_tree;

enum {
  PARITREE_DEMOGRAPHIC_PARITY = 0,
  PARITREE_EQUAL_OPPORTUNITY = 1,
  PARITREE_PREDICTIVE_EQUALITY = 2,
  PARITREE_EQUALIZED_ODDS = 3
};

typedef struct paritree_progress {
  size_t struct_size;
  double objective; /* of the best tree so far, or NaN while there is none */
  double lower_bound;
  double seconds;
} paritree_progress;

/* The fields mean what the parameters of Python's FairTreeClassifier mean. */
typedef struct paritree_fit_options {
  size_t struct_size;
  int32_t n_classes;           /* 2 */
  int32_t n_groups;            /* 2; read only if the data has groups */
  int32_t max_depth;           /* 3 */
  int32_t fairness;            /* PARITREE_DEMOGRAPHIC_PARITY */
  double max_disparity;        /* PARITREE_NONE */
  double min_ratio;            /* PARITREE_NONE */
  double min_selection_rate;   /* 0 */
  double max_selection_rate;   /* 1 */
  const int32_t* pos_labels;   /* the favourable classes, or NULL for the last */
  size_t n_pos_labels;         /* 0 */
  const double* class_weights; /* one for each class, or NULL */
  double leaf_penalty;         /* 0 */
  int32_t min_samples_leaf;    /* 1 */
  int32_t n_threads;           /* -1: one for each core */
  double time_limit;           /* 60 seconds, or PARITREE_NONE */
  double memory_limit;         /* megabytes; PARITREE_NONE: half of the machine's memory */
  /* Each may be NULL. They are called on the calling thread, about ten times a second. When
   * `cancelled` returns nonzero the search stops, and keeps the best tree so far. */
  void (*progress)(const paritree_progress* progress, void* user_data);
  int (*cancelled)(void* user_data);
  void* user_data;
  double work_limit; /* PARITREE_NONE; in the units of the result's work */
  /* 0: a column that equals the data's groups or a parity's, row for row, is never split on. */
  int32_t split_on_sensitive;
} paritree_fit_options;

enum {
  PARITREE_STATUS_OPTIMAL = 0,
  PARITREE_STATUS_TIME_LIMIT = 1,
  PARITREE_STATUS_MEMORY_LIMIT = 2,
  PARITREE_STATUS_INTERRUPTED = 3,
  PARITREE_STATUS_WORK_LIMIT = 4
};

/* The tree's figures, recounted on the training rows. One that is undefined is NaN. */
typedef struct paritree_result {
  size_t struct_size;
  int32_t status;
  double objective;
  double lower_bound; /* proved; it equals the objective when the status is optimal */
  double errors;      /* the weight that is decided wrongly */
  double accuracy;
  double disparity;
  double ratio;
  double selection_rate;
  double seconds;
  int64_t work;
  const char* kernels; /* such as "avx2"; it lasts as long as the library */
} paritree_result;

/* A row goes left if `x == category` where that is 0 or more, and otherwise if `x <= threshold`.
 * An infinite threshold splits the present values from the missing ones. With neither, that is with
 * -1 and NaN, a row goes left if x is in the node's set: see paritree_tree_sets. */
typedef struct paritree_node {
  double threshold;
  int32_t column; /* -1 at a leaf */
  int32_t category;
  int32_t missing_left; /* nonzero if NaN goes left */
  int32_t left;
  int32_t right;
  int32_t decision; /* the class at a leaf */
} paritree_node;

typedef struct paritree_set {
  const int32_t* codes; /* of categories */
  size_t n_codes;
} paritree_set;

/* Writes the defaults. Pass sizeof *options. */
PARITREE_API paritree_code paritree_fit_options_init(paritree_fit_options* options, size_t size);

/* Finds the best tree. A stop that leaves a feasible tree is PARITREE_OK, and the result's status
 * says so. `options` and `result` may be NULL. On failure *tree is NULL. */
PARITREE_API paritree_code paritree_fit(const paritree_data* data,
                                        const paritree_fit_options* options, paritree_tree** tree,
                                        paritree_result* result);

/* The nodes, with the root first and children after their parent. They last as long as the tree. */
PARITREE_API paritree_code paritree_tree_nodes(const paritree_tree* tree,
                                               const paritree_node** nodes, size_t* n_nodes);

/* A tree from a copy of such nodes, for tables of `n_columns` columns. */
PARITREE_API paritree_code paritree_tree_create(const paritree_node* nodes, size_t n_nodes,
                                                size_t n_columns, paritree_tree** tree);

/* One set for each node, empty unless the node tests a set. They last as long as the tree. */
PARITREE_API paritree_code paritree_tree_sets(const paritree_tree* tree, const paritree_set** sets);

/* As paritree_tree_create, with such sets, each ascending. `sets` may be NULL. */
PARITREE_API paritree_code paritree_tree_create_with_sets(const paritree_node* nodes,
                                                          const paritree_set* sets, size_t n_nodes,
                                                          size_t n_columns, paritree_tree** tree);

/* Writes each row's class. */
PARITREE_API paritree_code paritree_predict(const paritree_tree* tree, const paritree_data* data,
                                            int32_t* decisions);

/* The same for a matrix stored row by row, in which category codes are written as numbers. */
PARITREE_API paritree_code paritree_predict_matrix(const paritree_tree* tree, const double* matrix,
                                                   size_t n_rows, size_t n_columns,
                                                   int32_t* decisions);

/* NULL is allowed. */
PARITREE_API void paritree_tree_free(paritree_tree* tree);

/* ---- Policies: rules beyond the options, with the meanings that they have in Python ---- */

/* Bounds of its own on the rates of some groups. */
typedef struct paritree_parity {
  size_t struct_size;
  const int32_t* groups; /* one for each row, from 0 up; -1 is in no group for this rule */
  int32_t n_groups;      /* 2 */
  int32_t fairness;      /* PARITREE_DEMOGRAPHIC_PARITY */
  double max_disparity;  /* PARITREE_NONE */
  double min_ratio;      /* PARITREE_NONE */
  int32_t reference;     /* -1; or a group, whose rate the others may exceed freely */
} paritree_parity;

/* Bounds on the weighted sum, or mean, of some values over the selected rows. */
typedef struct paritree_total {
  size_t struct_size;
  const double* values; /* one for each row */
  double at_most;       /* PARITREE_NONE */
  double at_least;      /* PARITREE_NONE */
  int32_t mean;         /* 0; nonzero to bound the mean, which selecting nobody meets */
} paritree_total;

/* The only t allowed in a numeric column's x <= t: the multiples of a step, or else a list. */
typedef struct paritree_thresholds {
  size_t struct_size;
  int32_t column;
  double step; /* 0 with a list */
  const double* values;
  size_t n_values;
} paritree_thresholds;

/* Lets the splits on a column of codes test sets: only those listed, or with none listed those of
 * Python's category_sets. The codes must be below a million. */
typedef struct paritree_category_sets {
  size_t struct_size;
  int32_t column;
  const paritree_set* listed;
  size_t n_listed;
} paritree_category_sets;

/* The columns that the tree uses cost at most this much. */
typedef struct paritree_column_budget {
  size_t struct_size;
  double at_most;
  const double* costs; /* one for each column, or NULL for 1 each */
} paritree_column_budget;

/* A field that is 0 or NULL states no rule. */
typedef struct paritree_policy {
  size_t struct_size;
  /* In place of class_weights: row i's cost of decision k is costs[i * n_classes + k]. */
  const double* costs;
  const paritree_parity* parities;
  size_t n_parities;
  const paritree_total* totals;
  size_t n_totals;
  const paritree_thresholds* thresholds;
  size_t n_thresholds;
  const paritree_column_budget* column_budgets;
  size_t n_column_budgets;
  const int32_t* monotonic_cst; /* 1, 0 or -1 for each column */
  int32_t max_leaf_nodes;
  int32_t any_depth; /* nonzero lifts max_depth; it needs max_leaf_nodes or a leaf_penalty */
  const paritree_category_sets* category_sets;
  size_t n_category_sets;
} paritree_policy;

/* Each writes the defaults. Pass the size of the struct. */
PARITREE_API paritree_code paritree_parity_init(paritree_parity* parity, size_t size);
PARITREE_API paritree_code paritree_total_init(paritree_total* total, size_t size);

/* As paritree_fit, under the options and the policy together. `policy` may be NULL. The result's
 * disparity and ratio are those of the data's own groups. */
PARITREE_API paritree_code paritree_fit_policy(const paritree_data* data,
                                               const paritree_fit_options* options,
                                               const paritree_policy* policy, paritree_tree** tree,
                                               paritree_result* result);

/* ---- Streams: label 1 is the favourable one and 0 the other; groups go from 0 to 255 ---- */

typedef struct paritree_stream paritree_stream;

enum {
  PARITREE_CRITERION_FIG = 0,
  PARITREE_CRITERION_INFO_GAIN = 1,
  PARITREE_CRITERION_KAMIRAN = 2
};
enum { PARITREE_LEAF_MAJORITY = 0, PARITREE_LEAF_ADAPTIVE_BAYES = 1, PARITREE_LEAF_LOGISTIC = 2 };
enum { PARITREE_CONTROL_LEAF = 0, PARITREE_CONTROL_GROUP = 1 };

/* The fields and defaults are those of Python's FairHoeffdingTreeClassifier. */
typedef struct paritree_stream_options {
  size_t struct_size;
  int32_t criterion;
  int32_t leaf;
  int32_t control;
  int32_t drift;        /* nonzero to replace stale subtrees */
  double max_disparity; /* or PARITREE_NONE */
  double memory_limit;  /* megabytes */
  int64_t horizon;
  int64_t grace_period;
  double delta;
  double tie_threshold;
  double min_selection_rate; /* of the rows so far; 0 and 1 set no limit */
  double max_selection_rate;
} paritree_stream_options;

typedef struct paritree_stream_summary {
  size_t struct_size;
  int64_t rows; /* learned */
  int64_t nodes;
  int64_t leaves;
  int64_t bytes; /* that count against the memory limit */
  /* The decisions of paritree_stream_learn in groups 0 and 1, by [group][label][decision]. */
  int64_t outcomes[2][2][2];
  /* The highest selection rate minus the lowest, as the bound counts it. NaN before two groups. */
  double disparity;
} paritree_stream_summary;

/* Writes the defaults. Pass sizeof *options. */
PARITREE_API paritree_code paritree_stream_options_init(paritree_stream_options* options,
                                                        size_t size);

/* `options` may be NULL. On failure *stream is NULL. */
PARITREE_API paritree_code paritree_stream_create(const paritree_stream_options* options,
                                                  paritree_stream** stream);

/* Decides each row in turn, then learns it. `decisions` may be NULL. A batch that is refused as
 * an invalid argument leaves the stream as it was. */
PARITREE_API paritree_code paritree_stream_learn(paritree_stream* stream, const paritree_data* data,
                                                 int32_t* decisions);

/* The two halves of paritree_stream_learn, for labels that come late or never. The first decides
 * each row in turn and counts the decision, and reads no label. The second learns rows that were
 * decided earlier, and counts no decision. */
PARITREE_API paritree_code paritree_stream_decide(paritree_stream* stream,
                                                  const paritree_data* data, int32_t* decisions);
PARITREE_API paritree_code paritree_stream_observe(paritree_stream* stream,
                                                   const paritree_data* data);

/* How many of a group's rows have been decided, and how many of those selected. */
PARITREE_API paritree_code paritree_stream_count_group(const paritree_stream* stream, int32_t group,
                                                       int64_t* decided, int64_t* selected);

/* Either output may be NULL. The probabilities are of label 1, before any bound is applied. */
PARITREE_API paritree_code paritree_stream_predict(const paritree_stream* stream,
                                                   const paritree_data* data, int32_t* decisions,
                                                   double* probabilities);

PARITREE_API paritree_code paritree_stream_summarize(const paritree_stream* stream,
                                                     paritree_stream_summary* summary);

/* Sets *size to the bytes that a snapshot takes, and writes it unless `buffer` is NULL. */
PARITREE_API paritree_code paritree_stream_save(const paritree_stream* stream, void* buffer,
                                                size_t capacity, size_t* size);

/* A stream that goes on exactly as the saved one would. On failure *stream is NULL. */
PARITREE_API paritree_code paritree_stream_restore(const void* buffer, size_t size,
                                                   paritree_stream** stream);

/* NULL is allowed. */
PARITREE_API void paritree_stream_free(paritree_stream* stream);

#ifdef __cplusplus
}
#endif

#endif /* PARITREE_PARITREE_H */
