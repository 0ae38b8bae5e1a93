/* base/work.h: long work: reporting its progress, cancelling it, and spreading it over the cores. */
#ifndef TD_BASE_WORK_H
#define TD_BASE_WORK_H

#include "base/pool.h"
#include "base/units.h"

/* `report` is called often, only on the thread that started the work, and returns false to cancel it. */
struct td_progress {
    bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
};

/* Fails with TD_ERR_CANCELLED if the work should stop. `progress` may be NULL. */
bool td_progress_report(const struct td_progress *progress, const char *stage, uint64_t done, uint64_t total,
                        struct td_error *err);

/* How fast the stages of some work go. It starts zeroed. */
struct td_pace {
    const char *stage;
    int64_t start_ns;
    double start_share;
};

/* Call for every report. Returns the time that the stage still needs, or TD_NULL if it is too early to say. */
int64_t td_pace_time_left(struct td_pace *pace, const char *stage, uint64_t done, uint64_t total);
/* Appends " 42%", then "  12 s left" if that is known. */
void td_text_add_progress(struct td_text *text, uint64_t done, uint64_t total, int64_t left_ns);

/* Calls `task` once for each index below `count`. Calls with the same `worker` never overlap.
 * Fails only when cancelled, and some tasks have then not run. */
bool td_parallel(size_t count, void (*task)(void *context, size_t worker, size_t index), void *context,
                 const struct td_progress *progress, struct td_error *err);

/* Work in two stages. Any thread prepares the next few steps, each in a slot; the calling thread takes them in order.
 * A slot starts zeroed, and keeps its contents from one step to a later one. */
struct td_pipeline {
    size_t step_count, slot_size;
    void (*prepare)(const void *context, size_t step, void *slot);
    bool (*take)(void *context, size_t step, void *slot, struct td_error *err);
    void (*release)(void *slot);
};

/* Stops when `take` fails. */
bool td_pipeline_run(const struct td_pipeline *pipeline, struct td_pool *pool, void *context, struct td_error *err);

#endif
