/* symbols/names.h: raw frames and stacks as they are shown. Frames in one function become one named frame, and
 * stacks of the same named frames one node of a trie. Read-only once loaded, and then safe from any thread. */
#ifndef TD_SYMBOLS_NAMES_H
#define TD_SYMBOLS_NAMES_H

#include "symbols/basis.h"

/* Ids in `strings`. */
struct td_named_frame {
    uint32_t text;   /* "module!function" */
    uint32_t module; /* 0 if the address lies in no image */
    uint32_t function;
    bool has_symbol, in_kernel;
};

struct td_names {
    struct td_strings strings;
    const struct td_named_frame *frames; /* frame 0 is none */
    const struct td_node *nodes;         /* the named stacks, each followed by all that begin with it */
    const uint32_t *ends;                /* of those, for each node */
    size_t frame_count, node_count;
    const uint32_t *frame_of_raw, *stack_of_raw; /* as many as the trace has frames and stacks */
    /* One of these holds all that. */
    struct td_index memo;
    struct td_namer *namer;
};

/* Takes them from the cache if their sources are as they were. Replaces `basis`. Fails only when cancelled. */
bool td_names_load(struct td_names *names, struct td_basis *basis, const struct td_trace *trace,
                   const struct td_symbol_options *options, const struct td_progress *progress, struct td_error *err);
void td_names_fini(struct td_names *names);

static inline const char *td_names_text(const struct td_names *names, uint32_t id)
{
    return td_strings_get(&names->strings, id);
}

/* The stack one frame longer than `from` on the way to `stack`; `from` if it is `stack`; 0 if it is not on the way. */
static inline uint32_t td_names_step(const struct td_names *names, uint32_t from, uint32_t stack)
{
    if (stack < from || stack >= names->ends[from])
        return 0;
    if (stack > from && stack < names->ends[from + 1])
        return from + 1;
    while (stack > from && names->nodes[stack].parent != from)
        stack = names->nodes[stack].parent;
    return stack;
}

#endif
