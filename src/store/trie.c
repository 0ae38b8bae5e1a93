#include "store/trie.h"

void td_trie_init(struct td_trie *trie)
{
    *trie = (struct td_trie){0};
    td_vec_push(&trie->nodes, (struct td_node){0, 0});
}

void td_trie_fini(struct td_trie *trie)
{
    td_vec_free(&trie->nodes);
    td_map_fini(&trie->children);
}

uint32_t td_trie_child(struct td_trie *trie, uint32_t parent, uint32_t frame)
{
    uint32_t next = parent + 1;
    if (next == trie->nodes.count)
        td_vec_push(&trie->nodes, (struct td_node){parent, frame});
    if (trie->nodes.items[next].parent == parent && trie->nodes.items[next].frame == frame)
        return next;

    uint32_t *child = td_map_at(&trie->children, td_pair(parent, frame));
    if (*child == TD_NONE) {
        *child = (uint32_t)trie->nodes.count;
        td_vec_push(&trie->nodes, (struct td_node){parent, frame});
    }
    return *child;
}

void td_node_path(const struct td_node *nodes, uint32_t node, td_ids *frames)
{
    frames->count = 0;
    for (; node; node = nodes[node].parent)
        td_vec_push(frames, nodes[node].frame);
}
