#include "query/cube.h"

#include "query/grouping.h"

enum {
    LEADERS = 128, /* more than a screen shows */
    /* Of all workers together. */
    MOST_GROUPS = 1 << 18,
    MOST_LEADER_ROOM = 1 << 22,
    LEAST_GROUPS_EACH = 1 << 16,
    SCANNED_TOTALS = TD_PERCENTILE_TOTALS | 1 << TD_TOTAL_DISTINCT,
};

struct td_cube {
    struct td_grouping *cells; /* NULL if there are none */
    struct td_order row_order;
    struct td_ranker ranker;
};

static bool fill(struct td_cube *cube, const struct td_query *query, const struct td_spec *spec, struct td_error *err)
{
    struct td_grouping *cells = cube->cells = td_alloc(1, sizeof *cells);
    size_t workers = td_worker_count();
    if (!td_grouping_bind(cells, query, spec, err) || !td_ranker_init(&cube->ranker, query, &cube->row_order, err))
        return false;
    for (size_t m = 0; m < cells->measure_count; m++)
        cells->measures[m].totals &= ~(unsigned)SCANNED_TOTALS;
    cells->ranker = &cube->ranker;
    cells->leader_count = LEADERS;
    cells->most_groups = TD_MAX(MOST_GROUPS / workers, LEAST_GROUPS_EACH);
    cells->most_leader_room = MOST_LEADER_ROOM / workers;
    if (!td_grouping_scan(cells, query, err))
        return false;
    if (cells->lacks_groups) {
        td_grouping_free(cells);
        cube->cells = NULL;
    }
    return true;
}

struct td_cube *td_cube_new(const struct td_query *query, const struct td_spec *spec, const struct td_order *row_order,
                            struct td_error *err)
{
    struct td_cube *cube = td_alloc(1, sizeof *cube);
    cube->row_order = *row_order;
    if (!spec->groups.count || fill(cube, query, spec, err))
        return cube;
    td_cube_free(cube);
    return NULL;
}

void td_cube_free(struct td_cube *cube)
{
    if (!cube)
        return;
    if (cube->cells)
        td_grouping_free(cube->cells);
    td_ranker_fini(&cube->ranker);
    free(cube);
}

static size_t find_key(const struct td_grouping *cells, struct td_key key)
{
    size_t k = 0;
    while (k + 1 < cells->key_count && cells->keys[k].column != key.column)
        k++;
    return k;
}

static int64_t value_in(const struct td_grouping *cells, size_t cell, struct td_key key)
{
    int64_t value = cells->all.keys.items[cell * cells->key_count + find_key(cells, key)];
    if (!key.is_step || value == TD_NULL)
        return value;
    return td_value_of_text(td_names_step(&cells->keys[0].source->names, key.from, (uint32_t)value));
}

static bool is_wanted(const struct td_grouping *cells, size_t cell, const struct td_query *query)
{
    for (size_t i = 0; i < query->match_count; i++)
        if (value_in(cells, cell, query->matches[i].key) != query->matches[i].value)
            return false;
    return true;
}

static bool needs_scan(const struct td_spec *spec)
{
    unsigned totals = 1U << spec->order.item.total;
    for (size_t i = 0; i < spec->columns.count; i++)
        totals |= 1U << spec->columns.items[i].total;
    return totals & SCANNED_TOTALS;
}

bool td_cube_groups(const struct td_cube *cube, struct td_result *result, const struct td_query *query,
                    const struct td_spec *spec, struct td_error *err)
{
    const struct td_grouping *cells = cube->cells;
    if (!cells || needs_scan(spec))
        return td_result_of_groups(result, query, spec, err);

    struct td_grouping *wider = td_alloc(1, sizeof *wider);
    for (; wider->key_count < spec->groups.count; wider->key_count++)
        wider->keys[wider->key_count].unit =
            cells->keys[find_key(cells, spec->groups.items[wider->key_count].key)].unit;
    for (; wider->measure_count < cells->measure_count; wider->measure_count++) {
        const struct td_reader *reader = &cells->measures[wider->measure_count].reader;
        wider->measures[wider->measure_count] =
            (struct td_measure){{.column = reader->column, .unit = reader->unit},
                                .as_number = cells->measures[wider->measure_count].as_number};
    }
    for (size_t cell = 0; cell < cells->all.row_counts.count; cell++) {
        int64_t keys[TD_MAX_ITEMS];
        if (!is_wanted(cells, cell, query))
            continue;
        for (size_t k = 0; k < wider->key_count; k++)
            keys[k] = value_in(cells, cell, spec->groups.items[k].key);
        td_grouping_add(wider, keys, &cells->all, cell);
    }
    bool ok = td_grouping_result(wider, query, spec, result, err);
    td_grouping_free(wider);
    return ok;
}

struct td_listing *td_cube_rows(const struct td_cube *cube, const struct td_query *query, struct td_error *err)
{
    const struct td_grouping *cells = cube->cells;
    if (!cells || cells->lacks_leaders)
        return td_listing_new(query, &cube->row_order, LEADERS, err);

    struct td_best best = td_best_of(LEADERS);
    td_ids first = {0};
    size_t count = 0;
    for (size_t cell = 0; cell < cells->all.row_counts.count; cell++) {
        if (!is_wanted(cells, cell, query))
            continue;
        count += (size_t)cells->all.row_counts.items[cell];
        for (size_t i = 0; i < cells->all.leaders.items[cell].count; i++)
            td_best_add(&best, cells->all.leaders.items[cell].items[i]);
    }
    td_best_finish(&best, &first);
    return td_listing_from(query, &cube->row_order, count, first);
}
