/* model/allocations.h: matches frees to allocations, for the tables `memory` and `heap`.
 * An allocation that is freed in part is split into rows, so that each row has one end and the sizes still add up. */
#ifndef TD_MODEL_ALLOCATIONS_H
#define TD_MODEL_ALLOCATIONS_H

#include "base/memory.h"
#include "model/rows.h"

struct td_builder;
struct td_trace;

/* Addresses are told apart by process and arena: reserved address space, committed memory, or one heap. */
struct td_extent {
    uint32_t process;
    uint64_t arena;
    uint64_t address, size;
};

enum { TD_ARENA_COMMITTED, TD_ARENA_RESERVED };

/* A row that was split off another. */
struct td_remainder {
    enum td_table_id table;
    uint32_t row, first_row;
};

struct td_allocations {
    void *live; /* a tree of tsearch() */
    TD_VEC(struct td_remainder) remainders;
};

/* Whatever lay there is taken to be freed. Returns the row. */
uint32_t td_allocation_add(struct td_builder *builder, enum td_table_id table, struct td_extent extent,
                           struct td_operation row);
/* Frees these bytes. With a size of 0, it frees all of the allocation that holds the address. */
void td_allocation_free(struct td_builder *builder, struct td_extent extent, int64_t time_ns);

/* Makes those that were never freed last to the end of the trace. */
void td_allocations_write(struct td_builder *builder);
/* Gives each remainder its allocation's stack, which may have come late. `trace` maps what has been written. */
void td_allocations_share_stacks(struct td_builder *builder, const struct td_trace *trace);
void td_allocations_fini(struct td_allocations *allocations);

#endif
