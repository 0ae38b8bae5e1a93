#include "analysis/tally.h"

static uint32_t entry_of(struct td_tally *tally, uint32_t owner, uint32_t stack)
{
    uint32_t *id = td_map_at(&tally->ids, td_pair(owner, stack));
    if (*id == TD_NONE) {
        *id = (uint32_t)tally->entries.count;
        td_vec_push(&tally->entries, (struct td_tally_entry){owner, stack, 0});
    }
    return *id;
}

void td_tally_add(struct td_tally *tally, uint32_t owner, uint32_t stack, int64_t weight)
{
    if (!stack)
        return;
    uint32_t id = entry_of(tally, owner, stack);
    tally->entries.items[id].weight = td_add(tally->entries.items[id].weight, weight);
}

void td_tally_keep(struct td_tally *tally, const bool *is_kept)
{
    struct td_tally kept = {0};
    for (const struct td_tally_entry *entry = tally->entries.items; tally->entries.count--; entry++)
        if (is_kept[entry->owner])
            td_tally_add(&kept, entry->owner, entry->stack, entry->weight);
    td_tally_fini(tally);
    *tally = kept;
}

void td_tally_fini(struct td_tally *tally)
{
    td_vec_free(&tally->entries);
    td_map_fini(&tally->ids);
}

/* For each entry of `totals`, that of its heaviest child, or TD_NONE. */
static uint32_t *find_heaviest_children(const struct td_tally *totals, const struct td_node *nodes)
{
    const struct td_tally_entry *entries = totals->entries.items;
    uint32_t *heaviest = memset(td_resize(NULL, totals->entries.count, sizeof *heaviest), 0xff,
                                totals->entries.count * sizeof *heaviest);
    for (uint32_t i = 0; i < totals->entries.count; i++) {
        if (!entries[i].stack)
            continue;
        uint32_t *best = &heaviest[td_map_get(&totals->ids, td_pair(entries[i].owner, nodes[entries[i].stack].parent))];
        if (*best == TD_NONE || entries[i].weight > entries[*best].weight)
            *best = i;
    }
    return heaviest;
}

struct td_whereabouts *td_tally_settle(struct td_tally *tally, const struct td_names *names, size_t count)
{
    const struct td_node *nodes = names->nodes;
    struct td_whereabouts *result = td_alloc(count, sizeof *result);
    struct td_tally totals = {0};

    for (size_t i = 0; i < tally->entries.count; i++) {
        const struct td_tally_entry *entry = &tally->entries.items[i];
        for (uint32_t node = entry->stack, id = 0, done = 0; !done; done = !node, node = nodes[node].parent) {
            id = entry_of(&totals, entry->owner, node);
            totals.entries.items[id].weight = td_add(totals.entries.items[id].weight, entry->weight);
        }
    }
    uint32_t *heaviest = find_heaviest_children(&totals, nodes);
    for (uint32_t owner = 0; owner < count; owner++) {
        struct td_whereabouts *found = &result[owner];
        for (uint32_t id = td_map_get(&totals.ids, td_pair(owner, 0)); id != TD_NONE; id = heaviest[id]) {
            const struct td_tally_entry *total = &totals.entries.items[id];
            uint32_t ending_here = td_map_get(&tally->ids, td_pair(owner, found->stack));
            if (ending_here != TD_NONE && tally->entries.items[ending_here].weight >= total->weight)
                break;
            found->stack = total->stack;
            found->weight = TD_MAX(found->weight, total->weight);
            if (total->weight >= found->weight / 2 || !found->trunk) {
                found->trunk = total->stack;
                found->trunk_weight = total->weight;
            }
        }
    }
    free(heaviest);
    td_tally_fini(&totals);
    td_tally_fini(tally);
    return result;
}
