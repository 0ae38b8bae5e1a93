/* symbols/names.h: raw frames and stacks as they are shown. Frames in one function become one named frame, and
 * stacks of the same named frames one node of a trie. Read-only once loaded, and then safe from any thread. */
#ifndef TD_SYMBOLS_NAMES_H
#define TD_SYMBOLS_NAMES_H

#include "base/work.h"
#include "model/trace.h"

/* NULL means this machine's own. */
struct td_symbol_options {
    const char *symfs, *kallsyms;
};

/* Ids in `strings`. */
struct td_named_frame {
    uint32_t text;   /* "module!function" */
    uint32_t module; /* 0 if the address lies in no image */
    uint32_t function;
    bool has_symbol, in_kernel;
};

struct td_names {
    struct td_interner strings;
    TD_VEC(struct td_named_frame) frames; /* frame 0 is none */
    struct td_trie stacks;
    uint32_t *frame_of_raw, *stack_of_raw; /* as many as the trace has frames and stacks */
    td_ids notices;                        /* about files that were refused */
};

/* Fails only when cancelled. */
bool td_names_load(struct td_names *names, const struct td_trace *trace, const struct td_symbol_options *options,
                   const struct td_progress *progress, struct td_error *err);
void td_names_fini(struct td_names *names);

static inline const char *td_names_text(const struct td_names *names, uint32_t id)
{
    return td_interner_get(&names->strings, id);
}

#endif
