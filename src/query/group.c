/* query/group.c: groups rows and totals them. Each worker sums into a table of its own, and the tables are merged. */
#include "base/sort.h"
#include "query/result.h"
#include "query/scan.h"

/* Of the known values of one column in one group. */
struct tally {
    int64_t count, sum, min, max;
};

/* The values themselves, which percentiles and distinct counts need. */
struct samples {
    td_ids groups;
    td_values values;
    struct td_map seen; /* so that a distinct count keeps each value once */
};

/* A column that one or more totals are taken of. */
struct measure {
    struct td_reader reader;
    bool keeps_all, keeps_distinct;
};

struct groups {
    struct td_map ids; /* by the hash of their keys */
    td_values keys, row_counts;
    TD_VEC(struct tally) tallies;
    struct samples samples[TD_MAX_ITEMS + 1];
    uint32_t *by_stored_id;
};

struct grouping {
    struct td_reader keys[TD_MAX_ITEMS];
    struct measure measures[TD_MAX_ITEMS + 1];
    size_t key_count, measure_count;
    bool keys_share_id; /* all are looked up from one stored id, such as the thread */
    struct groups workers[TD_MAX_WORKERS];
};

static uint32_t group_of(const struct grouping *grouping, struct groups *groups, const int64_t *keys, size_t stride)
{
    size_t count = grouping->key_count;
    uint64_t hash = 0;
    for (size_t k = 0; k < count; k++)
        hash = td_hash_add(hash, (uint64_t)keys[k * stride]);

    for (;; hash++) {
        uint32_t *id = td_map_at(&groups->ids, hash);
        if (*id == TD_NONE) {
            for (size_t k = 0; k < count; k++)
                td_vec_push(&groups->keys, keys[k * stride]);
            for (size_t m = 0; m < grouping->measure_count; m++)
                td_vec_push(&groups->tallies, (struct tally){0, 0, INT64_MAX, INT64_MIN});
            td_vec_push(&groups->row_counts, 0);
            return *id = (uint32_t)groups->row_counts.count - 1;
        }
        size_t same = 0;
        while (same < count && groups->keys.items[*id * count + same] == keys[same * stride])
            same++;
        if (same == count)
            return *id;
    }
}

static void assign_by_stored_id(const struct grouping *grouping, struct groups *groups, struct td_batch batch,
                                uint32_t *assigned)
{
    const struct td_reader *first = &grouping->keys[0];
    int64_t ids[TD_BLOCK_ROWS], keys[TD_MAX_ITEMS];
    if (!groups->by_stored_id)
        groups->by_stored_id = td_alloc(first->lookup_count + 1, sizeof *groups->by_stored_id);

    td_table_read(first->table, first->column->field, batch, ids);
    for (size_t i = 0; i < batch.count; i++) {
        uint32_t *successor = &groups->by_stored_id[TD_MIN((uint64_t)ids[i], first->lookup_count)];
        if (!*successor) {
            for (size_t k = 0; k < grouping->key_count; k++)
                keys[k] = td_reader_get(&grouping->keys[k], batch.rows[i]);
            *successor = group_of(grouping, groups, keys, 1) + 1;
        }
        assigned[i] = *successor - 1;
    }
}

static void assign_by_keys(const struct grouping *grouping, struct groups *groups, struct td_batch batch,
                           uint32_t *assigned)
{
    int64_t *keys = td_resize(NULL, grouping->key_count * batch.count, sizeof *keys);
    for (size_t k = 0; k < grouping->key_count; k++)
        td_reader_read(&grouping->keys[k], batch, keys + k * batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        bool repeats = i > 0;
        for (size_t k = 0; repeats && k < grouping->key_count; k++)
            repeats = keys[k * batch.count + i] == keys[k * batch.count + i - 1];
        assigned[i] = repeats ? assigned[i - 1] : group_of(grouping, groups, keys + i, batch.count);
    }
    free(keys);
}

static inline void add_tally(struct tally *tally, struct tally more)
{
    tally->count += more.count;
    tally->sum = td_add(tally->sum, more.sum);
    tally->min = TD_MIN(tally->min, more.min);
    tally->max = TD_MAX(tally->max, more.max);
}

