/* read/load.h: opens a recording through its index, which is built first if the cache lacks it. */
#ifndef TD_READ_LOAD_H
#define TD_READ_LOAD_H

#include "base/work.h"
#include "model/trace.h"
#include "store/cache.h"

/* Everything in it is borrowed. The index is named after the first trace. */
struct td_recording {
    const char *const *traces, *const *manifests;
    size_t trace_count, manifest_count;
    const struct td_cache_options *cache;
};

/* The files themselves are only ever read. The table `events` may be empty unless `needs_events` is set. An index that
 * has it numbers its rows as one that does not, but its strings and stacks differently. */
bool td_load(struct td_trace *trace, const struct td_recording *recording, bool needs_events,
             const struct td_progress *progress, struct td_error *err);

#endif
