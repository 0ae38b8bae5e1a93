#include "model/queues.h"

#include "base/sort.h"
#include "model/activities.h"

/* The rows that have both their times, in the order of one. */
static uint32_t *sort_by(const struct td_table *table, struct td_field time, size_t *count)
{
    uint64_t *keys = td_alloc(table->count, sizeof *keys);
    uint32_t *rows = td_alloc(table->count, sizeof *rows);
    *count = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        keys[*count] = (uint64_t)td_table_get(table, time, row);
        rows[*count] = row;
        *count += (td_table_get(table, TD_OPERATION_FIELD(known), row) & TD_SAW_END) != 0;
    }
    td_sort(keys, rows, *count);
    free(keys);
    return rows;
}

void td_queues_measure(struct td_table_writer *disk, const struct td_trace *trace)
{
    const struct td_table *table = &trace->tables[TD_DISK];
    size_t count;
    uint32_t *starts = sort_by(table, TD_OPERATION_FIELD(start_ns), &count),
             *ends = sort_by(table, TD_OPERATION_FIELD(end_ns), &count);
    bool *is_queued = td_alloc(table->count, sizeof *is_queued);
    struct td_map depths = {0}; /* by disk */

    for (size_t i = 0, ended = 0; i < count; i++) {
        int64_t start_ns = td_table_get(table, TD_OPERATION_FIELD(start_ns), starts[i]);
        for (; ended < count && td_table_get(table, TD_OPERATION_FIELD(end_ns), ends[ended]) <= start_ns; ended++)
            if (is_queued[ends[ended]])
                --*td_map_at(&depths, (uint64_t)td_table_get(table, TD_OPERATION_FIELD(disk), ends[ended]));
        uint32_t *depth = td_map_at(&depths, (uint64_t)td_table_get(table, TD_OPERATION_FIELD(disk), starts[i]));
        *depth = *depth == TD_NONE ? 0 : *depth;
        td_table_update(disk, starts[i], TD_OPERATION_FIELD(queue_depth), *depth);
        *depth += is_queued[starts[i]] = td_table_get(table, TD_OPERATION_FIELD(end_ns), starts[i]) > start_ns;
    }
    td_table_flush(disk);
    td_map_fini(&depths);
    free(is_queued);
    free(starts);
    free(ends);
}
