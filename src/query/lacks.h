/* query/lacks.h: what a trace did not record, so that an empty answer can say why it is empty. */
#ifndef TD_QUERY_LACKS_H
#define TD_QUERY_LACKS_H

#include "query/query.h"

/* What the trace lacks for `schema`, or for its `column` if that is not NULL: a plural such as "context switches".
 * NULL if it lacks nothing. */
const char *td_lack_of(const struct td_trace *trace, const struct td_schema *schema, const struct td_column *column);
/* The command that would have recorded it. */
const char *td_lack_remedy(const struct td_trace *trace);

#endif
