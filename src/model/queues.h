/* model/queues.h: works out each disk request's queue depth, which some systems show only once all have completed. */
#ifndef TD_MODEL_QUEUES_H
#define TD_MODEL_QUEUES_H

#include "model/trace.h"
#include "store/writer.h"

/* `trace` maps what `disk` has written. */
void td_queues_measure(struct td_table_writer *disk, const struct td_trace *trace);

#endif
