/* query/stepping.c: finds the next or the previous row of a lane, in ever longer stretches of time. */
#include "query/scan.h"
#include "query/timeline.h"

struct step {
    const struct td_query *query;
    int64_t from_ns, direction;
    int64_t distances_ns[TD_MAX_WORKERS]; /* the least so far, or 0 */
};

static void look_at_starts(void *context, size_t worker, struct td_batch batch)
{
    struct step *step = context;
    int64_t starts_ns[TD_BLOCK_ROWS], *least_ns = &step->distances_ns[worker];
    td_table_read(td_query_table(step->query), step->query->schema->order, batch, starts_ns);
    for (size_t i = 0; i < batch.count; i++) {
        int64_t distance_ns = (TD_CLAMP(starts_ns[i], 0, TD_TIME_MAX) - step->from_ns) * step->direction;
        if (distance_ns > 0 && (!*least_ns || distance_ns < *least_ns))
            *least_ns = distance_ns;
    }
}

int64_t td_timeline_next_start(const struct td_timeline *timeline, const struct td_lane *lane, int64_t time_ns,
                               bool forwards)
{
    enum { GROWTH = 16 };
    struct td_query query = timeline->query;
    struct td_scope scope;
    struct step step = {&query, time_ns, .direction = forwards ? 1 : -1};
    struct td_error err;
    int64_t least_ns = INT64_MAX;
    td_scope_init(&scope, &query.source->trace, query.schema, &timeline->plot, lane);
    query.scope = &scope;

    for (int64_t reach_ns = TD_MS;; reach_ns *= GROWTH) {
        query.selection = TD_ONE_SPAN(
            ((struct td_span){time_ns - (forwards ? 0 : reach_ns), time_ns + (forwards ? reach_ns : 0) + 1}));
        bool ok = td_scan(&query, look_at_starts, &step, &err);
        for (size_t worker = 0; ok && worker < TD_MAX_WORKERS; worker++)
            least_ns = step.distances_ns[worker] ? TD_MIN(least_ns, step.distances_ns[worker]) : least_ns;
        if (!ok || least_ns <= reach_ns || reach_ns > query.source->trace.facts.duration_ns)
            break;
    }
    td_filter_fini(&scope.filter);
    return least_ns == INT64_MAX ? TD_NULL : time_ns + least_ns * step.direction;
}
