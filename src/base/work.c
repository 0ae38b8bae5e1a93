#include "base/work.h"

#include "base/units.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct job {
    void (*task)(void *context, size_t worker, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
};

struct helper {
    pthread_t thread;
    struct job *job;
    size_t worker;
};

bool td_progress_report(const struct td_progress *progress, const char *stage, uint64_t done, uint64_t total,
                        struct td_error *err)
{
    if (progress && !progress->report(progress->context, stage, done, total))
        return td_fail(err, TD_ERR_CANCELLED, "cancelled");
    return true;
}

size_t td_worker_count(void)
{
    const char *wanted = getenv("TRACEDIG_THREADS");
    int64_t count;
    cpu_set_t allowed;
    if (!wanted || !td_parse_integer(wanted, &count))
        count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : TD_MAX_WORKERS;
    return (size_t)TD_CLAMP(count, 1, TD_MAX_WORKERS);
}

static void *help(void *argument)
{
    const struct helper *helper = argument;
    struct job *job = helper->job;
    for (size_t index; (index = job->next++) < job->count;)
        job->task(job->context, helper->worker, index);
    return NULL;
}

bool td_parallel(size_t count, void (*task)(void *context, size_t worker, size_t index), void *context,
                 const struct td_progress *progress, struct td_error *err)
{
    struct job job = {task, context, count, 0};
    struct helper helpers[TD_MAX_WORKERS];
    size_t started = 0, workers = td_worker_count();
    bool ok = true;

    for (; started + 1 < TD_MIN(workers, count); started++) {
        helpers[started] = (struct helper){.job = &job, .worker = started + 1};
        if (pthread_create(&helpers[started].thread, NULL, help, &helpers[started]) != 0)
            break;
    }
    for (size_t index; ok && (index = job.next++) < count;) {
        task(context, 0, index);
        ok = td_progress_report(progress, "Working", index + 1, count, err);
    }
    job.next = count;
    while (started)
        pthread_join(helpers[--started].thread, NULL);
    return ok;
}
