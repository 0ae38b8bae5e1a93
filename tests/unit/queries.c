/* Queries on a table with more rows than they hold at once. */
#include "query/pivot.h"
#include "testing.h"

enum { ROWS = 700000, DEPTHS = 3, CPUS = 5 };

static struct td_source source;
static struct td_segment *rows;
static const struct td_query query = {&source, .schema = &td_schemas[TD_PATH]};

static int64_t duration_of(uint32_t row)
{
    return rows[row].end_ns - rows[row].start_ns;
}

/* Durations have a long tail, and many ties. */
static int make_table(void **state __attribute__((unused)))
{
    rows = td_alloc(ROWS, sizeof *rows);
    for (int64_t i = 0; i < ROWS; i++)
        rows[i] =
            (struct td_segment){i, i + (int64_t)(next_random() >> (24 + next_random() % 38)),
                                .depth = (uint32_t)(next_random() % DEPTHS), .cpu = (int16_t)(next_random() % CPUS)};
    td_source_init(&source, (struct td_symbol_options){0}, NULL);
    td_table_copy_rows(&source.path, &query.schema->layout, rows, ROWS);
    return 0;
}

static int free_table(void **state __attribute__((unused)))
{
    td_source_fini(&source);
    free(rows);
    return 0;
}

static int longest_first(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return duration_of(a) != duration_of(b) ? TD_COMPARE(duration_of(b), duration_of(a)) : TD_COMPARE(a, b);
}

/* TD_NULL stands for any. */
static td_ids sorted_rows(int64_t depth, int64_t cpu)
{
    td_ids ids = {0};
    td_vec_reserve(&ids, ROWS);
    for (uint32_t row = 0; row < ROWS; row++)
        if ((depth == TD_NULL || rows[row].depth == depth) && (cpu == TD_NULL || rows[row].cpu == cpu))
            td_vec_push(&ids, row);
    qsort(ids.items, ids.count, sizeof *ids.items, longest_first);
    return ids;
}

static struct td_pivot pivot_of(const char *groups, const char *columns)
{
    struct td_pivot pivot = {0};
    struct td_error err;
    assert_true(td_items_parse(query.schema, groups, &pivot.spec.groups, &err));
    assert_true(td_items_parse(query.schema, columns, &pivot.spec.columns, &err));
    assert_true(td_order_parse(query.schema, "-duration", &pivot.row_order, &err));
    return pivot;
}

TEST(a_listing_is_in_order_however_it_is_read)
{
    const struct td_pivot pivot = pivot_of("", "");
    struct td_error err;
    struct td_listing *listing = td_listing_new(&query, &pivot.row_order, 1, &err);
    td_ids expected = sorted_rows(TD_NULL, TD_NULL);

    assert_int_equal(td_listing_count(listing), ROWS);
    for (size_t i = 0; i < (size_t)2 * ROWS; i++) {
        size_t position = i < ROWS ? i : (size_t)2 * ROWS - 1 - i;
        assert_int_equal(td_listing_rows(listing, position).rows[0], expected.items[position]);
    }
    for (int i = 0; i < 4; i++) {
        size_t position = (size_t)(next_random() % ROWS), other = (size_t)(next_random() % ROWS);
        assert_int_equal(td_listing_find(listing, expected.items[position]), position);
        assert_int_equal(td_listing_rows(listing, other).rows[0], expected.items[other]);
    }
    td_listing_free(listing);
    td_vec_free(&expected);
}

TEST(percentiles_are_exact)
{
    static const size_t percents[] = {50, 90, 99};
    const struct td_pivot pivot = pivot_of("depth", "p50:duration,p90:duration,p99:duration");
    struct td_result result;
    struct td_error err;

    assert_true(td_result_of_groups(&result, &query, &pivot.spec, &err));
    assert_int_equal(td_result_count(&result), DEPTHS);
    for (size_t group = 0; group < DEPTHS; group++) {
        td_ids ids = sorted_rows(td_result_get(&result, 0, group), TD_NULL);
        for (size_t p = 0; p < TD_COUNT(percents); p++)
            assert_int_equal(td_result_get(&result, 1 + p, group),
                             duration_of(ids.items[ids.count - (ids.count * percents[p] + 99) / 100]));
        td_vec_free(&ids);
    }
    td_result_fini(&result);
}

TEST(a_pivot_opens_to_the_totals_and_rows_of_each_group)
{
    const struct td_pivot pivot = pivot_of("depth,cpu", "count,sum:duration,max:duration");
    struct td_place places[3] = {{0}};
    struct td_result levels[3];
    struct td_error err;
    struct td_cube *cube = td_pivot_cube(&pivot, &query, &err);

    for (size_t level = 0; level < 3; level++) {
        if (level)
            places[level] = td_pivot_child(&pivot, &places[level - 1], &levels[level - 1], 1);
        assert_true(td_pivot_open(&pivot, cube, &query, &places[level], &levels[level], &err));
    }
    for (size_t level = 0; level < 2; level++) {
        td_ids ids = sorted_rows(td_result_get(&levels[0], 0, 1), level ? td_result_get(&levels[1], 0, 1) : TD_NULL);
        int64_t sum = 0;
        for (size_t i = 0; i < ids.count; i++) {
            sum += duration_of(ids.items[i]);
            assert_true(!level || td_result_row(&levels[2], i) == ids.items[i]);
        }
        assert_int_equal(td_result_get(&levels[level], 1, 1), ids.count);
        assert_int_equal(td_result_get(&levels[level], 2, 1), sum);
        assert_int_equal(td_result_get(&levels[level], 3, 1), duration_of(ids.items[0]));
        td_vec_free(&ids);
    }
    for (size_t level = 0; level < 3; level++)
        td_result_fini(&levels[level]);
    td_cube_free(cube);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_listing_is_in_order_however_it_is_read),
        cmocka_unit_test(percentiles_are_exact),
        cmocka_unit_test(a_pivot_opens_to_the_totals_and_rows_of_each_group),
    };
    return cmocka_run_group_tests(tests, make_table, free_table);
}
