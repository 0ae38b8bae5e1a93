/* store/table.h: rows, stored by column in blocks of TD_BLOCK_ROWS.
 *
 * A row type is a struct. A field that lies `offset` bytes into the struct has its column
 * `offset * TD_BLOCK_ROWS` bytes into each block. Each block knows the time that its rows cover, so scans can skip it.
 */
#ifndef TD_STORE_TABLE_H
#define TD_STORE_TABLE_H

#include "base/spans.h"
#include "store/index.h"

enum { TD_BLOCK_ROWS = 4096 };

/* The size gives the type: 8 is int64_t (or TD_NULL), 4 an id (or TD_NONE), 2 int16_t (or INT16_MIN), 1 uint8_t. */
struct td_field {
    uint8_t offset, size;
};

#define TD_FIELD(type, member) \
    { \
        offsetof(type, member), sizeof((type *)NULL)->member \
    }

/* Expands `call` once for each size that a field can have, so that each copy of a loop knows SIZE. */
#define TD_FOR_SIZE(size, call) \
    do { \
        if ((size) == 8) { \
            enum { SIZE = 8 }; \
            call; \
        } else if ((size) == 4) { \
            enum { SIZE = 4 }; \
            call; \
        } else if ((size) == 2) { \
            enum { SIZE = 2 }; \
            call; \
        } else { \
            enum { SIZE = 1 }; \
            call; \
        } \
    } while (0)

struct td_layout {
    size_t row_size;
    const struct td_field *fields;
    size_t field_count;
    struct td_field start, end; /* of the time that a row covers */
};

struct td_block {
    uint64_t offset, rows;
    struct td_span time;
};

/* A read-only view, safe from any thread. Every `row` below must be less than `count`. */
struct td_table {
    const uint8_t *file;
    const struct td_layout *layout;
    const struct td_block *blocks;
    size_t block_count;
    uint32_t count;
    void *memory; /* of a copy */
};

/* False if the blocks do not fit the file. */
bool td_table_open(struct td_table *table, const struct td_index *index, size_t section,
                   const struct td_layout *layout);

static inline const uint8_t *td_table_block(const struct td_table *table, size_t block)
{
    return table->file + table->blocks[block].offset;
}

/* The cell of `row`. Those of the later rows of its block follow it. */
static inline const void *td_table_cell(const struct td_table *table, struct td_field field, uint32_t row)
{
    return td_table_block(table, row / TD_BLOCK_ROWS) + (size_t)field.offset * TD_BLOCK_ROWS +
           (size_t)(row % TD_BLOCK_ROWS) * field.size;
}

static inline int64_t td_cell_value(const void *cells, size_t size, size_t i)
{
    if (size == 8)
        return ((const int64_t *)cells)[i];
    if (size == 4)
        return ((const uint32_t *)cells)[i] == TD_NONE ? TD_NULL : ((const uint32_t *)cells)[i];
    if (size == 2)
        return ((const int16_t *)cells)[i] == INT16_MIN ? TD_NULL : ((const int16_t *)cells)[i];
    return ((const uint8_t *)cells)[i];
}

static inline void td_cell_store(void *cell, size_t size, int64_t value)
{
    if (size == 8)
        *(int64_t *)cell = value;
    else if (size == 4)
        *(uint32_t *)cell = (uint32_t)value;
    else if (size == 2)
        *(int16_t *)cell = (int16_t)value;
    else
        *(uint8_t *)cell = (uint8_t)value;
}

static inline int64_t td_table_get(const struct td_table *table, struct td_field field, uint32_t row)
{
    return td_cell_value(td_table_cell(table, field, row), field.size, 0);
}

/* Fills the struct of `row`. */
void td_table_load(const struct td_table *table, uint32_t row, void *into);

enum td_spread { TD_SCATTERED, TD_IN_ONE_BLOCK, TD_ADJACENT /* and in one block */ };

/* Some rows of one table. */
struct td_batch {
    const uint32_t *rows;
    size_t count;
    enum td_spread spread;
};

void td_table_read(const struct td_table *table, struct td_field field, struct td_batch batch, int64_t *values);

#endif
