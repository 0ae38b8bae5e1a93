#include "model/builder.h"
#include "model/trace.h"

#include <search.h>

struct live {
    struct td_extent extent;
    enum td_table_id table;
    uint32_t row, first_row;
    struct td_operation first; /* as it was added */
};

static uint64_t last_byte(struct td_extent extent)
{
    return extent.address + TD_MIN(extent.size - (extent.size > 0), UINT64_MAX - extent.address);
}

/* Extents that overlap are equal. */
static int compare_extents(const void *left, const void *right)
{
    const struct td_extent *a = left, *b = right;
    if (a->process != b->process || a->arena != b->arena)
        return a->process != b->process ? TD_COMPARE(a->process, b->process) : TD_COMPARE(a->arena, b->arena);
    return last_byte(*a) < b->address ? -1 : a->address > last_byte(*b);
}

static uint32_t add_live(struct td_builder *builder, struct live live, uint64_t address, uint64_t size)
{
    live.extent.address = address;
    live.extent.size = size;
    live.first.offset = (int64_t)address;
    live.first.size = (int64_t)(size & INT64_MAX);
    live.row = td_operation_add(builder, live.table, &live.first);
    if (live.first_row == TD_NONE)
        live.first_row = live.row;
    else
        td_vec_push(&builder->allocations.remainders, (struct td_remainder){live.table, live.row, live.first_row});
    struct live *kept = td_duplicate(&live, 1, sizeof live);
    if (!tsearch(kept, &builder->allocations.live, compare_extents))
        free(kept);
    return live.row;
}

/* The row keeps the part that is freed, and what lies on either side of that gets rows of its own. */
static void free_part(struct td_builder *builder, const struct live *live, struct td_extent freed, int64_t time_ns)
{
    struct td_table_writer *table = &builder->tables[live->table];
    uint64_t first = TD_MAX(freed.address, live->extent.address),
             last = TD_MIN(last_byte(freed), last_byte(live->extent));

    td_table_update(table, live->row, TD_OPERATION_FIELD(end_ns), td_builder_advance(builder, time_ns));
    td_table_update(table, live->row, TD_OPERATION_FIELD(known), live->first.known | TD_SAW_END);
    if (first == live->extent.address && last == last_byte(live->extent))
        return;
    td_table_update(table, live->row, TD_OPERATION_FIELD(offset), (int64_t)first);
    td_table_update(table, live->row, TD_OPERATION_FIELD(size), (int64_t)((last - first + 1) & INT64_MAX));
    if (first > live->extent.address)
        add_live(builder, *live, live->extent.address, first - live->extent.address);
    if (last < last_byte(live->extent))
        add_live(builder, *live, last + 1, last_byte(live->extent) - last);
}

void td_allocation_free(struct td_builder *builder, struct td_extent extent, int64_t time_ns)
{
    for (void *found; (found = tfind(&extent, &builder->allocations.live, compare_extents)) != NULL;) {
        struct live *live = *(struct live **)found;
        tdelete(live, &builder->allocations.live, compare_extents);
        free_part(builder, live, extent.size ? extent : live->extent, time_ns);
        free(live);
    }
}

uint32_t td_allocation_add(struct td_builder *builder, enum td_table_id table, struct td_extent extent,
                           struct td_operation row)
{
    td_allocation_free(builder, extent, row.end_ns);
    row.process = extent.process;
    row.known &= TD_SAW_START;
    return add_live(builder, (struct live){extent, table, TD_NONE, TD_NONE, row}, extent.address, extent.size);
}

void td_allocations_write(struct td_builder *builder)
{
    while (builder->allocations.live) {
        struct live *live = *(struct live **)builder->allocations.live;
        td_table_update(&builder->tables[live->table], live->row, TD_OPERATION_FIELD(end_ns),
                        builder->facts.duration_ns);
        tdelete(live, &builder->allocations.live, compare_extents);
        free(live);
    }
}

void td_allocations_share_stacks(struct td_builder *builder, const struct td_trace *trace)
{
    for (size_t i = 0; i < builder->allocations.remainders.count; i++) {
        const struct td_remainder *part = &builder->allocations.remainders.items[i];
        td_table_update(&builder->tables[part->table], part->row, TD_OPERATION_FIELD(stack),
                        td_table_get(&trace->tables[part->table], TD_OPERATION_FIELD(stack), part->first_row));
    }
    td_table_flush(&builder->tables[TD_MEMORY]);
    td_table_flush(&builder->tables[TD_HEAP]);
}

void td_allocations_fini(struct td_allocations *allocations)
{
    tdestroy(allocations->live, free);
    td_vec_free(&allocations->remainders);
}
