/* model/infer.h: works out likely readiers from timing, for a trace that has switches but no wakes.
 *
 * A thread that wakes another very often blocks just afterwards, its work handed over. So a wait is put down to the one
 * thread that blocked at the moment that the wait ended, if that is unlikely to be chance: it does so for many waits
 * in that place, or it ended a long run that the wait was spent on. Otherwise there is no answer. */
#ifndef TD_MODEL_INFER_H
#define TD_MODEL_INFER_H

#include "model/trace.h"

/* `trace` maps, with its tracks, what `switches` has written. */
void td_infer_readiers(struct td_table_writer *switches, const struct td_trace *trace);

#endif
