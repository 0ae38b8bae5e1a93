#include "base/work.h"

#include <stdatomic.h>

enum { STEPS_AHEAD_PER_WORKER = 3 };

bool td_progress_report(const struct td_progress *progress, const char *stage, uint64_t done, uint64_t total,
                        struct td_error *err)
{
    if (progress && !progress->report(progress->context, stage, done, total))
        return td_fail(err, TD_ERR_CANCELLED, "cancelled");
    return true;
}

int64_t td_pace_time_left(struct td_pace *pace, const char *stage, uint64_t done, uint64_t total)
{
    enum { LEAST_OBSERVED_NS = 200 * TD_MS };
    double share = total ? (double)TD_MIN(done, total) / (double)total : 0;
    int64_t now_ns = td_monotonic_ns();
    if (!pace->stage || strcmp(stage, pace->stage) != 0 || share < pace->start_share)
        *pace = (struct td_pace){stage, now_ns, share};
    if (now_ns - pace->start_ns < LEAST_OBSERVED_NS || share - pace->start_share < 1e-4)
        return TD_NULL;
    return (int64_t)((double)(now_ns - pace->start_ns) * (1 - share) / (share - pace->start_share));
}

void td_text_add_progress(struct td_text *text, uint64_t done, uint64_t total, int64_t left_ns)
{
    enum { MOST_SECONDS = 90 };
    int64_t seconds = left_ns / TD_SECOND + 1;
    td_text_printf(text, "%3d%%", total ? (int)(TD_MIN(done, total) * 100 / total) : 0);
    if (left_ns != TD_NULL)
        td_text_printf(text, "  %d %s left", (int)(seconds > MOST_SECONDS ? (seconds + 30) / 60 : seconds),
                       seconds > MOST_SECONDS ? "min" : "s");
}

struct job {
    void (*task)(void *context, size_t worker, size_t index);
    void *context;
    size_t count;
    atomic_size_t next, next_worker;
};

static void share_job(void *context)
{
    struct job *job = context;
    for (size_t worker = job->next_worker++, index; (index = job->next++) < job->count;)
        job->task(job->context, worker, index);
}

bool td_parallel(size_t count, void (*task)(void *context, size_t worker, size_t index), void *context,
                 const struct td_progress *progress, struct td_error *err)
{
    struct job job = {task, context, count, 0, 1};
    struct td_pool *pool = td_pool_new();
    struct td_task shares[TD_MAX_WORKERS];
    size_t started = 0, workers = td_worker_count();
    bool ok = true;

    while (started + 1 < TD_MIN(workers, count))
        td_pool_start(pool, &shares[started++], share_job, &job);
    for (size_t index; ok && (index = job.next++) < count;) {
        task(context, 0, index);
        ok = td_progress_report(progress, "Working", index + 1, count, err);
    }
    job.next = count;
    while (started)
        td_pool_wait(pool, &shares[--started]);
    td_pool_free(pool);
    return ok;
}

struct step {
    struct td_task task;
    const struct td_pipeline *pipeline;
    const void *context;
    size_t index;
    void *slot;
};

static void prepare_step(void *context)
{
    const struct step *step = context;
    step->pipeline->prepare(step->context, step->index, step->slot);
}

bool td_pipeline_run(const struct td_pipeline *pipeline, struct td_pool *pool, void *context, struct td_error *err)
{
    size_t ring = td_worker_count() * STEPS_AHEAD_PER_WORKER;
    ring = TD_MAX(ring, 1);
    struct step *steps = td_alloc(ring, sizeof *steps);
    bool ok = true;

    for (size_t i = 0; i < ring; i++)
        steps[i] = (struct step){.pipeline = pipeline, .context = context, .slot = td_alloc_apart(pipeline->slot_size)};
    for (size_t taken = 0, started = 0; ok && taken < pipeline->step_count; taken++) {
        for (; started < TD_MIN(taken + ring, pipeline->step_count); started++) {
            steps[started % ring].index = started;
            td_pool_start(pool, &steps[started % ring].task, prepare_step, &steps[started % ring]);
        }
        td_pool_wait(pool, &steps[taken % ring].task);
        ok = pipeline->take(context, taken, steps[taken % ring].slot, err);
    }
    for (size_t i = 0; i < ring; i++) {
        td_pool_wait(pool, &steps[i].task);
        pipeline->release(steps[i].slot);
        free(steps[i].slot);
    }
    free(steps);
    return ok;
}
