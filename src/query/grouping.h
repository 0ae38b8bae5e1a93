/* query/grouping.h: rows summed into groups. Each worker sums into a table of its own, and the tables are merged.
 * Memory follows the groups and the distinct values that are asked for, never the rows. */
#ifndef TD_QUERY_GROUPING_H
#define TD_QUERY_GROUPING_H

#include "base/best.h"
#include "query/ranker.h"
#include "query/result.h"

#include <stdatomic.h>

/* Of the known values of one column in one group. The extremes are flipped as for an ascending sort. */
struct td_sums {
    int64_t count, sum;
    uint64_t min, max;
};

/* A column that one or more totals are taken of. */
struct td_measure {
    struct td_reader reader;
    bool as_number;
    unsigned totals; /* a bit for each td_total */
};

enum { TD_PERCENTILE_TOTALS = 1 << TD_TOTAL_P50 | 1 << TD_TOTAL_P90 | 1 << TD_TOTAL_P99 };

/* Each value that a group has, once. */
struct td_distinct {
    td_ids groups;
    td_values values;
    struct td_map seen;
};

struct td_groups {
    struct td_map ids; /* by the hash of their keys */
    td_values keys, row_counts;
    TD_VEC(struct td_sums) sums;
    TD_VEC(struct td_best) leaders;
    size_t leader_room;
    struct td_distinct distinct[TD_MAX_ITEMS + 1];
    /* Shortcuts from what is stored to the group: for one field, the group plus one by id; otherwise by a hash. */
    uint32_t *by_stored_id;
    struct td_map by_stored_ids;
};

struct td_grouping {
    struct td_reader keys[TD_MAX_ITEMS];
    struct td_measure measures[TD_MAX_ITEMS + 1];
    size_t key_count, measure_count;
    struct td_field
        stored[TD_MAX_ITEMS * TD_READER_MOST_FIELDS]; /* the small fields that decide all keys, if there are such */
    size_t stored_count;

    /* If `ranker` is set, each group also keeps its first rows. Work past a limit is given up. */
    const struct td_ranker *ranker;
    size_t leader_count, most_groups, most_leader_room;
    atomic_bool lacks_groups, lacks_leaders;

    struct td_groups all, workers[TD_MAX_WORKERS];
};

/* Each fills a zeroed grouping further. */
bool td_grouping_bind(struct td_grouping *grouping, const struct td_query *query, const struct td_spec *spec,
                      struct td_error *err);
bool td_grouping_scan(struct td_grouping *grouping, const struct td_query *query, struct td_error *err);
void td_grouping_free(struct td_grouping *grouping);

static inline const int64_t *td_groups_keys(const struct td_grouping *grouping, const struct td_groups *groups,
                                            size_t group)
{
    static const int64_t none[TD_MAX_ITEMS];
    return grouping->key_count ? groups->keys.items + group * grouping->key_count : none;
}

/* The measure of a column, or the count. */
size_t td_grouping_measure(const struct td_grouping *grouping, struct td_key key);
/* The group in `grouping->all` that has `keys`, made if there is none. */
uint32_t td_grouping_ensure(struct td_grouping *grouping, const int64_t *keys);
/* Adds group `group` of `from`, which has the same measures, to the one in `grouping->all` that has `keys`. */
uint32_t td_grouping_add(struct td_grouping *grouping, const int64_t *keys, const struct td_groups *from, size_t group);
/* The worker's own group for each row. */
void td_grouping_assign(struct td_grouping *grouping, size_t worker, struct td_batch batch, uint32_t *assigned);
/* The group in `grouping->all` that has `keys`, or TD_NONE. Safe from any thread. */
uint32_t td_grouping_find(const struct td_grouping *grouping, const int64_t *keys);

/* percentiles.c: fills `values[total - TD_TOTAL_P50]`, by group, for each percentile that the measure wants. */
bool td_grouping_percentiles(struct td_grouping *grouping, const struct td_query *query, size_t measure,
                             int64_t *values[3], struct td_error *err);
/* totals.c: fills `result`. `query` is scanned again for percentiles. */
bool td_grouping_result(struct td_grouping *grouping, const struct td_query *query, const struct td_spec *spec,
                        struct td_result *result, struct td_error *err);

#endif
