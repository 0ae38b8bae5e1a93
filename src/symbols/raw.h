/* symbols/raw.h: a trace's raw stacks with its dumps unwound, and how much each frame is used. */
#ifndef TD_SYMBOLS_RAW_H
#define TD_SYMBOLS_RAW_H

#include "symbols/search.h"

/* Frames and nodes keep the numbers that the trace gives them, and there are as many stacks as it has. */
struct td_raw {
    const struct td_frame *frames;
    const struct td_node *nodes;
    const struct td_stack *stacks;
    size_t frame_count, node_count;
    struct td_unwound_stacks *unwound; /* holds them, unless the trace does */
};

/* Its dumps are left as they are. */
struct td_raw td_raw_of(const struct td_trace *trace);
bool td_raw_unwind(struct td_raw *raw, struct td_library *library, struct td_basis *basis,
                   const struct td_progress *progress, struct td_error *err);
void td_raw_fini(struct td_raw *raw);

/* For each frame, how often it is in a row's stack, estimated from part of each large table; for the caller to free.
 * That of frame 0 is the number of those stacks. */
int64_t *td_raw_weigh(const struct td_raw *raw, const struct td_trace *trace);

static inline bool td_frame_is_cut(const struct td_frame *frame)
{
    return !frame->module && frame->offset == TD_CUT_OFF_ADDRESS;
}

#endif
