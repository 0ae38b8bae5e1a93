/* model/infer.h: works out likely readiers from timing, for a trace that has switches but no wakes.
 *
 * A thread that wakes another very often blocks just afterwards, its work handed over. So a wait is put down to a
 * thread that blocked as it ended, or as many others in that place did, where that is unlikely to be chance;
 * docs/analysis.md has the rules. The kernel's threads wake on the timer's tick, together with every sleeper, so
 * their timing says nothing and they are left out. */
#ifndef TD_MODEL_INFER_H
#define TD_MODEL_INFER_H

#include "model/trace.h"
#include "store/writer.h"

/* `trace` maps, with its tracks, what `switches` has written. */
void td_infer_readiers(struct td_table_writer *switches, const struct td_trace *trace);

#endif
