/* symbols/names.h: raw frames and stacks as they are shown. Frames in one function become one named frame, and
 * stacks of the same named frames one node of a trie. Read-only once loaded, and then safe from any thread. */
#ifndef TD_SYMBOLS_NAMES_H
#define TD_SYMBOLS_NAMES_H

#include "symbols/job.h"

/* Ids in `strings`. */
struct td_named_frame {
    uint32_t text;   /* "module!function" */
    uint32_t module; /* 0 if the address lies in no image */
    uint32_t function;
    bool has_symbol, in_kernel, is_inlined, is_cut;
};

/* How one module fared. The text is in `strings`, as in td_findings. */
struct td_named_module {
    int64_t weight;
    uint32_t module, addresses, named;
    uint32_t source, tried;
    uint32_t is_pending;
};

struct td_names {
    struct td_strings strings;
    const struct td_named_frame *frames;   /* frame 0 is none */
    const struct td_node *nodes;           /* the named stacks, each followed by all that begin with it */
    const uint32_t *ends;                  /* of those, for each node */
    const struct td_named_module *modules; /* the busiest first */
    size_t frame_count, node_count, module_count;
    /* As many as the trace has frames and stacks. A frame is that of the function into which others were inlined. */
    const uint32_t *frame_of_raw, *source_of_raw, *stack_of_raw;
    /* One of these holds all that. */
    struct td_index memo;
    struct td_namer *namer;
};

/* Takes them from the cache, if their sources are as they were. Then it replaces `basis`. */
bool td_names_recall(struct td_names *names, struct td_basis *basis, const struct td_trace *trace,
                     const struct td_symbol_options *options);
/* Makes them of what a job has found so far. If it is done, they replace `basis` and go into the cache. */
void td_names_make(struct td_names *names, struct td_basis *basis, const struct td_trace *trace,
                   const struct td_symbol_options *options, const struct td_harvest *harvest);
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
