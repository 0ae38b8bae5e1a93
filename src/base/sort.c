#include "base/sort.h"

#include <string.h>

enum { DIGIT_BITS = 11, BUCKETS = 1 << DIGIT_BITS, FEW = 48 };

struct columns {
    uint64_t *keys;
    uint32_t *ids;
};

static void insertion_sort(uint64_t *keys, uint32_t *ids, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t id = ids[i];
        size_t place = i;
        for (; place && keys[place - 1] > key; place--) {
            keys[place] = keys[place - 1];
            ids[place] = ids[place - 1];
        }
        keys[place] = key;
        ids[place] = id;
    }
}

static void distribute(struct columns from, struct columns to, size_t count, int shift)
{
    size_t next[BUCKETS] = {0}, total = 0;
    for (size_t i = 0; i < count; i++)
        next[from.keys[i] >> shift & (BUCKETS - 1)]++;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        size_t size = next[bucket];
        next[bucket] = total;
        total += size;
    }
    for (size_t i = 0; i < count; i++) {
        size_t place = next[from.keys[i] >> shift & (BUCKETS - 1)]++;
        to.keys[place] = from.keys[i];
        to.ids[place] = from.ids[i];
    }
}

void td_sort(uint64_t *keys, uint32_t *ids, size_t count)
{
    if (count <= FEW) {
        insertion_sort(keys, ids, count);
        return;
    }
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= keys[i] ^ keys[0];
        sorted &= keys[i - 1] <= keys[i];
    }
    if (sorted)
        return;

    const struct columns spare = {td_resize(NULL, count, sizeof *keys), td_resize(NULL, count, sizeof *ids)};
    struct columns from = {keys, ids}, to = spare;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        distribute(from, to, count, shift);
        varying &= ~((uint64_t)(BUCKETS - 1) << shift);
        const struct columns filled = to;
        to = from;
        from = filled;
    }
    if (from.keys != keys) {
        memcpy(keys, from.keys, count * sizeof *keys);
        memcpy(ids, from.ids, count * sizeof *ids);
    }
    free(spare.keys);
    free(spare.ids);
}
