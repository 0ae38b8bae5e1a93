/* read/etl/names.h: the names of files or of registry keys, which events give only by a kernel address.
 * Most names come only at the end of the trace, so a row that has none yet gets the next that its address is given. */
#ifndef TD_READ_ETL_NAMES_H
#define TD_READ_ETL_NAMES_H

#include "model/builder.h"

struct td_etl_unnamed {
    enum td_table_id table;
    uint32_t row, next;
    uint32_t below; /* a path under the one that is awaited, or 0 */
};

struct td_etl_names {
    struct td_map names, newest_unnamed; /* by address */
    TD_VEC(struct td_etl_unnamed) unnamed;
};

/* From now on `address` has this name; or, if `is_gone`, it had it until now. */
void td_etl_names_set(struct td_etl_names *names, struct td_builder *builder, uint64_t address, uint32_t name,
                      bool is_gone);
/* Gives a row of operations its path, now or as soon as that is known. */
void td_etl_names_give(struct td_etl_names *names, struct td_builder *builder, uint64_t address,
                       struct td_etl_unnamed row);
void td_etl_names_fini(struct td_etl_names *names);

#endif
