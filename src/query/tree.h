/* query/tree.h: stacks merged into a tree. Rows are summed for each distinct stack, and those sums rolled up. */
#ifndef TD_QUERY_TREE_H
#define TD_QUERY_TREE_H

#include "query/result.h"

struct td_tree_options {
    const struct td_column *stack;
    const struct td_column *weight; /* NULL to count rows */
    bool inverted;                  /* leaves first, with their callers under them */
    struct td_regex *focus;         /* if set, only stacks with a frame that matches, starting at that frame */
};

struct td_tree_sums {
    int64_t total, self, count;
    uint32_t heaviest_stack; /* of those that pass through this node */
};

/* Node 0 is the top, and frame 0 stands for the rows that have no stack. A zeroed tree may be finished. */
struct td_tree {
    struct td_trie trie;
    TD_VEC(struct td_tree_sums) sums;
    uint32_t *children, *first_child; /* those of node n start at first_child[n], heaviest first */
    enum td_unit unit;
};

bool td_tree_build(struct td_tree *tree, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err);
void td_tree_fini(struct td_tree *tree);

static inline size_t td_tree_child_count(const struct td_tree *tree, uint32_t node)
{
    return tree->first_child[node + 1] - tree->first_child[node];
}

static inline uint32_t td_tree_child(const struct td_tree *tree, uint32_t node, size_t position)
{
    return tree->children[tree->first_child[node] + position];
}

/* The text of a node's frame, as the trace has it. */
const char *td_tree_frame(const struct td_tree *tree, const struct td_source *source, uint32_t node);
/* Visits every node but the top, each before its children. `depth` starts at 0. */
void td_tree_walk(const struct td_tree *tree, void (*visit)(void *context, uint32_t node, size_t depth), void *context);

#endif