static void add_sample(struct samples *samples, const struct measure *measure, uint32_t group, int64_t value)
{
    if (!measure->keeps_all) {
        uint32_t *seen = td_map_at(&samples->seen, td_hash_add(group, (uint64_t)value));
        if (*seen == group)
            return;
        *seen = group;
    }
    td_vec_push(&samples->groups, group);
    td_vec_push(&samples->values, value);
}

/* Tallies compare signed values, so an address is kept with its top bit flipped. */
static int64_t flip_of(const struct measure *measure)
{
    return measure->reader.unit == TD_UNIT_ADDRESS ? INT64_MIN : 0;
}

static void total_batch(void *context, size_t worker, struct td_batch batch)
{
    struct grouping *grouping = context;
    struct groups *groups = &grouping->workers[worker];
    uint32_t assigned[TD_BLOCK_ROWS];
    int64_t values[TD_BLOCK_ROWS];

    (grouping->keys_share_id ? assign_by_stored_id : assign_by_keys)(grouping, groups, batch, assigned);
    for (size_t i = 0; i < batch.count; i++)
        groups->row_counts.items[assigned[i]]++;
    for (size_t m = 0, stride = grouping->measure_count; m < stride; m++) {
        const struct measure *measure = &grouping->measures[m];
        struct tally *tallies = groups->tallies.items + m;
        int64_t flip = flip_of(measure);
        td_reader_read(&measure->reader, batch, values);
        for (size_t i = 0; i < batch.count; i++)
            if (values[i] != TD_NULL)
                add_tally(&tallies[assigned[i] * stride],
                          (struct tally){1, values[i], values[i] ^ flip, values[i] ^ flip});
        for (size_t i = 0; (measure->keeps_all || measure->keeps_distinct) && i < batch.count; i++)
            if (values[i] != TD_NULL)
                add_sample(&groups->samples[m], measure, assigned[i], values[i] ^ flip);
    }
}

static void merge_groups(const struct grouping *grouping, struct groups *into, const struct groups *from)
{
    size_t measures = grouping->measure_count;
    uint32_t *moved = td_alloc(from->row_counts.count, sizeof *moved);
    for (size_t g = 0; g < from->row_counts.count; g++) {
        moved[g] = group_of(grouping, into, grouping->key_count ? from->keys.items + g * grouping->key_count : NULL, 1);
        into->row_counts.items[moved[g]] += from->row_counts.items[g];
        for (size_t m = 0; m < measures; m++)
            add_tally(&into->tallies.items[moved[g] * measures + m], from->tallies.items[g * measures + m]);
    }
    for (size_t m = 0; m < measures; m++) {
        const struct samples *samples = &from->samples[m];
        for (size_t i = 0; i < samples->values.count; i++)
            add_sample(&into->samples[m], &grouping->measures[m], moved[samples->groups.items[i]],
                       samples->values.items[i]);
    }
    free(moved);
}

/* Orders the samples by group, and by value within each. */
static void sort_samples(struct samples *samples, size_t group_count)
{
    size_t count = samples->values.count, *next = td_alloc(group_count + 1, sizeof *next);
    uint64_t *keys = td_resize(NULL, count, sizeof *keys);

    for (size_t i = 0; i < count; i++) {
        keys[i] = td_sort_key(samples->values.items[i]);
        next[samples->groups.items[i] + 1]++;
    }
    td_sort(keys, samples->groups.items, count);
    for (size_t g = 0; g < group_count; g++)
        next[g + 1] += next[g];
    for (size_t i = 0; i < count; i++)
        samples->values.items[next[samples->groups.items[i]]++] = (int64_t)td_sort_key((int64_t)keys[i]);
    for (size_t g = 0, i = 0; g < group_count; g++)
        for (; i < next[g]; i++)
            samples->groups.items[i] = (uint32_t)g;
    free(keys);
    free(next);
}

