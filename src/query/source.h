/* query/source.h: what queries run on: a trace, and its names once they are needed. */
#ifndef TD_QUERY_SOURCE_H
#define TD_QUERY_SOURCE_H

#include "store/writer.h"
#include "symbols/names.h"

struct td_source {
    struct td_trace trace; /* the caller opens it */
    struct td_symbol_options symbol_options;
    const struct td_progress *progress; /* of all work on this source */
    struct td_interner labels;          /* the dictionary of TD_UNIT_LABEL */
    struct td_names names;
    struct td_basis basis; /* of the names, or of a memo that spared loading them */
    bool has_names;
    bool shows_wall_clock;
    /* If this is set, work waits for all names and says here how that goes, at last with no stage. Otherwise it goes on
     * with those that have come. */
    const struct td_progress *waiting;
    struct td_job *job;        /* while there are more to come */
    struct td_job_status used; /* of the job, when the names were made */
    struct td_table path;      /* the critical path that was last computed */
    bool *softirq_is_own;      /* for each raw stack, where the trace has wakes from softirqs */
};

void td_source_init(struct td_source *source, struct td_symbol_options options, const struct td_progress *progress);
void td_source_fini(struct td_source *source);

/* Each fails only when cancelled. */
bool td_source_need_names(struct td_source *source, struct td_error *err);
bool td_source_need_wakes(struct td_source *source, struct td_error *err);

/* Looks for the names again, by the options as they now are. Those that it has stay until there are as many. */
void td_source_search_again(struct td_source *source);
bool td_source_has_news(const struct td_source *source);
/* Makes the names anew. Nothing that was worked out from the old ones may be used after. */
void td_source_take_news(struct td_source *source);

static inline const struct td_table *td_source_table(const struct td_source *source, enum td_table_id id)
{
    return id == TD_PATH ? &source->path : &source->trace.tables[id];
}

/* For td_text_add_time(). */
static inline int64_t td_source_clock(const struct td_source *source)
{
    return source->shows_wall_clock ? source->trace.facts.wall_start_ns : TD_NULL;
}

/* The named stack of a raw one, or 0. Needs the names. */
static inline uint32_t td_source_stack(const struct td_source *source, uint32_t raw_stack)
{
    return raw_stack < source->trace.stack_count ? source->names.stack_of_raw[raw_stack] : 0;
}

/* Settles a softirq's wake as a thread's or an interrupt's. Needs the wakes. */
static inline enum td_wake_kind td_source_wake(const struct td_source *source, int64_t kind, int64_t raw_stack)
{
    if (kind != TD_WAKE_SOFTIRQ)
        return (enum td_wake_kind)kind;
    bool own =
        source->softirq_is_own && (uint64_t)raw_stack < source->trace.stack_count && source->softirq_is_own[raw_stack];
    return own ? TD_WAKE_THREAD : TD_WAKE_INTERRUPT;
}

#endif
