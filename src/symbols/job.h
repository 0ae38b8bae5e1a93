/* symbols/job.h: the search for all of a trace's names, on threads of its own, the busiest module first.
 * What is on this machine is read before anything is downloaded. */
#ifndef TD_SYMBOLS_JOB_H
#define TD_SYMBOLS_JOB_H

#include "symbols/raw.h"

struct td_job_module {
    uint32_t module;
    int64_t weight;
    const uint32_t *frames; /* in the order of the lookups */
    size_t frame_count;
    struct td_findings *findings; /* NULL until it has been searched */
};

struct td_job_status {
    const char *stage;
    uint64_t done, total;
    size_t news; /* grows whenever there is more to show */
    bool has_local_names, is_done;
};

/* What has been found so far. */
struct td_harvest {
    struct td_library library;
    struct td_raw raw;
    TD_VEC(struct td_job_module) modules;
    int64_t *weights; /* as td_raw_weigh() gives them */
    int64_t cut_weight;
    struct td_basis basis; /* of all but the modules' names */
    struct td_job_status status;
};

/* `trace` and what `options` borrows must outlast it. */
struct td_job *td_job_start(const struct td_trace *trace, struct td_symbol_options options);
/* Stops it first. */
void td_job_free(struct td_job *job);

struct td_job_status td_job_status(struct td_job *job);
/* Returns when it is done, or after `patience_ns`. Fails only when cancelled. */
bool td_job_wait(struct td_job *job, int64_t patience_ns, const struct td_progress *progress, struct td_error *err);
/* It does not change until it is given back. Its library is for use only when the job is done. */
struct td_harvest *td_job_borrow(struct td_job *job);
void td_job_give_back(struct td_job *job);

#endif
