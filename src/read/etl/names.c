#include "read/etl/names.h"

static void give(struct td_builder *builder, const struct td_etl_unnamed *row, uint32_t name)
{
    if (row->below) {
        char *path = td_format("%s\\%s", td_interner_get(&builder->strings, name),
                               td_interner_get(&builder->strings, row->below));
        name = td_builder_text(builder, path);
        free(path);
    }
    td_table_update(&builder->tables[row->table], row->row, TD_OPERATION_FIELD(path), name);
}

void td_etl_names_set(struct td_etl_names *names, struct td_builder *builder, uint64_t address, uint32_t name,
                      bool is_gone)
{
    for (uint32_t next = td_map_remove(&names->newest_unnamed, address); next != TD_NONE;
         next = names->unnamed.items[next].next)
        give(builder, &names->unnamed.items[next], name);
    if (is_gone)
        td_map_remove(&names->names, address);
    else
        *td_map_at(&names->names, address) = name;
}

void td_etl_names_give(struct td_etl_names *names, struct td_builder *builder, uint64_t address,
                       struct td_etl_unnamed row)
{
    uint32_t name = td_map_get(&names->names, address);
    if (name != TD_NONE) {
        give(builder, &row, name);
    } else if (address) {
        uint32_t *newest = td_map_at(&names->newest_unnamed, address);
        row.next = *newest;
        *newest = (uint32_t)names->unnamed.count;
        td_vec_push(&names->unnamed, row);
    }
}

void td_etl_names_fini(struct td_etl_names *names)
{
    td_map_fini(&names->names);
    td_map_fini(&names->newest_unnamed);
    td_vec_free(&names->unnamed);
}
