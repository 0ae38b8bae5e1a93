/* Unit tests of the pieces that have an exact contract. */
#include "base/best.h"
#include "base/sort.h"
#include "query/filter.h"
#include "read/etl/xpress.h"
#include "store/writer.h"
#include "symbols/symtab.h"
#include "testing.h"

static void assert_text(struct td_text *text, const char *expected)
{
    assert_string_equal(td_text_get(text), expected);
    td_text_fini(text);
}

TEST(cursor_overrun_is_sticky)
{
    struct td_cursor cursor = td_cursor_over("\x01\x02\x03", 3);
    assert_int_equal(td_cursor_u16(&cursor), 0x201);
    assert_null(td_cursor_take(&cursor, UINT64_MAX / 2 + 1, 2));
    assert_int_equal(td_cursor_u8(&cursor), 0);
    assert_true(cursor.overrun);
}

TEST(durations_parse_without_losing_digits)
{
    int64_t ns;
    assert_true(td_parse_duration("1700000000.123456789", &ns));
    assert_int_equal(ns, INT64_C(1700000000123456789));
    assert_true(td_parse_duration(".5 MS", &ns));
    assert_int_equal(ns, 500000);
    assert_false(td_parse_duration("ms", &ns));
    assert_false(td_parse_duration("1,5", &ns));
    assert_false(td_parse_duration("99999999999h", &ns));
}

TEST(durations_round_into_the_next_unit)
{
    struct td_text text = {0};
    td_text_add_duration(&text, 999960);
    assert_text(&text, "1.0 ms");
    td_text_add_duration(&text, 1303523000);
    assert_text(&text, "1,303.5 ms");
    td_text_add_seconds(&text, 4850764000, 3);
    assert_text(&text, "4.851");
}

TEST(text_is_cleaned_and_measured_in_cells)
{
    struct td_text text = {0};
    struct td_cursor wide = td_cursor_over("\x3d\xd8\x00\xde\x3d\xd8\x41\0\0\0", 10);
    td_text_add_clean(&text, "a\033\xff\xc2\x9b");
    assert_text(&text, "a\\x1b\\xff\\u009b");
    td_text_add_utf16(&text, &wide);
    assert_text(&text, "\U0001F600\uFFFDA");
    for (size_t width = 0; width < 12; width++) {
        td_text_add(&text, "界界a界界界bc");
        td_text_elide(&text, width, false);
        assert_in_range(td_string_width(td_text_get(&text)), width - TD_MIN(width, 2U), width);
        td_text_fini(&text);
    }
}

TEST(spans_agree_with_a_bitmap)
{
    enum { LENGTH = 200 };
    struct td_spans sets[2] = {{0}}, rest = {0};
    bool in[2][LENGTH];
    for (int64_t i = 0; i < (int64_t)2 * LENGTH; i++) {
        in[i % 2][i / 2] = next_random() % 3 > (uint64_t)i % 2;
        td_spans_add(&sets[i % 2], (struct td_span){i / 2, i / 2 + in[i % 2][i / 2]});
    }
    td_spans_subtract(&rest, &sets[0], &sets[1]);
    for (int64_t start = 0; start < LENGTH; start++) {
        for (int64_t end = start + 1, covered = 0; end <= LENGTH; end++) {
            covered += in[0][end - 1] && !in[1][end - 1];
            assert_int_equal(td_spans_overlap(&rest, (struct td_span){start, end}), covered);
            assert_int_equal(td_spans_touch(&rest, (struct td_span){start, end}), covered > 0);
        }
    }
    td_vec_free(&sets[0]);
    td_vec_free(&sets[1]);
    td_vec_free(&rest);
}

