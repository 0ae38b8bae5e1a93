/* base/map.h: a hash map from 64-bit keys to ids. A zeroed map is empty. */
#ifndef TD_BASE_MAP_H
#define TD_BASE_MAP_H

#include "base/memory.h"

struct td_map_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

struct td_map {
    struct td_map_slot *slots;
    size_t capacity, count; /* the capacity is 0 or a power of two */
};

/* A bijection that spreads the bits of `value`. */
static inline uint64_t td_scramble(uint64_t value)
{
    value = (value ^ value >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 29;
}

/* Folds `value` into a running hash. */
static inline uint64_t td_hash_add(uint64_t hash, uint64_t value)
{
    return td_scramble(td_scramble(hash + 1) + value);
}

static inline uint64_t td_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static inline struct td_map_slot *td_map_probe(const struct td_map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, i = (size_t)td_scramble(key) & mask;
    while (map->slots[i].used && map->slots[i].key != key)
        i = (i + 1) & mask;
    return &map->slots[i];
}

/* Starts to fetch the slot of a key that will soon be looked up. */
static inline void td_map_foresee(const struct td_map *map, uint64_t key)
{
    if (map->capacity)
        td_foresee(&map->slots[(size_t)td_scramble(key) & (map->capacity - 1)]);
}

/* The value of `key`, or TD_NONE. */
static inline uint32_t td_map_get(const struct td_map *map, uint64_t key)
{
    if (!map->capacity)
        return TD_NONE;
    const struct td_map_slot *slot = td_map_probe(map, key);
    return slot->used ? slot->value : TD_NONE;
}

/* Adds a key that the map lacks. */
uint32_t *td_map_add(struct td_map *map, uint64_t key) __attribute__((returns_nonnull));

/* The place of `key`'s value, which starts as TD_NONE. Valid until the next key is added or removed. */
static inline uint32_t *td_map_at(struct td_map *map, uint64_t key)
{
    struct td_map_slot *slot = map->capacity ? td_map_probe(map, key) : NULL;
    return slot && slot->used ? &slot->value : td_map_add(map, key);
}

/* Returns the value that the key had, or TD_NONE. */
uint32_t td_map_remove(struct td_map *map, uint64_t key);
/* Empties the map and releases its memory. */
void td_map_fini(struct td_map *map);

#endif
