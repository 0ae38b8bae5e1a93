/* query/filling.h: the ways in which a timeline's bins are filled. */
#ifndef TD_QUERY_FILLING_H
#define TD_QUERY_FILLING_H

#include "query/timeline.h"

/* The lanes of a picture that are filled in one way. */
struct td_filling {
    const struct td_timeline *timeline;
    struct td_picture *picture;
    int64_t *edges_ns;
    bool has_kind[TD_LANE_KINDS];
    uint32_t *lane_of[TD_LANE_KINDS]; /* the position plus one, by id; NULL for a kind that it lacks */
    struct td_map value_lanes;        /* the position, by key */
};

/* 0 for the lanes of values, which have no ids. */
size_t td_lane_id_count(const struct td_trace *trace, enum td_lane_kind kind);

void td_filling_init(struct td_filling *filling, const struct td_timeline *timeline, struct td_picture *picture);
void td_filling_add_lane(struct td_filling *filling, uint32_t position);
void td_filling_fini(struct td_filling *filling);
/* Gives each row the position of its lane of that kind, or TD_NONE. Safe from any thread. */
void td_filling_place(const struct td_filling *filling, enum td_lane_kind kind, struct td_batch batch, uint32_t *lanes);

/* fill_tracks.c. The second gives a CPU's bins the run that fills them, if one does. */
void td_fill_by_tracks(const struct td_filling *filling);
void td_fill_runs(const struct td_filling *filling);
/* fill_scan.c. `matched`, which may be NULL, gets the lanes that have rows. */
bool td_fill_by_scan(const struct td_filling *filling, bool *matched, struct td_error *err);
void td_block_sums_fini(struct td_block_sums *sums);
/* fill_rows.c */
bool td_fill_by_rows(const struct td_filling *filling, struct td_error *err);

static inline uint32_t td_process_of_thread(const struct td_trace *trace, uint32_t thread)
{
    return (uint32_t)td_table_get(&trace->tables[TD_THREADS], (struct td_field)TD_FIELD(struct td_life, process),
                                  thread);
}

#endif
