/* query/query.h: which rows of a table are wanted. Everything in a query is borrowed. */
#ifndef TD_QUERY_QUERY_H
#define TD_QUERY_QUERY_H

#include "query/filter.h"

/* A column; or, for a stack column, one step down from a named stack. */
struct td_key {
    const struct td_column *column;
    bool is_step; /* the value is then the stack one frame longer than `from`, or `from` where a row's stack ends */
    uint32_t from;
    bool as_number; /* of an event's field, only the values that are numbers */
};

struct td_match {
    struct td_key key;
    int64_t value;
};

/* What a graph or one of its lanes is limited to. */
struct td_scope {
    struct td_filter filter;
    struct td_match matches[4];
    size_t match_count;
};

struct td_query {
    struct td_source *source;
    const struct td_schema *schema;
    const struct td_spans *selection; /* NULL for all time */
    const struct td_filter *filter;   /* NULL for none; clauses that do not apply are ignored */
    const struct td_match *matches;
    size_t match_count;
    const struct td_scope *scope; /* may be NULL */
    const bool *blocks;           /* if set, only the blocks that it marks */
    bool one_thread;              /* only `thread`; in a table of processes or images, its process */
    uint32_t thread;
    bool without_idle;
    bool is_urgent; /* it reports no progress, and cannot be cancelled */
    bool one_event; /* of samples, only the main event's, unless the filter chooses: their weights do not add up */
};

static inline const struct td_table *td_query_table(const struct td_query *query)
{
    return td_source_table(query->source, query->schema->id);
}

static inline bool td_query_takes_main_event(const struct td_query *query)
{
    return query->one_event && query->schema->id == TD_SAMPLES &&
           td_trace_has(&query->source->trace, TD_HAS_SEVERAL_EVENTS) && !td_filter_names(query->filter, "event");
}

#endif
