/* query/histogram.h: how many rows have a duration of each size, in steps of 1, 2 and 5. */
#ifndef TD_QUERY_HISTOGRAM_H
#define TD_QUERY_HISTOGRAM_H

#include "query/result.h"

enum td_histogram_column { TD_HISTOGRAM_FROM, TD_HISTOGRAM_BELOW, TD_HISTOGRAM_COUNT, TD_HISTOGRAM_SUM };

/* The column that is counted for `column`: its unclipped twin, if it has one. */
const struct td_column *td_histogram_column(const struct td_schema *schema, const struct td_column *column);
/* A row for each step from the shortest duration's to the longest's. Empty steps in a row are one. */
bool td_histogram(struct td_result *result, const struct td_query *query, const struct td_column *column,
                  struct td_error *err);

#endif
