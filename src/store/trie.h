/* store/trie.h: interned sequences, such as stacks. A node stands for the path from the root to it.
 * Node 0 is the empty path, and a parent's id is always below its child's. */
#ifndef TD_STORE_TRIE_H
#define TD_STORE_TRIE_H

#include "base/map.h"

struct td_node {
    uint32_t parent, frame;
};

struct td_trie {
    TD_VEC(struct td_node) nodes;
    struct td_map children; /* except a child that comes just after its parent, as most do in a new path */
};

void td_trie_init(struct td_trie *trie);
void td_trie_fini(struct td_trie *trie);
/* The node for `parent`'s path followed by `frame`, added if it is new. */
uint32_t td_trie_child(struct td_trie *trie, uint32_t parent, uint32_t frame);
/* Renumbers the nodes so that each is followed by all its descendants, up to `(*ends)[node]`. Returns each one's new
 * number. The caller frees both, and adds no more nodes. */
uint32_t *td_trie_put_in_order(struct td_trie *trie, uint32_t **ends);
/* Replaces `frames` with the path of `node`, last frame first. */
void td_node_path(const struct td_node *nodes, uint32_t node, td_ids *frames);

#endif
