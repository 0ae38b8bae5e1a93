#include "base/map.h"

enum { ROOMY_SLOTS = 1 << 15 };

static void grow(struct td_map *map)
{
    const struct td_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = td_alloc_table(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *td_map_probe(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t *td_map_add(struct td_map *map, uint64_t key)
{
    /* While room is cheap, most keys get the first slot that they try, which the processor can predict. */
    if (map->count * (map->capacity < ROOMY_SLOTS ? 8 : 2) >= map->capacity)
        grow(map);
    struct td_map_slot *slot = td_map_probe(map, key);
    *slot = (struct td_map_slot){key, TD_NONE, true};
    map->count++;
    return &slot->value;
}

/* Later keys that were pushed past the gap move back into it. */
uint32_t td_map_remove(struct td_map *map, uint64_t key)
{
    struct td_map_slot *found = map->capacity ? td_map_probe(map, key) : NULL;
    if (!found || !found->used)
        return TD_NONE;
    uint32_t value = found->value;
    size_t mask = map->capacity - 1, gap = (size_t)(found - map->slots);
    for (size_t i = (gap + 1) & mask; map->slots[i].used; i = (i + 1) & mask) {
        if (((i - (size_t)td_scramble(map->slots[i].key)) & mask) >= ((i - gap) & mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    }
    map->slots[gap].used = false;
    map->count--;
    return value;
}

void td_map_fini(struct td_map *map)
{
    free(map->slots);
    *map = (struct td_map){0};
}
