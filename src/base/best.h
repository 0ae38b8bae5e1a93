/* base/best.h: the first few of any number of entries, in the order of their keys and then of their ids.
 * Adding is O(1) on average, and it holds at most twice as many as are wanted. */
#ifndef TD_BASE_BEST_H
#define TD_BASE_BEST_H

#include "base/memory.h"

struct td_entry {
    uint64_t key;
    uint32_t id;
};

#define TD_LAST_ENTRY ((struct td_entry){UINT64_MAX, UINT32_MAX})

/* A vector, to be released with td_vec_free(). */
struct td_best {
    struct td_entry bar; /* those after it cannot be among the first */
    struct td_entry *items;
    size_t count, capacity, wanted;
};

static inline bool td_entry_precedes(struct td_entry a, struct td_entry b)
{
    return a.key < b.key || (a.key == b.key && a.id < b.id);
}

/* `wanted` is at least 1. */
static inline struct td_best td_best_of(size_t wanted)
{
    return (struct td_best){TD_LAST_ENTRY, .wanted = wanted};
}

/* The slow half of td_best_add(). */
void td_best_keep(struct td_best *best, struct td_entry entry);

static inline void td_best_add(struct td_best *best, struct td_entry entry)
{
    if (!td_entry_precedes(best->bar, entry))
        td_best_keep(best, entry);
}

/* Replaces `ids` with those of the first entries, in order, and releases `best`. */
void td_best_finish(struct td_best *best, td_ids *ids);

#endif
