/* query/bins.h: a span of time, divided among the cells of a graph. */
#ifndef TD_QUERY_BINS_H
#define TD_QUERY_BINS_H

#include "base/spans.h"

/* Bins of nearly equal length over `span`. */
struct td_bins {
    struct td_span span;
    size_t count;
};

/* Where bin `index` starts; `bins.count` gives the end of the last. */
int64_t td_bins_edge(struct td_bins bins, size_t index);
size_t td_bins_index(struct td_bins bins, int64_t time_ns);
/* Appends round times, each starting at its bin, one character to a bin. */
void td_bins_add_axis(struct td_bins bins, int64_t wall_start_ns, struct td_text *text);

#endif
