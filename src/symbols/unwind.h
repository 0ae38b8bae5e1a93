/* symbols/unwind.h: turns dumps of registers and stacks into frames. */
#ifndef TD_SYMBOLS_UNWIND_H
#define TD_SYMBOLS_UNWIND_H

#include "symbols/search.h"

struct td_unwound {
    uint64_t address;
    struct td_frame frame;
};

/* What one thread keeps from dump to dump. It starts zeroed. */
struct td_unwinding {
    TD_VEC(struct td_unwound) frames; /* leaf first */
    TD_VEC(struct td_spot) spots;
    struct td_map spot_ids;
};

/* `file` is the trace's first. The files that are looked for are added to `basis`. */
struct td_unwinder *td_unwinder_new(struct td_library *library, struct td_cursor file, struct td_basis *basis,
                                    const struct td_progress *progress);
void td_unwinder_free(struct td_unwinder *unwinder);

/* Appends the dump's frames, and TD_CUT_OFF_ADDRESS unless they reach the thread's start. Safe from any thread. */
void td_unwind(struct td_unwinder *unwinder, const struct td_dump *dump, struct td_unwinding *unwinding);
void td_unwinding_fini(struct td_unwinding *unwinding);

#endif
