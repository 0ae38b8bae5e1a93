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

uint32_t *td_trie_put_in_order(struct td_trie *trie, uint32_t **ends)
{
    size_t count = trie->nodes.count;
    const struct td_node *old = trie->nodes.items;
    td_map_fini(&trie->children);
    struct td_node *nodes = td_alloc(count, sizeof *nodes);
    uint32_t *moved = td_alloc(count, sizeof *moved), *next = *ends = td_alloc(count, sizeof *next);

    for (size_t i = count; --i;) /* until a node is moved, this counts its descendants */
        moved[old[i].parent] += moved[i] + 1;
    moved[0] = 0;
    next[0] = 1;
    for (size_t i = 1; i < count; i++) {
        uint32_t parent = moved[old[i].parent], place = next[parent];
        next[parent] += moved[i] + 1;
        next[place] = place + 1;
        moved[i] = place;
        nodes[place] = (struct td_node){parent, old[i].frame};
    }
    free(trie->nodes.items);
    trie->nodes.items = nodes;
    trie->nodes.capacity = count;
    return moved;
}

void td_node_path(const struct td_node *nodes, uint32_t node, td_ids *frames)
{
    frames->count = 0;
    for (; node; node = nodes[node].parent)
        td_vec_push(frames, nodes[node].frame);
}
