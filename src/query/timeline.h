/* query/timeline.h: CPU use and thread states over time, in bins.
 *
 * They come from the switches' running totals, at a cost that follows the bins. A filter, or a trace that has only
 * samples, takes a scan. A filter chooses which threads are listed, but a thread's lane always shows all its states. */
#ifndef TD_QUERY_TIMELINE_H
#define TD_QUERY_TIMELINE_H

#include "query/bins.h"
#include "query/query.h"

enum td_lane_kind { TD_LANE_TOTAL, TD_LANE_CPU, TD_LANE_PROCESS, TD_LANE_THREAD, TD_LANE_KINDS };

struct td_graph {
    const char *name, *help;
};

extern const struct td_graph td_graphs[TD_LANE_KINDS];

struct td_lane {
    enum td_lane_kind kind;
    uint32_t id;
    struct td_states total; /* within the span that the lanes were listed for */
};

typedef TD_VEC(struct td_lane) td_lanes;

/* What scans found in each block of rows. With it, panning and zooming scan only the blocks that cross a bin's edge.
 * It starts zeroed, and must be finished when the filter changes. */
struct td_block_sums {
    struct td_span *extents; /* of each block's rows that passed */
    struct td_map lane_ids;
    TD_VEC(int64_t *) lanes; /* by block, each TD_NULL until it is known */
};

void td_block_sums_fini(struct td_block_sums *sums);

struct td_timeline {
    struct td_query query;       /* on the table that the graphs are drawn from */
    bool is_time;                /* otherwise "run" is a counter's weight, or a count of samples */
    struct td_block_sums *known; /* may be NULL. If it is set, the filter sees unclipped durations */
};

struct td_timeline td_timeline_of(struct td_source *source, const struct td_filter *filter);

/* Appends the lanes that have anything in `span`, kind by kind: CPUs in order, the others busiest first.
 * `kinds` has a bit for each that is wanted. */
bool td_timeline_list(const struct td_timeline *timeline, unsigned kinds, struct td_span span, td_lanes *lanes,
                      struct td_error *err);
/* Fills `states`, which has `bins.count` zeroed items for each lane. */
bool td_timeline_fill(const struct td_timeline *timeline, const struct td_lane *lanes, size_t lane_count,
                      struct td_bins bins, struct td_states *states, struct td_error *err);

/* The lane's CPU use, as a share of all CPUs for the total and of one CPU otherwise. TD_NULL if there is no telling. */
int64_t td_lane_usage(const struct td_timeline *timeline, const struct td_lane *lane, int64_t run_ns,
                      int64_t length_ns);
void td_lane_add_name(const struct td_trace *trace, const struct td_lane *lane, struct td_text *text);

enum td_look { TD_LOOK_NOTHING, TD_LOOK_RUNNING, TD_LOOK_READY, TD_LOOK_WAITING, TD_LOOK_LOST };

struct td_cell {
    enum td_look look;
    uint8_t level; /* of running, from 1 to 8 */
};

/* How each of a lane's bins is drawn. */
void td_lane_cells(const struct td_timeline *timeline, const struct td_lane *lane, struct td_bins bins,
                   const struct td_states *states, struct td_cell *cells);
const char *td_cell_glyph(struct td_cell cell, bool ascii);

#endif
