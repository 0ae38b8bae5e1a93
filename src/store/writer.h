/* store/writer.h: makes a table from rows: in the index, as they come, or in memory. */
#ifndef TD_STORE_WRITER_H
#define TD_STORE_WRITER_H

#include "base/pool.h"
#include "store/table.h"

/* Rows stay in a ring of blocks. The newest can still be changed; helper threads are writing out the others. */
enum { TD_WRITER_RING_BLOCKS = 4 };

struct td_block_write {
    struct td_task task;
    const struct td_table_writer *writer;
    size_t number;
    struct td_block block;
    uint8_t *columns; /* NULL until it is first used */
    struct td_error error;
    bool is_started;
};

/* A change to a row that has left memory. They are gathered, and made in the file many at a time. */
struct td_patch {
    int64_t value;
    uint32_t row;
    struct td_field field;
};

/* It must stay in place. */
struct td_table_writer {
    uint8_t *ring;
    size_t row_size;
    uint32_t count;
    TD_VEC(struct td_block) blocks; /* those handed over to be written */
    TD_VEC(struct td_patch) patches;
    struct td_index_writer *index;
    const struct td_layout *layout;
    struct td_pool *pool;
    struct td_block_write writes[TD_WRITER_RING_BLOCKS];
};

void td_table_writer_init(struct td_table_writer *writer, struct td_index_writer *index, const struct td_layout *layout,
                          struct td_pool *pool);
void td_table_writer_fini(struct td_table_writer *writer);
/* Writes the remaining rows, and the list of blocks as `section`. */
void td_table_finish(struct td_table_writer *writer, size_t section);
/* Makes the changes that are still gathered, for rows that were changed after td_table_finish(). */
void td_table_flush(struct td_table_writer *writer);

/* The slow halves of the next two. */
bool td_table_make_room(struct td_table_writer *writer);
void td_table_patch(struct td_table_writer *writer, struct td_patch patch);

static inline uint8_t *td_table_ring_row(const struct td_table_writer *writer, size_t row)
{
    return writer->ring + row % ((size_t)TD_WRITER_RING_BLOCKS * TD_BLOCK_ROWS) * writer->row_size;
}

/* Adds row number `writer->count` and returns its struct, which the caller fills before the next call. */
static inline void *td_table_append(struct td_table_writer *writer)
{
    if (writer->count % TD_BLOCK_ROWS == 0 && !td_table_make_room(writer))
        return td_table_ring_row(writer, writer->count);
    td_write_ahead(td_table_ring_row(writer, writer->count));
    return td_table_ring_row(writer, writer->count++);
}

static inline void td_table_update(struct td_table_writer *writer, uint32_t row, struct td_field field, int64_t value)
{
    if (row / TD_BLOCK_ROWS >= writer->blocks.count)
        td_cell_store(td_table_ring_row(writer, row) + field.offset, field.size, value);
    else
        td_table_patch(writer, (struct td_patch){value, row, field});
}

/* Makes a table in memory from `count` structs. It must be released with td_table_free_copy(), as may a zeroed one. */
void td_table_copy_rows(struct td_table *table, const struct td_layout *layout, const void *rows, uint32_t count);
void td_table_free_copy(struct td_table *table);

#endif
