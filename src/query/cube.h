/* query/cube.h: one scan's worth of everything that a pivot can open: the totals of each innermost group, and its
 * first rows. Opening a group then adds up those beneath it, at a cost that follows the groups and not the rows.
 * What a cube cannot answer, such as a percentile or anything with too many groups, takes a scan as usual. */
#ifndef TD_QUERY_CUBE_H
#define TD_QUERY_CUBE_H

#include "query/result.h"

/* NULL on failure. */
struct td_cube *td_cube_new(const struct td_query *query, const struct td_spec *spec, const struct td_order *row_order,
                            struct td_error *err);
void td_cube_free(struct td_cube *cube);

/* As td_result_of_groups() and td_listing_new(), for the cube's own query with matches on some of its groups.
 * The groups and totals of `spec` must be among the cube's. */
bool td_cube_groups(const struct td_cube *cube, struct td_result *result, const struct td_query *query,
                    const struct td_spec *spec, struct td_error *err);
struct td_listing *td_cube_rows(const struct td_cube *cube, const struct td_query *query, struct td_error *err);

#endif
