/* analysis/symbols.h: each module's share of the frames, and where its names came from or were looked for. */
#ifndef TD_ANALYSIS_SYMBOLS_H
#define TD_ANALYSIS_SYMBOLS_H

#include "query/result.h"

/* Both need the names. The busiest module comes first. */
void td_symbols_list(struct td_source *source, struct td_result *result);
/* Clean text: a table of at most `width` cells, and then the places that were tried for what has no name. */
void td_symbols_describe(const struct td_source *source, size_t limit, size_t width, struct td_text *text);

#endif
