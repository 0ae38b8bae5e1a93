/* query/tree.h: stacks merged into a tree. Rows are summed for each distinct stack, and a node shares out its stacks
 * among its children only when it is opened, at a cost that follows those stacks. */
#ifndef TD_QUERY_TREE_H
#define TD_QUERY_TREE_H

#include "query/shape.h"

struct td_tree_node {
    int64_t total, self, count, old;
    uint32_t frame, parent;
    uint32_t heaviest_stack; /* the named one, of those that pass through it */
    uint32_t first_stack, stack_count;
    uint32_t first_child, child_count; /* heaviest or most changed first; the first is 0 until it is opened */
    bool has_children;
};

/* Node 0 is the top, and frame 0 stands for the rows that have no stack. A zeroed tree may be finished. */
struct td_tree {
    struct td_stack_shape shape; /* each node's stacks lie together */
    TD_VEC(struct td_tree_node) nodes;
    uint32_t *focused; /* for each node of the shape, where its stack starts; NULL without a focus */
    bool inverted;
};

bool td_tree_build(struct td_tree *tree, const struct td_query *query, const struct td_tree_options *options,
                   struct td_error *err);
void td_tree_fini(struct td_tree *tree);

/* Makes the node's children, if it has not yet. That moves the nodes. */
void td_tree_open(struct td_tree *tree, uint32_t node);
/* The text of a node's frame, as the trace has it. */
const char *td_tree_frame(const struct td_tree *tree, uint32_t node);
/* The child that has this td_shape_key(), or 0. It opens the node. */
uint32_t td_tree_child(struct td_tree *tree, uint32_t node, uint64_t key);
/* The weight of the stacks under `node` that have a frame that matches. */
int64_t td_tree_matching(const struct td_tree *tree, uint32_t node, struct td_regex *regex);
/* Visits every node but the top, each opened and before its children, until `visit` returns false. `depth` starts
 * at 0. Nodes are dropped once they are visited, so the tree can then only be finished. */
void td_tree_walk(struct td_tree *tree, bool (*visit)(void *context, uint32_t node, size_t depth), void *context);
/* Visits the frames that lead to the first match in each of the heaviest stacks. */
void td_tree_find(const struct td_tree *tree, struct td_regex *regex, size_t limit, td_path_visitor *visit,
                  void *context);

#endif
