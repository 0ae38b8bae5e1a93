/* analysis/outline.c: the part of an explanation's tree of hops that is worth showing. */
#include "analysis/why.h"
#include "base/sort.h"

/* A hop is shown if it has at least this fraction of the time, or leads to the main cause. */
enum { LEAST_FRACTION = 50, MOST_COMPETITORS = 6 };

/* Those of the hop's largest cause that has any. */
static void add_competitors(const struct td_why *why, uint32_t hop, int64_t least_ns, td_chain_lines *lines)
{
    for (size_t c = 0; c < why->causes.count && why->causes.items[c].time_ns >= least_ns; c++) {
        const struct td_cause *cause = &why->causes.items[c];
        if (cause->hop != hop || cause->contested_ns < least_ns)
            continue;
        const struct td_competitor *rivals = &why->competitors.items[cause->first_competitor];
        for (size_t i = 0;
             i < TD_MIN(cause->competitor_count, MOST_COMPETITORS) && rivals[i].time_ns * 8 >= rivals[0].time_ns; i++)
            td_vec_push(lines, (struct td_chain_line){hop, (uint32_t)(cause->first_competitor + i)});
        return;
    }
}

/* Links each hop that is shown to its largest child, and that to the next largest. 0 ends a list. */
static void link_hops(const struct td_why *why, int64_t least_ns, uint32_t *first_child, uint32_t *next_sibling)
{
    const struct td_hop *hops = why->path.hops.items;
    size_t count = why->path.hops.count;
    uint64_t *times = td_alloc(count, sizeof *times);
    uint32_t *order = td_alloc(count, sizeof *order);

    for (uint32_t hop = 0; hop < count; hop++) {
        order[hop] = hop;
        times[hop] = (uint64_t)hops[hop].time_ns;
    }
    for (uint32_t hop = why->causes.items[0].hop; hop; hop = hops[hop].parent)
        times[hop] = UINT64_MAX;
    td_sort(times, order, count);
    for (size_t i = 0; i < count; i++) {
        if (order[i] && times[i] >= (uint64_t)least_ns) {
            next_sibling[order[i]] = first_child[hops[order[i]].parent];
            first_child[hops[order[i]].parent] = order[i];
        }
    }
    free(times);
    free(order);
}

void td_why_outline(const struct td_why *why, td_chain_lines *lines)
{
    size_t count = why->path.hops.count;
    int64_t least_ns = why->path.hops.items[0].time_ns / LEAST_FRACTION + 1;
    uint32_t *first_child = td_alloc(2 * count, sizeof *first_child), *next_sibling = first_child + count, hop = 0;

    link_hops(why, least_ns, first_child, next_sibling);
    do {
        td_vec_push(lines, (struct td_chain_line){hop, TD_NONE});
        add_competitors(why, hop, least_ns, lines);
        if (first_child[hop]) {
            hop = first_child[hop];
            continue;
        }
        while (hop && !next_sibling[hop])
            hop = why->path.hops.items[hop].parent;
        hop = next_sibling[hop];
    } while (hop);
    free(first_child);
}
