/* base/spans.h: sets of time spans, and how much of an interval they cover. Spans hold their start but not their end.
 */
#ifndef TD_BASE_SPANS_H
#define TD_BASE_SPANS_H

#include "base/units.h"

struct td_span {
    int64_t start_ns, end_ns;
};

#define TD_ALL_TIME ((struct td_span){-TD_TIME_MAX, TD_TIME_MAX})

static inline int64_t td_span_length(struct td_span span)
{
    return span.end_ns - span.start_ns;
}

static inline bool td_span_equal(struct td_span a, struct td_span b)
{
    return a.start_ns == b.start_ns && a.end_ns == b.end_ns;
}

/* The part of `span` within `limit`; empty, and at the nearer end of `limit`, if there is none. */
static inline struct td_span td_span_clip(struct td_span span, struct td_span limit)
{
    return (struct td_span){TD_CLAMP(span.start_ns, limit.start_ns, limit.end_ns),
                            TD_CLAMP(span.end_ns, limit.start_ns, limit.end_ns)};
}

struct td_spans_item {
    struct td_span span;
    int64_t before_ns; /* the length of all earlier spans */
};

/* Sorted and disjoint. A zeroed set is empty. */
struct td_spans {
    struct td_spans_item *items;
    size_t count, capacity;
};

/* A set of one span, which lasts until the end of the enclosing block. */
#define TD_ONE_SPAN(span) (&(const struct td_spans){&(struct td_spans_item){(span), 0}, 1, 1})

/* Adds a span that starts no earlier than any in the set, joining it to the last if they touch. */
void td_spans_add(struct td_spans *set, struct td_span span);
/* Fills the empty `result` with what is in `set` and not in `holes`. */
void td_spans_subtract(struct td_spans *result, const struct td_spans *set, const struct td_spans *holes);
/* The index of the first span that ends after `time_ns`, or the count. */
size_t td_spans_find(const struct td_spans *set, int64_t time_ns);
/* The length of the set before `time_ns`. O(log spans). */
int64_t td_spans_before(const struct td_spans *set, int64_t time_ns);
/* Whether `span` overlaps the set. An empty span stands for an instant. */
bool td_spans_touch(const struct td_spans *set, struct td_span span);

static inline int64_t td_spans_overlap(const struct td_spans *set, struct td_span span)
{
    if (set->count == 1)
        return td_span_length(td_span_clip(span, set->items[0].span));
    return set->count ? td_spans_before(set, span.end_ns) - td_spans_before(set, span.start_ns) : 0;
}

#endif
