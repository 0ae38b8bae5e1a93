/* analysis/path.h: a thread's critical path. Where it ran or was ready, that is its own time; where it waited, the
 * path goes on in the thread that readied it, over just that wait; before it was born, in the thread that started it.
 * The segments divide the selection exactly. */
#ifndef TD_ANALYSIS_PATH_H
#define TD_ANALYSIS_PATH_H

#include "analysis/clues.h"
#include "analysis/tally.h"

/* One thread, as reached through one chain of others. Hop 0 is the thread asked about, and parents come first. */
struct td_hop {
    uint32_t parent, thread, depth;
    struct td_span extent;
    int64_t time_ns;         /* all that was explained by it and the hops under it */
    struct td_states states; /* its own, within that time */
    uint32_t longest_wait;   /* a row of `switches`, or TD_NONE */
    int64_t longest_wait_ns;
    bool inferred, is_creator;
};

typedef TD_VEC(struct td_segment) td_segments;

struct td_path {
    td_segments segments; /* in time order */
    bool is_long;         /* it has more than one stretch */
    TD_VEC(struct td_hop) hops;
    struct td_tally waits; /* of each hop */
};

/* Called when `segments` holds a stretch of the path, after which they are dropped. The last stretch comes first. */
typedef void td_stretch_taker(void *context);

/* A zeroed path may be finished too. */
bool td_path_walk(struct td_path *path, const struct td_clues *clues, uint32_t thread, const struct td_spans *selection,
                  td_stretch_taker *take_stretch, void *context, struct td_error *err);
void td_path_fini(struct td_path *path);

void td_segments_reverse(td_segments *segments);
/* The first segment that ends after `time_ns`, or the count. */
size_t td_path_find(const struct td_path *path, int64_t time_ns);
/* Fills the empty `spans` with the time that `hop` explains. */
void td_path_spans(const struct td_path *path, uint32_t hop, struct td_spans *spans);

static inline bool td_kind_is_storage(enum td_cause_kind kind)
{
    return kind == TD_CAUSE_DISK || kind == TD_CAUSE_FAULT;
}

/* kinds.c: the cause of a wait that leads to no other thread. */
enum td_cause_kind td_kind_of_wait(const struct td_clues *clues, const struct td_switch *row);
/* The thread in which the path goes on from this wait, or TD_NONE. */
uint32_t td_readier_to_follow(const struct td_clues *clues, const struct td_switch *row);
/* Why the thread at `position` of `track` stood ready for `cpu`. `cpu_positions` are for td_track_find_near(). */
enum td_cause_kind td_kind_of_ready(const struct td_track *track, size_t position, int16_t cpu, size_t *cpu_positions);

#endif
