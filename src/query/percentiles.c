/* query/percentiles.c: exact percentiles of each group, without holding the values.
 *
 * A percentile is the smallest value that at least that share of them do not exceed. It starts out known to lie between
 * the group's extremes. Each scan counts the values in that range into buckets and narrows it to one of them, until so
 * few are left that they can be gathered and sorted. That takes two or three scans. */
#include "base/sort.h"
#include "query/grouping.h"
#include "query/scan.h"

enum { PERCENTILES = 3, ROOM = 1 << 20, LEAST_GATHERED = 256, MOST_BUCKETS = 1 << 16 };

/* In keys, which are values flipped to ascend. It is found when `low` is `high`. */
struct target {
    uint64_t low, high;
    uint64_t rank, count; /* it is the one at `rank` among the `count` in that range */
    size_t first_bucket;  /* SIZE_MAX if this scan gathers them */
    int shift;
};

struct share {
    td_ids moved; /* the merged group of each of the worker's own */
    uint32_t *buckets;
    TD_VEC(uint64_t) keys;
    td_ids owners; /* the target of each key */
};

struct hunt {
    struct td_grouping *grouping;
    const struct td_reader *reader;
    size_t per_group, target_count, most_gathered, buckets_each, bucket_count;
    struct target *targets;
    struct share *shares[TD_MAX_WORKERS];
};

static void assign(const struct hunt *hunt, size_t worker, struct td_batch batch, uint32_t *assigned)
{
    struct td_grouping *grouping = hunt->grouping;
    const struct td_groups *own = &grouping->workers[worker];
    td_ids *moved = &hunt->shares[worker]->moved;
    td_grouping_assign(grouping, worker, batch, assigned);
    while (moved->count < own->row_counts.count)
        td_vec_push(moved, td_grouping_find(grouping, td_groups_keys(grouping, own, moved->count)));
}

static void count_batch(void *context, size_t worker, struct td_batch batch)
{
    const struct hunt *hunt = context;
    struct share *share = hunt->shares[worker];
    uint64_t flip = td_value_flip(hunt->reader->unit, false);
    uint32_t assigned[TD_BLOCK_ROWS];
    int64_t values[TD_BLOCK_ROWS];

    assign(hunt, worker, batch, assigned);
    td_reader_read(hunt->reader, batch, values);
    if (!share->buckets)
        share->buckets = td_alloc(hunt->bucket_count, sizeof *share->buckets);
    for (size_t p = 0, per_group = hunt->per_group; p < per_group; p++) {
        for (size_t i = 0; i < batch.count; i++) {
            size_t id = share->moved.items[assigned[i]] * per_group + p;
            const struct target *target = &hunt->targets[id];
            uint64_t key = (uint64_t)values[i] ^ flip;
            if (key - target->low > target->high - target->low || target->low == target->high || values[i] == TD_NULL)
                continue;
            if (target->first_bucket != SIZE_MAX) {
                share->buckets[target->first_bucket + ((key - target->low) >> target->shift)]++;
            } else {
                td_vec_push(&share->keys, key);
                td_vec_push(&share->owners, (uint32_t)id);
            }
        }
    }
}

/* Returns whether any target is still to be found. */
static bool plan_scan(struct hunt *hunt)
{
    bool any = false;
    hunt->bucket_count = 0;
    for (struct target *target = hunt->targets; target < hunt->targets + hunt->target_count; target++) {
        any |= target->low != target->high;
        target->first_bucket = SIZE_MAX;
        if (target->low == target->high || target->count <= hunt->most_gathered)
            continue;
        for (target->shift = 0; (target->high - target->low) >> target->shift >= hunt->buckets_each;)
            target->shift++;
        target->first_bucket = hunt->bucket_count;
        hunt->bucket_count += hunt->buckets_each;
    }
    return any;
}

static void narrow(const struct hunt *hunt, const uint32_t *buckets, struct target *target)
{
    size_t bucket = 0;
    while (bucket + 1 < hunt->buckets_each && target->rank >= buckets[bucket])
        target->rank -= buckets[bucket++];
    target->count = buckets[bucket];
    target->low += (uint64_t)bucket << target->shift;
    target->high = target->low + TD_MIN(target->high - target->low, (UINT64_C(1) << target->shift) - 1);
}

