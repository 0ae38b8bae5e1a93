/* analysis/info.h: what a trace is, and what its user should know of it. */
#ifndef TD_ANALYSIS_INFO_H
#define TD_ANALYSIS_INFO_H

#include "query/result.h"

/* One row. */
void td_info(struct td_source *source, struct td_result *result);

/* Damage, losses and refused symbol files, as sentences. The last come only once names are loaded. */
size_t td_notice_count(const struct td_source *source);
const char *td_notice(const struct td_source *source, size_t index);

/* Appends what the trace lacks for wait analysis, as a list, or nothing. */
void td_info_add_lacks(const struct td_trace *trace, struct td_text *text);

#endif
