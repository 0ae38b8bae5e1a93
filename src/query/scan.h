/* query/scan.h: finds the rows that a query wants, on every core. */
#ifndef TD_QUERY_SCAN_H
#define TD_QUERY_SCAN_H

#include "query/query.h"

/* Gets some of the rows, ascending. Calls come in any order, and those with the same `worker` never overlap. */
typedef void td_visitor(void *context, size_t worker, struct td_batch batch);

bool td_scan(const struct td_query *query, td_visitor *visit, void *context, struct td_error *err);
/* Fills the empty `rows`, ascending. */
bool td_scan_rows(const struct td_query *query, td_ids *rows, struct td_error *err);

#endif
