#include "store/writer.h"

#include "base/sort.h"

enum {
    OPEN_BLOCKS = 2,
    MOST_PATCHES = 1 << 17,
    /* Few enough rows that they stay in the nearest cache while each of their fields is copied. */
    TILE_ROWS = 128,
};

void td_table_writer_init(struct td_table_writer *writer, struct td_index_writer *index, const struct td_layout *layout,
                          struct td_pool *pool)
{
    *writer = (struct td_table_writer){.row_size = layout->row_size, .index = index, .layout = layout, .pool = pool};
}

static size_t column_offset(struct td_field field)
{
    return (size_t)field.offset * TD_BLOCK_ROWS;
}

static inline void gather(uint8_t *restrict column, const uint8_t *restrict cell, size_t stride, size_t rows,
                          size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < rows; i++)
        memcpy(column + i * size, cell + i * stride, size);
}

/* Turns `block->rows` structs into the columns of a block, and finds the time that they cover. */
static void make_block(const struct td_layout *layout, const uint8_t *rows, uint8_t *columns, struct td_block *block)
{
    for (size_t first = 0; first < block->rows; first += TILE_ROWS) {
        for (size_t i = 0; i < layout->field_count; i++) {
            const struct td_field field = layout->fields[i];
            TD_FOR_SIZE(field.size, gather(columns + column_offset(field) + first * SIZE,
                                           rows + first * layout->row_size + field.offset, layout->row_size,
                                           TD_MIN(block->rows - first, TILE_ROWS), SIZE));
        }
    }
    struct td_span time = {INT64_MAX, 0};
    for (size_t i = 0; i < block->rows; i++) {
        time.start_ns = TD_MIN(time.start_ns, td_cell_value(columns + column_offset(layout->start), 8, i));
        time.end_ns = TD_MAX(time.end_ns, td_cell_value(columns + column_offset(layout->end), 8, i));
    }
    block->time = time;
}

static void write_block(void *context)
{
    struct td_block_write *write = context;
    const struct td_layout *layout = write->writer->layout;
    struct td_block *block = &write->block;
    int fd = write->writer->index->fd;

    make_block(layout, td_table_ring_row(write->writer, write->number * TD_BLOCK_ROWS), write->columns, block);
    if (block->rows == TD_BLOCK_ROWS) {
        td_file_write_at(fd, write->columns, layout->row_size * TD_BLOCK_ROWS, block->offset, &write->error);
        return;
    }
    for (size_t i = 0; i < layout->field_count; i++) { /* the rest stays a hole in the file */
        size_t offset = column_offset(layout->fields[i]);
        td_file_write_at(fd, write->columns + offset, block->rows * layout->fields[i].size, block->offset + offset,
                         &write->error);
    }
}

static void await_write(struct td_table_writer *writer, struct td_block_write *write)
{
    if (!write->is_started)
        return;
    td_pool_wait(writer->pool, &write->task);
    write->is_started = false;
    writer->blocks.items[write->number] = write->block;
    if (write->error.code != TD_OK)
        writer->index->error = write->error;
}

static void await_writes(struct td_table_writer *writer)
{
    for (size_t i = 0; i < TD_WRITER_RING_BLOCKS; i++)
        await_write(writer, &writer->writes[i]);
}

static void start_write(struct td_table_writer *writer)
{
    size_t number = writer->blocks.count;
    struct td_block_write *write = &writer->writes[number % TD_WRITER_RING_BLOCKS];
    if (!write->columns)
        write->columns = td_alloc(TD_BLOCK_ROWS, writer->row_size);
    write->writer = writer;
    write->number = number;
    write->block = (struct td_block){td_index_reserve(writer->index, writer->row_size * TD_BLOCK_ROWS),
                                     .rows = TD_MIN(writer->count - number * TD_BLOCK_ROWS, TD_BLOCK_ROWS)};
    write->is_started = true;
    td_vec_push(&writer->blocks, write->block);
    td_pool_start(writer->pool, &write->task, write_block, write);
}

