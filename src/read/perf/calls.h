/* read/perf/calls.h: system calls, and the rows of `files` and `memory` that follow from their arguments and results.
 */
#ifndef TD_READ_PERF_CALLS_H
#define TD_READ_PERF_CALLS_H

#include "base/map.h"
#include "base/memory.h"

enum { TD_PERF_ARGUMENTS = 6 };

/* What one number stands for. */
struct td_perf_call_kind {
    uint32_t name;
    uint32_t effects; /* as calls.c lists them */
};

/* The call that a thread is in. */
struct td_perf_call {
    uint64_t arguments[TD_PERF_ARGUMENTS];
    uint32_t kind; /* plus one; 0 if it is in none */
    uint32_t row, file_row, stack, path;
};

struct td_perf_process {
    uint64_t program_break;
    uint32_t generation; /* changes when descriptors are closed unseen */
};

struct td_perf_calls {
    uint32_t architecture;     /* libseccomp's token, or 0 */
    bool has_raw, sees_closes; /* all calls are recorded; at least `close` is */
    uint32_t success;
    struct td_map kind_ids, paths; /* by number; by process, generation and descriptor */
    TD_VEC(struct td_perf_call_kind) kinds;
    TD_VEC(struct td_perf_call) of_threads;
    TD_VEC(struct td_perf_process) of_processes;
};

/* `machine` is as `uname -m` gives it. */
void td_perf_calls_init(struct td_perf_calls *calls, const char *machine);
void td_perf_calls_fini(struct td_perf_calls *calls);

#endif
