/* base/work.h: long work: reporting its progress, cancelling it, and spreading it over the cores. */
#ifndef TD_BASE_WORK_H
#define TD_BASE_WORK_H

#include "base/memory.h"

enum { TD_MAX_WORKERS = 16 };

/* `report` is called often, only on the thread that started the work, and returns false to cancel it. */
struct td_progress {
    bool (*report)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
};

/* Fails with TD_ERR_CANCELLED if the work should stop. `progress` may be NULL. */
bool td_progress_report(const struct td_progress *progress, const char *stage, uint64_t done, uint64_t total,
                        struct td_error *err);

/* The CPUs that this process may use, or $TRACEDIG_THREADS; from 1 to TD_MAX_WORKERS. */
size_t td_worker_count(void);

/* Calls `task` once for each index below `count`. Calls with the same `worker` never overlap.
 * Fails only when cancelled, and some tasks have then not run. */
bool td_parallel(size_t count, void (*task)(void *context, size_t worker, size_t index), void *context,
                 const struct td_progress *progress, struct td_error *err);

#endif
