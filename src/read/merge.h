/* read/merge.h: merges sorted runs of events. The earliest run comes first; on equal times, the one of lower rank. */
#ifndef TD_READ_MERGE_H
#define TD_READ_MERGE_H

#include "base/memory.h"

struct td_merge_item {
    uint64_t time, rank;
    size_t run;
};

/* A binary heap: items[0] is the run to read from. A zeroed one is empty. */
struct td_merge {
    struct td_merge_item *items;
    size_t count, capacity;
};

static inline bool td_merge_precedes(const struct td_merge_item *a, const struct td_merge_item *b)
{
    return a->time < b->time || (a->time == b->time && a->rank < b->rank);
}

static inline void td_merge_add(struct td_merge *merge, struct td_merge_item item)
{
    td_vec_push(merge, item);
    size_t place = merge->count - 1;
    for (; place && td_merge_precedes(&item, &merge->items[(place - 1) / 2]); place = (place - 1) / 2)
        merge->items[place] = merge->items[(place - 1) / 2];
    merge->items[place] = item;
}

/* Puts `item` in the place of the first run. */
static inline void td_merge_replace_first(struct td_merge *merge, struct td_merge_item item)
{
    size_t place = 0;
    for (size_t child = 1; child < merge->count; place = child, child = 2 * child + 1) {
        if (child + 1 < merge->count && td_merge_precedes(&merge->items[child + 1], &merge->items[child]))
            child++;
        if (!td_merge_precedes(&merge->items[child], &item))
            break;
        merge->items[place] = merge->items[child];
    }
    merge->items[place] = item;
}

static inline void td_merge_remove_first(struct td_merge *merge)
{
    if (--merge->count)
        td_merge_replace_first(merge, merge->items[merge->count]);
}

#endif
