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
    uint32_t *child = td_map_at(&trie->children, td_pair(parent, frame));
    if (*child == TD_NONE) {
        *child = (uint32_t)trie->nodes.count;
        td_vec_push(&trie->nodes, (struct td_node){parent, frame});
    }
    return *child;
}

void td_trie_path(const struct td_trie *trie, uint32_t node, td_ids *frames)
{
    frames->count = 0;
    for (; node && node < trie->nodes.count; node = trie->nodes.items[node].parent)
        td_vec_push(frames, trie->nodes.items[node].frame);
}
