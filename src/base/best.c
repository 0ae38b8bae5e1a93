#include "base/best.h"

#include "base/map.h"
#include "base/sort.h"

/* Moves the entries that precede the one at `pivot` before it, without branching on them. Returns its new place. */
static size_t partition(struct td_entry *entries, size_t low, size_t high, size_t pivot)
{
    const struct td_entry bar = entries[pivot];
    entries[pivot] = entries[high];
    for (size_t i = low; i < high; i++) {
        const struct td_entry entry = entries[i];
        entries[i] = entries[low];
        entries[low] = entry;
        low += (size_t)((entry.key < bar.key) | ((entry.key == bar.key) & (entry.id < bar.id)));
    }
    entries[high] = entries[low];
    entries[low] = bar;
    return low;
}

static void drop_surplus(struct td_best *best)
{
    if (best->count <= best->wanted)
        return;
    size_t last = best->wanted - 1;
    for (size_t low = 0, high = best->count - 1; low < high;) {
        size_t place = partition(best->items, low, high, low + (size_t)(td_hash_add(low, high) % (high - low + 1)));
        low = place <= last ? place + 1 : low;
        high = place > last ? place - 1 : place == last ? place : high;
    }
    best->count = best->wanted;
    best->bar = best->items[last];
}

void td_best_keep(struct td_best *best, struct td_entry entry)
{
    td_vec_push(best, entry);
    if (best->count / 2 >= best->wanted)
        drop_surplus(best);
}

void td_best_finish(struct td_best *best, td_ids *ids)
{
    drop_surplus(best);
    uint64_t *keys = td_resize(NULL, best->count, sizeof *keys);
    td_vec_reserve(ids, best->count);
    ids->count = best->count;

    for (uint32_t i = 0; i < ids->count; i++) {
        keys[i] = best->items[i].id;
        ids->items[i] = i;
    }
    td_sort(keys, ids->items, ids->count);
    for (size_t i = 0; i < ids->count; i++) {
        const struct td_entry entry = best->items[ids->items[i]];
        keys[i] = entry.key;
        ids->items[i] = entry.id;
    }
    td_vec_free(best);
    td_sort(keys, ids->items, ids->count);
    free(keys);
}
