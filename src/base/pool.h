/* base/pool.h: helper threads that run tasks in the order in which they were started.
 * One thread owns a pool, and only it starts tasks and waits for them. It runs tasks too while it waits, so the
 * work also gets done where there are no helpers. */
#ifndef TD_BASE_POOL_H
#define TD_BASE_POOL_H

#include "base/memory.h"

enum { TD_MAX_WORKERS = 16 };

/* A zeroed task counts as done. */
struct td_task {
    void (*run)(void *context);
    void *context;
    struct td_task *next;
    bool is_pending;
};

/* The CPUs that this process may use, or $TRACEDIG_THREADS; from 1 to TD_MAX_WORKERS. */
size_t td_worker_count(void);

struct td_pool *td_pool_new(void);
/* Every task must have been waited for. */
void td_pool_free(struct td_pool *pool);

/* `task` must stay in place until td_pool_wait() has returned for it. */
void td_pool_start(struct td_pool *pool, struct td_task *task, void (*run)(void *context), void *context);
void td_pool_wait(struct td_pool *pool, const struct td_task *task);

#endif
