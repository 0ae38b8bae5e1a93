/* query/ranker.h: an order of single rows, as keys that ascend. Unknown values come last. Safe from any thread. */
#ifndef TD_QUERY_RANKER_H
#define TD_QUERY_RANKER_H

#include "query/reader.h"
#include "query/spec.h"

struct td_ranker {
    struct td_column column;
    struct td_reader reader;
    uint32_t *ranks; /* for text, the place in the alphabet of each value that the query's rows have */
    size_t rank_count;
    uint64_t flip;
};

/* With no column, the order is by time. The ranker must stay in place. A zeroed one may be finished too. */
bool td_ranker_init(struct td_ranker *ranker, const struct td_query *query, const struct td_order *order,
                    struct td_error *err);
void td_ranker_fini(struct td_ranker *ranker);
void td_ranker_read(const struct td_ranker *ranker, struct td_batch batch, uint64_t *keys);

#endif