/* `sorted` are one group's values. A percentile is the smallest that at least that share of them do not exceed. */
static int64_t total_of_values(enum td_total total, const int64_t *sorted, size_t count)
{
    if (total != TD_TOTAL_DISTINCT) {
        size_t percent = total == TD_TOTAL_P50 ? 50 : total == TD_TOTAL_P90 ? 90 : 99;
        return sorted[(count * percent + 99) / 100 - 1];
    }
    int64_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    return distinct;
}

static int64_t total_of_tally(enum td_total total, const struct tally *tally, int64_t grand_sum, int64_t flip)
{
    if (!tally->count)
        return total == TD_TOTAL_DISTINCT ? 0 : TD_NULL;
    switch (total) {
    case TD_TOTAL_MIN:
        return tally->min ^ flip;
    case TD_TOTAL_MAX:
        return tally->max ^ flip;
    case TD_TOTAL_AVG:
        return td_add(tally->sum, tally->sum < 0 ? -tally->count / 2 : tally->count / 2) / tally->count;
    case TD_TOTAL_SHARE:
        return td_share(tally->sum, grand_sum);
    default:
        return tally->sum;
    }
}

static bool needs_values(enum td_total total)
{
    return total == TD_TOTAL_DISTINCT || (total >= TD_TOTAL_P50 && total <= TD_TOTAL_P99);
}

static void fill_total(const struct grouping *grouping, size_t m, enum td_total total, struct td_result_column *column)
{
    const struct groups *groups = &grouping->workers[0];
    const struct samples *samples = &groups->samples[m];
    int64_t grand_sum = 0, flip = flip_of(&grouping->measures[m]);

    column->unit = total == TD_TOTAL_SHARE      ? TD_UNIT_SHARE
                   : total == TD_TOTAL_DISTINCT ? TD_UNIT_COUNT
                                                : grouping->measures[m].reader.unit;
    for (size_t g = 0; g < groups->row_counts.count; g++)
        grand_sum = td_add(grand_sum, groups->tallies.items[g * grouping->measure_count + m].sum);
    for (size_t g = 0; g < groups->row_counts.count; g++)
        td_vec_push(&column->values,
                    total_of_tally(total, &groups->tallies.items[g * grouping->measure_count + m], grand_sum, flip));

    for (size_t first = 0, past = 0; needs_values(total) && first < samples->values.count; first = past) {
        while (past < samples->values.count && samples->groups.items[past] == samples->groups.items[first])
            past++;
        column->values.items[samples->groups.items[first]] =
            total_of_values(total, samples->values.items + first, past - first) ^
            (total == TD_TOTAL_DISTINCT ? 0 : flip);
    }
}

static size_t find_measure(const struct grouping *grouping, const struct td_item *item)
{
    size_t m = 0;
    while (m < grouping->measure_count && grouping->measures[m].reader.column != item->key.column)
        m++;
    return m;
}

static void add_total(struct td_result *result, const struct grouping *grouping, const struct td_item *item)
{
    struct td_result_column *column = td_result_add_column(result, item->name, TD_UNIT_COUNT);
    if (item->total == TD_TOTAL_COUNT) {
        column->values = grouping->workers[0].row_counts;
        td_vec_unshare(&column->values);
    } else if (item->total != TD_TOTAL_NONE) {
        fill_total(grouping, find_measure(grouping, item), item->total, column);
    }
}

static void sort_groups(struct td_result *result, const struct grouping *grouping, const struct td_spec *spec)
{
    size_t keys = spec->groups.count, shown = result->columns.count,
           by = td_items_find(&spec->groups, &spec->order.item);
    for (size_t k = keys; k--;) /* equal totals come in the order of their keys, whichever worker found them */
        td_result_sort(result, k, false);

    if (by < keys) {
        td_result_sort(result, by, spec->order.descending);
    } else if (spec->order.item.total != TD_TOTAL_NONE) {
        add_total(result, grouping, &spec->order.item);
        td_result_sort(result, shown, spec->order.descending);
        td_result_keep_columns(result, shown);
    } else {
        for (by = 0; by < spec->columns.count && spec->columns.items[by].total == TD_TOTAL_NONE;)
            by++;
        if (by < spec->columns.count)
            td_result_sort(result, keys + by, true);
    }
}

