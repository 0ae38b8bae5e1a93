#include "base/pool.h"

#include "base/units.h"

#include <pthread.h>
#include <sched.h>

struct td_pool {
    pthread_mutex_t lock;
    pthread_cond_t started, finished;
    struct td_task *first, *last;
    pthread_t helpers[TD_MAX_WORKERS];
    size_t helper_count, most_helpers;
    bool is_closing;
};

size_t td_worker_count(void)
{
    const char *wanted = getenv("TRACEDIG_THREADS");
    int64_t count;
    cpu_set_t allowed;
    if (!wanted || !td_parse_integer(wanted, &count))
        count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : TD_MAX_WORKERS;
    return (size_t)TD_CLAMP(count, 1, TD_MAX_WORKERS);
}

struct td_pool *td_pool_new(void)
{
    struct td_pool *pool = td_alloc(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->started, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->most_helpers = td_worker_count() - 1;
    return pool;
}

void td_pool_free(struct td_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->started);
    while (pool->helper_count)
        pthread_join(pool->helpers[--pool->helper_count], NULL);
    pthread_cond_destroy(&pool->started);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* Runs the oldest task or, if there is none, sleeps until `news`. The lock is held before and after. */
static void work_or_sleep(struct td_pool *pool, pthread_cond_t *news)
{
    struct td_task *task = pool->first;
    if (!task) {
        pthread_cond_wait(news, &pool->lock);
        return;
    }
    pool->first = task->next;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->context);
    pthread_mutex_lock(&pool->lock);
    task->is_pending = false;
    pthread_cond_signal(&pool->finished);
}

static void *help(void *argument)
{
    struct td_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing)
        work_or_sleep(pool, &pool->started);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void td_pool_start(struct td_pool *pool, struct td_task *task, void (*run)(void *context), void *context)
{
    pthread_mutex_lock(&pool->lock);
    *task = (struct td_task){run, context, NULL, true};
    *(pool->first ? &pool->last->next : &pool->first) = task;
    pool->last = task;
    pthread_mutex_unlock(&pool->lock);

    pthread_cond_signal(&pool->started);
    if (pool->helper_count == pool->most_helpers)
        return;
    if (pthread_create(&pool->helpers[pool->helper_count], NULL, help, pool) == 0)
        pool->helper_count++;
    else
        pool->most_helpers = pool->helper_count;
}

void td_pool_wait(struct td_pool *pool, const struct td_task *task)
{
    pthread_mutex_lock(&pool->lock);
    while (task->is_pending)
        work_or_sleep(pool, &pool->finished);
    pthread_mutex_unlock(&pool->lock);
}