bool td_table_make_room(struct td_table_writer *writer)
{
    size_t number = writer->count / TD_BLOCK_ROWS;
    if (!writer->ring)
        writer->ring = td_alloc((size_t)TD_WRITER_RING_BLOCKS * TD_BLOCK_ROWS, writer->row_size);
    await_write(writer, &writer->writes[number % TD_WRITER_RING_BLOCKS]);
    if (number == TD_NONE / TD_BLOCK_ROWS)
        return td_fail(&writer->index->error, TD_ERR_FORMAT, "a table has more than %u rows", writer->count);
    if (number >= OPEN_BLOCKS)
        start_write(writer);
    return true;
}

/* Makes patches that all lie in one column of one block, in the order of their rows. */
static void patch_column(struct td_table_writer *writer, const uint32_t *order, size_t count)
{
    const struct td_patch *patches = writer->patches.items, *first = &patches[order[0]];
    struct td_block *block = &writer->blocks.items[first->row / TD_BLOCK_ROWS];
    const struct td_field field = first->field;
    uint64_t offset = block->offset + column_offset(field) + (uint64_t)(first->row % TD_BLOCK_ROWS) * field.size;
    size_t size = (size_t)(patches[order[count - 1]].row - first->row + 1) * field.size;
    int64_t cells[TD_BLOCK_ROWS];

    if (count > 1)
        td_index_read(writer->index, offset, cells, size);
    for (size_t i = 0; i < count; i++) {
        const struct td_patch *patch = &patches[order[i]];
        td_cell_store((uint8_t *)cells + (size_t)(patch->row - first->row) * field.size, field.size, patch->value);
        if (field.offset == writer->layout->start.offset)
            block->time.start_ns = TD_MIN(block->time.start_ns, patch->value);
        if (field.offset == writer->layout->end.offset)
            block->time.end_ns = TD_MAX(block->time.end_ns, patch->value);
    }
    td_index_write(writer->index, offset, cells, size);
}

void td_table_flush(struct td_table_writer *writer)
{
    size_t count = writer->patches.count;
    uint64_t *places = td_resize(NULL, count, sizeof *places);
    uint32_t *order = td_resize(NULL, count, sizeof *order);

    await_writes(writer);
    for (uint32_t i = 0; i < count; i++) {
        places[i] = (uint64_t)writer->patches.items[i].field.offset << 32 | writer->patches.items[i].row;
        order[i] = i;
    }
    td_sort(places, order, count);
    for (size_t first = 0, past = 0; first < count; first = past) {
        while (past < count && places[past] / TD_BLOCK_ROWS == places[first] / TD_BLOCK_ROWS)
            past++;
        patch_column(writer, order + first, past - first);
    }
    writer->patches.count = 0;
    free(places);
    free(order);
}

void td_table_patch(struct td_table_writer *writer, struct td_patch patch)
{
    td_vec_push(&writer->patches, patch);
    if (writer->patches.count == MOST_PATCHES)
        td_table_flush(writer);
}

void td_table_finish(struct td_table_writer *writer, size_t section)
{
    while (writer->blocks.count * TD_BLOCK_ROWS < writer->count)
        start_write(writer);
    td_table_flush(writer);
    td_index_add_section(writer->index, section, writer->blocks.items, writer->blocks.count, sizeof(struct td_block));
}

void td_table_writer_fini(struct td_table_writer *writer)
{
    await_writes(writer);
    for (size_t i = 0; i < TD_WRITER_RING_BLOCKS; i++)
        free(writer->writes[i].columns);
    free(writer->ring);
    td_vec_free(&writer->blocks);
    td_vec_free(&writer->patches);
}

void td_table_copy_rows(struct td_table *table, const struct td_layout *layout, const void *rows, uint32_t count)
{
    size_t block_count = ((size_t)count + TD_BLOCK_ROWS - 1) / TD_BLOCK_ROWS, size = layout->row_size * TD_BLOCK_ROWS;
    struct td_block *blocks = td_alloc(block_count, sizeof *blocks + size);
    for (size_t i = 0; i < block_count; i++) {
        blocks[i].offset = block_count * sizeof *blocks + i * size;
        blocks[i].rows = TD_MIN(count - i * TD_BLOCK_ROWS, TD_BLOCK_ROWS);
        make_block(layout, (const uint8_t *)rows + i * size, (uint8_t *)blocks + blocks[i].offset, &blocks[i]);
    }
    *table = (struct td_table){(const uint8_t *)blocks, layout, blocks, block_count, count, blocks};
}

void td_table_free_copy(struct td_table *table)
{
    free(table->memory);
    *table = (struct td_table){0};
}
