/* query/filling.h: the two ways in which a timeline's bins are filled. */
#ifndef TD_QUERY_FILLING_H
#define TD_QUERY_FILLING_H

#include "query/timeline.h"

struct td_filling {
    const struct td_timeline *timeline;
    const struct td_lane *lanes;
    size_t lane_count;
    struct td_bins bins;
    const int64_t *edges_ns;
    struct td_states *states;         /* by lane and bin */
    uint32_t *lane_of[TD_LANE_KINDS]; /* the position plus one, by id; NULL for a kind that is filled the other way */
};

size_t td_lane_id_count(const struct td_trace *trace, enum td_lane_kind kind);

/* fill_tracks.c */
void td_fill_by_tracks(const struct td_filling *filling);
/* fill_scan.c. `matched`, which may be NULL, gets the lanes that have rows. */
bool td_fill_by_scan(const struct td_filling *filling, bool *matched, struct td_error *err);

static inline uint32_t td_process_of_thread(const struct td_trace *trace, uint32_t thread)
{
    return (uint32_t)td_table_get(&trace->tables[TD_THREADS], (struct td_field)TD_FIELD(struct td_life, process),
                                  thread);
}

#endif
