#include "query/result.h"

#include <stdio.h>

void td_result_keep_columns(struct td_result *result, size_t count)
{
    while (result->columns.count > count) {
        struct td_result_column *column = &result->columns.items[--result->columns.count];
        td_reader_fini(&column->reader);
        td_vec_free(&column->values);
    }
}

void td_result_fini(struct td_result *result)
{
    td_result_keep_columns(result, 0);
    td_vec_free(&result->columns);
    td_vec_free(&result->rows);
    td_listing_free(result->listing);
    result->listing = NULL;
}

struct td_result_column *td_result_add_column(struct td_result *result, const char *name, enum td_unit unit)
{
    td_vec_push(&result->columns, (struct td_result_column){.unit = unit});
    struct td_result_column *column = &td_vec_last(&result->columns);
    snprintf(column->name, sizeof column->name, "%s", name);
    return column;
}

void td_result_add_row(struct td_result *result, const int64_t *values)
{
    for (size_t i = 0; i < result->columns.count; i++)
        td_vec_push(&result->columns.items[i].values, values[i]);
    td_vec_push(&result->rows, (uint32_t)result->rows.count);
}

void td_result_add_thread_columns(struct td_result *result)
{
    td_result_add_column(result, "process", TD_UNIT_TEXT);
    td_result_add_column(result, "pid", TD_UNIT_ID);
    td_result_add_column(result, "thread", TD_UNIT_TEXT);
    td_result_add_column(result, "tid", TD_UNIT_ID);
}

void td_result_thread_values(const struct td_trace *trace, uint32_t thread, int64_t values[4])
{
    const struct td_life life = td_trace_thread(trace, thread);
    values[0] = td_value_of_text(life.process_name);
    values[1] = td_value_of_id(life.pid);
    values[2] = td_value_of_text(life.name);
    values[3] = td_value_of_id(life.tid);
}

struct td_batch td_result_rows(const struct td_result *result, size_t position)
{
    if (result->listing)
        return td_listing_rows(result->listing, position);
    return (struct td_batch){result->rows.items + position, result->rows.count - position, TD_SCATTERED};
}

void td_result_read(const struct td_result *result, size_t column, struct td_batch rows, int64_t *values)
{
    const struct td_result_column *from = &result->columns.items[column];
    if (from->reader.column) {
        td_reader_read(&from->reader, rows, values);
        return;
    }
    for (size_t i = 0; i < rows.count; i++)
        values[i] = rows.rows[i] < from->values.count ? from->values.items[rows.rows[i]] : TD_NULL;
}

int64_t td_result_get(const struct td_result *result, size_t column, size_t position)
{
    int64_t value = TD_NULL;
    td_result_read(result, column, (struct td_batch){td_result_rows(result, position).rows, 1, TD_SCATTERED}, &value);
    return value;
}

bool td_result_is_clipped(const struct td_result *result, size_t column, uint32_t row)
{
    const struct td_reader *reader = &result->columns.items[column].reader;
    return reader->column && td_reader_is_clipped(reader, row);
}

void td_result_sort(struct td_result *result, size_t column, bool descending)
{
    size_t count = result->rows.count;
    int64_t *values = td_resize(NULL, count, sizeof *values);
    td_result_read(result, column, (struct td_batch){result->rows.items, count, TD_SCATTERED}, values);
    td_value_sort(result->source, result->columns.items[column].unit, descending, values, result->rows.items, count);
    free(values);
}

static bool add_table_column(struct td_result *result, const struct td_query *query, const struct td_item *item,
                             struct td_error *err)
{
    struct td_result_column *column = td_result_add_column(result, item->name, TD_UNIT_COUNT);
    if (item->total >= TD_TOTAL_SHARE) /* a single row has none */
        return true;
    bool ok = td_reader_init(&column->reader, query, item->key, err);
    column->unit = column->reader.unit;
    return ok;
}

bool td_result_of_rows(struct td_result *result, const struct td_query *query, const struct td_items *columns,
                       struct td_listing *listing, struct td_error *err)
{
    bool ok = listing != NULL;
    *result = (struct td_result){.source = query->source, .listing = listing};
    for (size_t i = 0; ok && i < columns->count; i++)
        ok = add_table_column(result, query, &columns->items[i], err);
    if (!ok)
        td_result_fini(result);
    return ok;
}