TEST(sorting_is_stable_and_the_best_are_its_first)
{
    enum { COUNT = 5000, WANTED = 300 };
    static uint64_t keys[COUNT];
    static uint32_t ids[COUNT];
    struct td_best best = td_best_of(WANTED);
    td_ids first = {0};
    for (uint32_t i = 0; i < COUNT; i++) {
        keys[i] = next_random() & UINT64_C(0x8000030000000105);
        ids[i] = i;
    }
    for (uint32_t i = COUNT; i--;)
        td_best_add(&best, (struct td_entry){keys[i], i});
    td_best_finish(&best, &first);
    td_sort(keys, ids, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_true(!i || keys[i - 1] < keys[i] || (keys[i - 1] == keys[i] && ids[i - 1] < ids[i]));
    assert_int_equal(first.count, WANTED);
    assert_memory_equal(first.items, ids, WANTED * sizeof *ids);
    td_vec_free(&first);
}

TEST(xpress_repeats_and_refuses_bad_streams)
{
    /* Three literals, then a match of 297 bytes at distance 3, whose length takes the 16-bit form. */
    static const uint8_t stream[] = {0xff, 0xff, 0xff, 0x1f, 'a', 'b', 'c', 0x17, 0x00, 0x0f, 0xff, 0x26, 0x01};
    uint8_t out[301];
    assert_true(td_xpress_expand(td_cursor_over(stream, sizeof stream), out, 300));
    for (size_t i = 0; i < 300; i++)
        assert_int_equal(out[i], 'a' + i % 3);
    assert_false(td_xpress_expand(td_cursor_over(stream, sizeof stream), out, 301));
    assert_false(td_xpress_expand(td_cursor_over("\xff\xff\xff\xff\x08\x00", 6), out, 3));
}

TEST(a_symbol_names_only_its_own_bytes)
{
    struct td_symtab table = {0};
    td_symtab_add(&table, 0x200, 0x10, td_cursor_over("second", 6), 0);
    td_symtab_add(&table, 0x100, 0x10, td_cursor_over("__alias", 7), 0);
    td_symtab_add(&table, 0x100, 0x10, td_cursor_over("first", 5), 1);
    td_symtab_sort(&table, 0);
    assert_string_equal(td_symtab_find(&table, 0x10f), "first");
    assert_null(td_symtab_find(&table, 0x110));
    assert_null(td_symtab_find(&table, 0xff));
    td_symtab_fini(&table);
}

TEST(a_filter_line_splits_only_where_a_clause_starts)
{
    struct td_filter filter = {0};
    struct td_error err;
    size_t error_at;
    assert_true(td_filter_add_line(&filter, " Web Content wait >= 10ms && a b ", &error_at, &err));
    assert_int_equal(filter.count, 3);
    assert_string_equal(filter.items[0].text, "Web Content");
    assert_int_equal(filter.items[1].number, 10 * TD_MS);
    assert_string_equal(filter.items[2].text, "a b");
    assert_false(td_filter_add_line(&filter, "tid=1 stack~a)", &error_at, &err));
    assert_int_equal(error_at, strlen("tid=1 stack~a"));
    td_filter_fini(&filter);
}

struct row {
    int64_t start, end;
    uint32_t id;
};

TEST(a_table_reads_back_what_was_written_and_changed)
{
    enum { ROWS = 9 * TD_BLOCK_ROWS + 5 };
    static const struct td_field fields[] = {TD_FIELD(struct row, start), TD_FIELD(struct row, end),
                                             TD_FIELD(struct row, id)};
    const struct td_layout layout = {sizeof(struct row), fields, TD_COUNT(fields), fields[0], fields[1]};
    FILE *file = tmpfile();
    struct td_index_writer index;
    struct td_table_writer writer;
    struct td_pool *pool = td_pool_new();
    struct td_index opened;
    struct td_table table;
    struct td_error err;

    td_index_writer_init(&index, fileno(file), 42);
    td_table_writer_init(&writer, &index, &layout, pool);
    for (uint32_t i = 0; i < ROWS; i++)
        *(struct row *)td_table_append(&writer) = (struct row){i, i, i % 2 ? i : TD_NONE};
    td_table_update(&writer, 1, fields[1], 7);
    td_table_update(&writer, 3, fields[1], 3);
    td_table_update(&writer, 1, fields[1], 99999);
    td_table_finish(&writer, 0);
    assert_true(td_index_commit(&index, &err));
    assert_false(td_index_open(&opened, fileno(file), 43, &err));
    assert_true(td_index_open(&opened, fileno(file), 42, &err));
    assert_true(td_table_open(&table, &opened, 0, &layout));
    assert_int_equal(table.count, ROWS);
    assert_int_equal(table.blocks[0].time.end_ns, 99999);
    for (uint32_t i = 0; i < ROWS; i++) {
        assert_int_equal(td_table_get(&table, fields[1], i), i == 1 ? 99999 : i);
        assert_true(td_table_get(&table, fields[2], i) == (i % 2 ? i : TD_NULL));
    }
    td_index_close(&opened);
    td_table_writer_fini(&writer);
    td_pool_free(pool);
    fclose(file);
}

TEST(time_left_follows_the_pace_of_the_stage)
{
    struct td_pace pace = {"Indexing", td_monotonic_ns() - 100 * TD_SECOND, 0};
    struct td_text text = {0};
    td_text_add_progress(&text, 1, 4, td_pace_time_left(&pace, "Indexing", 1, 4));
    assert_string_equal(text.bytes, " 25%  5 min left");
    assert_true(td_pace_time_left(&pace, "Unpacking", 1, 4) == TD_NULL);
    td_text_fini(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cursor_overrun_is_sticky),
        cmocka_unit_test(durations_parse_without_losing_digits),
        cmocka_unit_test(durations_round_into_the_next_unit),
        cmocka_unit_test(text_is_cleaned_and_measured_in_cells),
        cmocka_unit_test(spans_agree_with_a_bitmap),
        cmocka_unit_test(sorting_is_stable_and_the_best_are_its_first),
        cmocka_unit_test(time_left_follows_the_pace_of_the_stage),
        cmocka_unit_test(xpress_repeats_and_refuses_bad_streams),
        cmocka_unit_test(a_symbol_names_only_its_own_bytes),
        cmocka_unit_test(a_filter_line_splits_only_where_a_clause_starts),
        cmocka_unit_test(a_table_reads_back_what_was_written_and_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