/* Moves what every worker found into the first one's share. */
static void pool_shares(const struct hunt *hunt)
{
    struct share *all = hunt->shares[0];
    if (!all->buckets)
        all->buckets = td_alloc(hunt->bucket_count, sizeof *all->buckets);
    for (size_t w = 1; w < TD_MAX_WORKERS; w++) {
        struct share *share = hunt->shares[w];
        for (size_t i = 0; share->buckets && i < hunt->bucket_count; i++)
            all->buckets[i] += share->buckets[i];
        for (size_t i = 0; i < share->keys.count; i++) {
            td_vec_push(&all->keys, share->keys.items[i]);
            td_vec_push(&all->owners, share->owners.items[i]);
        }
    }
}

static void settle_scan(const struct hunt *hunt)
{
    const struct share *all = hunt->shares[0];
    pool_shares(hunt);
    td_sort(all->keys.items, all->owners.items, all->keys.count);
    for (size_t i = 0; i < all->keys.count; i++) {
        struct target *target = &hunt->targets[all->owners.items[i]];
        if (target->rank-- == 0)
            target->low = all->keys.items[i];
    }
    for (struct target *target = hunt->targets; target < hunt->targets + hunt->target_count; target++) {
        if (target->first_bucket == SIZE_MAX)
            target->high = target->low;
        else
            narrow(hunt, all->buckets + target->first_bucket, target);
    }
}

static bool find_targets(struct hunt *hunt, const struct td_query *query, struct td_error *err)
{
    bool ok = true;
    hunt->most_gathered = TD_MAX(ROOM / (hunt->target_count + 1), LEAST_GATHERED);
    hunt->buckets_each = TD_MIN(hunt->most_gathered / 2, MOST_BUCKETS);
    while (ok && plan_scan(hunt)) {
        for (size_t w = 0; w < TD_MAX_WORKERS; w++)
            hunt->shares[w] = td_alloc_apart(sizeof *hunt->shares[w]);
        ok = td_scan(query, count_batch, hunt, err);
        if (ok)
            settle_scan(hunt);
        for (size_t w = 0; w < TD_MAX_WORKERS; w++) {
            free(hunt->shares[w]->buckets);
            td_vec_free(&hunt->shares[w]->moved);
            td_vec_free(&hunt->shares[w]->keys);
            td_vec_free(&hunt->shares[w]->owners);
            free(hunt->shares[w]);
        }
    }
    return ok;
}

bool td_grouping_percentiles(struct td_grouping *grouping, const struct td_query *query, size_t measure,
                             int64_t *values[3], struct td_error *err)
{
    static const uint64_t percents[PERCENTILES] = {50, 90, 99};
    struct hunt hunt = {grouping, .reader = &grouping->measures[measure].reader};
    size_t groups = grouping->all.row_counts.count, wanted[PERCENTILES] = {0};
    for (size_t p = 0; p < PERCENTILES; p++)
        if (grouping->measures[measure].totals & 1U << (TD_TOTAL_P50 + p))
            wanted[hunt.per_group++] = p;

    hunt.targets = td_alloc(hunt.target_count = groups * hunt.per_group, sizeof *hunt.targets);
    for (size_t i = 0; i < hunt.target_count; i++) {
        const struct td_sums *sums = &grouping->all.sums.items[i / hunt.per_group * grouping->measure_count + measure];
        uint64_t count = (uint64_t)sums->count;
        if (count)
            hunt.targets[i] = (struct target){
                sums->min, sums->max, (count * percents[wanted[i % hunt.per_group]] + 99) / 100 - 1, .count = count};
    }
    bool ok = find_targets(&hunt, query, err);
    for (size_t p = 0; p < hunt.per_group; p++) {
        values[wanted[p]] = td_alloc(groups, sizeof(int64_t));
        for (size_t g = 0; g < groups; g++)
            values[wanted[p]][g] =
                (int64_t)(hunt.targets[g * hunt.per_group + p].low ^ td_value_flip(hunt.reader->unit, false));
    }
    free(hunt.targets);
    return ok;
}
