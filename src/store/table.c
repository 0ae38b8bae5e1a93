#include "store/table.h"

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
        TD_FOR_SIZE(field.size, memcpy((uint8_t *)into + field.offset, td_table_cell(table, field, row), SIZE));
    }
}

static inline __attribute__((always_inline)) void read_cells(const struct td_table *table, struct td_field field,
                                                             struct td_batch batch, int64_t *restrict values)
{
    if (batch.spread == TD_ADJACENT) {
        const void *cells = td_table_cell(table, field, batch.rows[0]);
        for (size_t i = 0; i < batch.count; i++)
            values[i] = td_cell_value(cells, field.size, i);
    } else if (batch.spread == TD_IN_ONE_BLOCK) {
        const void *cells = td_table_cell(table, field, batch.rows[0] / TD_BLOCK_ROWS * TD_BLOCK_ROWS);
        for (size_t i = 0; i < batch.count; i++)
            values[i] = td_cell_value(cells, field.size, batch.rows[i] % TD_BLOCK_ROWS);
    } else {
        for (size_t i = 0; i < batch.count; i++)
            values[i] = td_table_get(table, field, batch.rows[i]);
    }
}

TD_VECTORISED static void read_column(const struct td_table *table, struct td_field field, struct td_batch batch,
                                      int64_t *values)
{
    if (batch.count)
        TD_FOR_SIZE(field.size, read_cells(table, (struct td_field){field.offset, SIZE}, batch, values));
}

void td_table_read(const struct td_table *table, struct td_field field, struct td_batch batch, int64_t *values)
{
    read_column(table, field, batch, values);
}
