/* read/load.h: opens a trace through its index, which is built first if the cache lacks it. */
#ifndef TD_READ_LOAD_H
#define TD_READ_LOAD_H

#include "base/work.h"
#include "model/trace.h"
#include "store/cache.h"

/* `cache_folder` is NULL for the default. The trace itself is only ever read. */
bool td_load(struct td_trace *trace, const char *path, const struct td_cache_options *options,
             const struct td_progress *progress, struct td_error *err);

#endif