static void make_result(struct td_result *result, struct grouping *grouping, const struct td_spec *spec)
{
    struct groups *groups = &grouping->workers[0];
    if (!grouping->key_count)
        group_of(grouping, groups, NULL, 1); /* totals of no rows are still one row */
    for (size_t w = 1; w < TD_MAX_WORKERS; w++)
        merge_groups(grouping, groups, &grouping->workers[w]);
    for (size_t m = 0; m < grouping->measure_count; m++)
        sort_samples(&groups->samples[m], groups->row_counts.count);

    for (uint32_t g = 0; g < groups->row_counts.count; g++)
        td_vec_push(&result->rows, g);
    for (size_t k = 0; k < grouping->key_count; k++) {
        struct td_result_column *column =
            td_result_add_column(result, spec->groups.items[k].name, grouping->keys[k].unit);
        for (size_t g = 0; g < groups->row_counts.count; g++)
            td_vec_push(&column->values, groups->keys.items[g * grouping->key_count + k]);
    }
    for (size_t i = 0; i < spec->columns.count; i++)
        add_total(result, grouping, &spec->columns.items[i]);
    sort_groups(result, grouping, spec);
}

static bool add_measure(struct grouping *grouping, const struct td_query *query, const struct td_item *item,
                        struct td_error *err)
{
    if (item->total == TD_TOTAL_NONE || item->total == TD_TOTAL_COUNT)
        return true;
    size_t m = find_measure(grouping, item);
    struct measure *measure = &grouping->measures[m];
    measure->keeps_distinct |= item->total == TD_TOTAL_DISTINCT;
    measure->keeps_all |= item->total != TD_TOTAL_DISTINCT && needs_values(item->total);
    if (m < grouping->measure_count)
        return true;
    grouping->measure_count++;
    return td_reader_init(&measure->reader, query, item->key, err);
}

static bool bind(struct grouping *grouping, const struct td_query *query, const struct td_spec *spec,
                 struct td_error *err)
{
    grouping->keys_share_id = spec->groups.count > 0;
    for (size_t k = 0; k < spec->groups.count; k++) {
        struct td_reader *key = &grouping->keys[grouping->key_count++];
        if (!td_reader_init(key, query, spec->groups.items[k].key, err))
            return false;
        grouping->keys_share_id &= key->lookup && key->column->field.offset == grouping->keys[0].column->field.offset &&
                                   !(key->column->from == TD_FROM_READIER && query->source->softirq_is_own);
    }
    for (size_t i = 0; i < spec->columns.count; i++)
        if (!add_measure(grouping, query, &spec->columns.items[i], err))
            return false;
    return add_measure(grouping, query, &spec->order.item, err);
}

static void groups_fini(struct groups *groups, size_t measure_count)
{
    for (size_t m = 0; m < measure_count; m++) {
        td_vec_free(&groups->samples[m].groups);
        td_vec_free(&groups->samples[m].values);
        td_map_fini(&groups->samples[m].seen);
    }
    td_map_fini(&groups->ids);
    td_vec_free(&groups->keys);
    td_vec_free(&groups->row_counts);
    td_vec_free(&groups->tallies);
    free(groups->by_stored_id);
}

bool td_result_of_groups(struct td_result *result, const struct td_query *query, const struct td_spec *spec,
                         struct td_error *err)
{
    struct grouping *grouping = td_alloc(1, sizeof *grouping);
    *result = (struct td_result){.source = query->source};
    bool ok = bind(grouping, query, spec, err) && td_scan(query, total_batch, grouping, err);
    if (ok)
        make_result(result, grouping, spec);

    for (size_t w = 0; w < TD_MAX_WORKERS; w++)
        groups_fini(&grouping->workers[w], grouping->measure_count);
    for (size_t k = 0; k < grouping->key_count; k++)
        td_reader_fini(&grouping->keys[k]);
    for (size_t m = 0; m < grouping->measure_count; m++)
        td_reader_fini(&grouping->measures[m].reader);
    free(grouping);
    return ok;
}
