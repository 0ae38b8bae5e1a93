/* query/shape.h: the stacks that a query has, each with its weight, as a tree will show them: without hidden frames,
 * with folded modules, and beside those of an older query, which may be of another trace. */
#ifndef TD_QUERY_SHAPE_H
#define TD_QUERY_SHAPE_H

#include "query/pivot.h"

struct td_tree_options {
    const struct td_column *stack;
    const struct td_column *weight; /* NULL to count rows */
    bool inverted;                  /* leaves first, with their callers under them */
    /* Each of these may be NULL. */
    struct td_regex *focus; /* only stacks with a frame that matches, starting at that frame */
    struct td_regex *hide;  /* frames that are left out; their own time goes to their callers */
    struct td_regex *fold;  /* modules of which only the frame that was called from outside is kept */
    const struct td_query *old;
};

struct td_tree_stack {
    int64_t weight, count, old;
    uint32_t stack;  /* a node of the shape */
    uint32_t origin; /* the named stack that it was; 0 if only the older query has it */
    uint32_t next;   /* for the tree: the node whose frame comes next, or TD_NONE */
};

/* Frames have the numbers of the names, and those that only the older trace has come after them.
 * A zeroed one may be finished. */
struct td_stack_shape {
    const struct td_source *source, *old_source; /* the second is NULL unless it compares */
    const struct td_node *nodes;                 /* as in td_names */
    const uint32_t *ends;
    size_t node_count, frame_count;
    TD_VEC(struct td_tree_stack) stacks;
    enum td_unit unit;
    /* These hold the nodes, unless the names do. */
    struct td_trie trie;
    uint32_t *own_ends;
};

bool td_shape_init(struct td_stack_shape *shape, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err);
void td_shape_fini(struct td_stack_shape *shape);

static inline const struct td_named_frame *td_shape_frame(const struct td_stack_shape *shape, uint32_t frame)
{
    const struct td_names *names = &shape->source->names;
    return frame < names->frame_count || !shape->old_source
               ? &names->frames[frame]
               : &shape->old_source->names.frames[frame - names->frame_count];
}

/* As the trace has them. */
const char *td_shape_text(const struct td_stack_shape *shape, uint32_t frame);
const char *td_shape_module(const struct td_stack_shape *shape, uint32_t frame);
/* Stands for a frame in any query, and after the names have been made anew. */
uint64_t td_shape_key(const struct td_stack_shape *shape, uint32_t frame);
/* Whether each frame matches, for the caller to free. */
bool *td_shape_matches(const struct td_stack_shape *shape, struct td_regex *regex);

#endif
