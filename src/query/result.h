/* query/result.h: an answer in rows and columns, which every pane and output format can show.
 * Single rows of a table are kept as row numbers, and their values are read as they are shown. */
#ifndef TD_QUERY_RESULT_H
#define TD_QUERY_RESULT_H

#include "query/reader.h"
#include "query/spec.h"
#include "query/value.h"

struct td_result_column {
    char name[32];
    enum td_unit unit;
    struct td_reader reader; /* if it has a column, the values come from it */
    td_values values;        /* otherwise from here; any that are missing are unknown */
};

/* A zeroed result is empty. */
struct td_result {
    struct td_source *source;
    TD_VEC(struct td_result_column) columns;
    td_ids rows; /* in the order shown: rows of the table, or positions in `values` */
    bool of_table;
};

void td_result_fini(struct td_result *result);

/* The rows that `query` wants. A total stands for the row's own value. */
bool td_result_of_rows(struct td_result *result, const struct td_query *query, const struct td_items *columns,
                       const struct td_order *order, struct td_error *err);
/* One row for each group: its keys, then `spec`'s columns, of which those with no total stay unknown. In group.c. */
bool td_result_of_groups(struct td_result *result, const struct td_query *query, const struct td_spec *spec,
                         struct td_error *err);

/* For results that are computed otherwise. The column is valid until the next is added. */
struct td_result_column *td_result_add_column(struct td_result *result, const char *name, enum td_unit unit);
/* `values` has one for each column. */
void td_result_add_row(struct td_result *result, const int64_t *values);

/* Adds the columns process, pid, thread and tid. */
void td_result_add_thread_columns(struct td_result *result);
/* Fills the four values of those columns. */
void td_result_thread_values(const struct td_trace *trace, uint32_t thread, int64_t values[4]);

/* Reads `count` values, at most TD_BLOCK_ROWS, from the row shown at `first` on. */
void td_result_read(const struct td_result *result, size_t column, size_t first, size_t count, int64_t *values);
int64_t td_result_get(const struct td_result *result, size_t column, size_t position);
bool td_result_is_clipped(const struct td_result *result, size_t column, size_t position);
/* A stable sort. */
void td_result_sort(struct td_result *result, size_t column, bool descending);
/* Drops the columns from `count` on. */
void td_result_keep_columns(struct td_result *result, size_t count);

#endif
