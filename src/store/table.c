#include "store/table.h"

enum { RECENT_BLOCKS = 2, RECENT_ROWS = RECENT_BLOCKS * TD_BLOCK_ROWS };

/* Expands `call` once for each size that a field can have, so that each copy of a loop knows SIZE. */
#define FOR_SIZE(size, call) \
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

void td_table_writer_init(struct td_table_writer *writer, struct td_index_writer *index, const struct td_layout *layout)
{
    *writer = (struct td_table_writer){
        .index = index,
        .layout = layout,
        .recent = td_alloc(RECENT_ROWS, layout->row_size),
        .columns = td_alloc(TD_BLOCK_ROWS, layout->row_size),
    };
}

void td_table_writer_fini(struct td_table_writer *writer)
{
    free(writer->recent);
    free(writer->columns);
    td_vec_free(&writer->blocks);
}

static uint8_t *recent_row(const struct td_table_writer *writer, size_t row)
{
    return writer->recent + row % RECENT_ROWS * writer->layout->row_size;
}

static size_t column_offset(struct td_field field)
{
    return (size_t)field.offset * TD_BLOCK_ROWS;
}

static inline void gather(uint8_t *restrict column, const uint8_t *restrict cell, size_t stride, size_t rows,
                          size_t size)
{
    for (size_t i = 0; i < rows; i++)
        memcpy(column + i * size, cell + i * stride, size);
}

/* Turns `block->rows` structs into the columns of a block, and finds the time that they cover. */
static void make_block(const struct td_layout *layout, const uint8_t *rows, uint8_t *columns, struct td_block *block)
{
    for (size_t i = 0; i < layout->field_count; i++) {
        const struct td_field field = layout->fields[i];
        FOR_SIZE(field.size,
                 gather(columns + column_offset(field), rows + field.offset, layout->row_size, block->rows, SIZE));
    }
    struct td_span time = {INT64_MAX, 0};
    for (size_t i = 0; i < block->rows; i++) {
        time.start_ns = TD_MIN(time.start_ns, td_cell_value(columns + column_offset(layout->start), 8, i));
        time.end_ns = TD_MAX(time.end_ns, td_cell_value(columns + column_offset(layout->end), 8, i));
    }
    block->time = time;
}

static void write_block(struct td_table_writer *writer)
{
    const struct td_layout *layout = writer->layout;
    size_t first = writer->blocks.count * TD_BLOCK_ROWS, size = layout->row_size * TD_BLOCK_ROWS;
    struct td_block block = {td_index_reserve(writer->index, size),
                             .rows = TD_MIN(writer->count - first, TD_BLOCK_ROWS)};

    make_block(layout, recent_row(writer, first), writer->columns, &block);
    if (block.rows == TD_BLOCK_ROWS)
        td_index_write(writer->index, block.offset, writer->columns, size);
    for (size_t i = 0; block.rows < TD_BLOCK_ROWS && i < layout->field_count;
         i++) { /* the rest stays a hole in the file */
        size_t offset = column_offset(layout->fields[i]);
        td_index_write(writer->index, block.offset + offset, writer->columns + offset,
                       block.rows * layout->fields[i].size);
    }
    td_vec_push(&writer->blocks, block);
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

void *td_table_append(struct td_table_writer *writer)
{
    if (writer->count == TD_NONE) {
        td_error_set(&writer->index->error, TD_ERR_FORMAT, "a table has more than %u rows", TD_NONE - 1);
        return writer->recent;
    }
    if (writer->count - writer->blocks.count * TD_BLOCK_ROWS == RECENT_ROWS)
        write_block(writer);
    return recent_row(writer, writer->count++);
}

static inline void store(void *cell, int64_t value, size_t size)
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

static void update_in_file(struct td_table_writer *writer, uint32_t row, struct td_field field, int64_t value)
{
    struct td_block *block = &writer->blocks.items[row / TD_BLOCK_ROWS];
    uint64_t offset = column_offset(field) + (uint64_t)(row % TD_BLOCK_ROWS) * field.size;

    store(writer->columns, value, field.size);
    td_index_write(writer->index, block->offset + offset, writer->columns, field.size);
    if (field.offset == writer->layout->start.offset)
        block->time.start_ns = TD_MIN(block->time.start_ns, value);
    if (field.offset == writer->layout->end.offset)
        block->time.end_ns = TD_MAX(block->time.end_ns, value);
}

void td_table_update(struct td_table_writer *writer, uint32_t row, struct td_field field, int64_t value)
{
    if (row / TD_BLOCK_ROWS >= writer->blocks.count)
        store(recent_row(writer, row) + field.offset, value, field.size);
    else
        update_in_file(writer, row, field, value);
}

void td_table_finish(struct td_table_writer *writer, size_t section)
{
    while (writer->blocks.count * TD_BLOCK_ROWS < writer->count)
        write_block(writer);
    td_index_add_section(writer->index, section, writer->blocks.items, writer->blocks.count, sizeof(struct td_block));
}

bool td_table_open(struct td_table *table, const struct td_index *index, size_t section, const struct td_layout *layout)
{
    *table = (struct td_table){.file = index->file.bytes, .layout = layout};
    table->blocks = td_index_section(index, section, sizeof *table->blocks, &table->block_count);
    if (table->block_count > TD_NONE / TD_BLOCK_ROWS)
        return false;
    for (size_t i = 0; i < table->block_count; i++) {
        const struct td_block *block = &table->blocks[i];
        bool whole = block->rows == TD_BLOCK_ROWS || (block->rows < TD_BLOCK_ROWS && i + 1 == table->block_count);
        if (!whole || block->offset % sizeof(int64_t) || block->offset > index->file.size ||
            layout->row_size * TD_BLOCK_ROWS > index->file.size - block->offset)
            return false;
        table->count += (uint32_t)block->rows;
    }
    return true;
}

void td_table_load(const struct td_table *table, uint32_t row, void *into)
{
    for (size_t i = 0; i < table->layout->field_count; i++) {
        const struct td_field field = table->layout->fields[i];
        FOR_SIZE(field.size, memcpy((uint8_t *)into + field.offset, td_table_cell(table, field, row), SIZE));
    }
}

static inline void read_cells(const struct td_table *table, struct td_field field, struct td_batch batch,
                              int64_t *restrict values)
{
    if (batch.adjacent) {
        const void *cells = td_table_cell(table, field, batch.rows[0]);
        for (size_t i = 0; i < batch.count; i++)
            values[i] = td_cell_value(cells, field.size, i);
    } else {
        for (size_t i = 0; i < batch.count; i++)
            values[i] = td_table_get(table, field, batch.rows[i]);
    }
}

void td_table_read(const struct td_table *table, struct td_field field, struct td_batch batch, int64_t *values)
{
    if (batch.count)
        FOR_SIZE(field.size, read_cells(table, (struct td_field){field.offset, SIZE}, batch, values));
}
