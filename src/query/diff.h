/* query/diff.h: the groups of two queries side by side. They may be of different traces, so text is matched as text. */
#ifndef TD_QUERY_DIFF_H
#define TD_QUERY_DIFF_H

#include "query/result.h"

enum td_side { TD_OLD, TD_NEW, TD_CHANGE, TD_SIDES };

/* The groups, then for each total old:, new: and change:. The largest change of the first total comes first, or the
 * spec's order holds, by the change of a total. `spec` has only totals. */
bool td_diff(struct td_result *result, const struct td_query *old, const struct td_query *query,
             const struct td_spec *spec, struct td_error *err);
/* Drops the groups that only tell namesakes apart, since ids mean nothing from one trace to another. */
void td_diff_drop_ids(struct td_items *groups);

#endif
