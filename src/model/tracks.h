/* model/tracks.h: the switches of each thread and of each CPU, in time order, with running totals.
 * They make "how long did it run, wait and stand ready in this span" cost a binary search, whatever the events.
 * The idle thread is in no track. */
#ifndef TD_MODEL_TRACKS_H
#define TD_MODEL_TRACKS_H

#include "model/rows.h"

struct td_trace;

struct td_states {
    int64_t run_ns, ready_ns, wait_ns;
};

static inline void td_states_add(struct td_states *sum, struct td_states more)
{
    *sum = (struct td_states){td_add(sum->run_ns, more.run_ns), td_add(sum->ready_ns, more.ready_ns),
                              td_add(sum->wait_ns, more.wait_ns)};
}

/* The known parts of a switch. Time off the CPU does not count within `gaps`, which may be NULL. */
static inline struct td_states td_switch_states(const struct td_switch *row, const struct td_spans *gaps)
{
    const struct td_span wait = {row->wait_ns, row->ready_ns}, ready = {row->ready_ns, row->in_ns};
    return (struct td_states){
        row->known & TD_KNOWN_RUN ? row->end_ns - row->in_ns : 0,
        row->known & TD_KNOWN_READY ? td_span_length(ready) - (gaps ? td_spans_overlap(gaps, ready) : 0) : 0,
        row->known & TD_KNOWN_WAIT ? td_span_length(wait) - (gaps ? td_spans_overlap(gaps, wait) : 0) : 0,
    };
}

/* A track starts at a multiple of this, and has a checkpoint at every such position. */
enum { TD_TRACK_STRIDE = 16 };

struct td_checkpoint {
    int64_t end_ns; /* of the switch there */
    struct td_states before;
};

struct td_track_extent {
    uint64_t first, count;
    struct td_states total;
};

struct td_tracks {
    const struct td_track_extent *extents; /* one for each thread, then one for each CPU */
    const uint32_t *rows;
    const struct td_checkpoint *checkpoints;
    size_t extent_count, row_count, checkpoint_count;
};

struct td_track {
    const struct td_trace *trace;
    const uint32_t *rows;
    const struct td_checkpoint *checkpoints;
    const struct td_states *total;
    size_t count;
    bool runs_only; /* a CPU's track: the waits in its rows overlap, and are not its own */
};

/* track_writer.c: adds the tracks of `trace`, which maps what `index` has written so far. */
bool td_tracks_write(struct td_index_writer *index, const struct td_trace *trace, struct td_error *err);
void td_tracks_open(struct td_trace *trace);

/* Empty for an id that is out of range. */
struct td_track td_track_of_thread(const struct td_trace *trace, uint32_t thread);
struct td_track td_track_of_cpu(const struct td_trace *trace, uint32_t cpu);

/* The position of the first switch that ends after `time_ns`; the count if there is none. */
size_t td_track_find(const struct td_track *track, int64_t time_ns);
/* The same, faster if it is close to `*near`, which it then replaces. */
size_t td_track_find_near(const struct td_track *track, int64_t time_ns, size_t *near);
/* The nearest switch or wake after or before `time_ns`, or TD_NULL. */
int64_t td_track_next_change(const struct td_track *track, int64_t time_ns, bool forwards);
/* Adds the time that the track spends in each state to `count` bins. Bin i is from edges_ns[i] to edges_ns[i + 1]. */
void td_track_fill(const struct td_track *track, const int64_t *edges_ns, size_t count, struct td_states *bins);
struct td_states td_track_within(const struct td_track *track, struct td_span span);

#endif
