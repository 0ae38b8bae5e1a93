/* query/listing.h: the rows that a query wants, in order, without holding them all.
 *
 * Only a window of the list is kept. A row outside it costs one scan, which picks the next few after or before a row
 * whose place is known. Windows grow while the list is read through, so that takes few scans in all. */
#ifndef TD_QUERY_LISTING_H
#define TD_QUERY_LISTING_H

#include "query/spec.h"

/* Both borrow all that `query` does. This one counts the rows, and finds the first `wanted`. NULL on failure. */
struct td_listing *td_listing_new(const struct td_query *query, const struct td_order *order, size_t wanted,
                                  struct td_error *err);
/* For a caller that knows the count and the first rows. Takes `first`. */
struct td_listing *td_listing_from(const struct td_query *query, const struct td_order *order, size_t count,
                                   td_ids first);
void td_listing_free(struct td_listing *listing);

size_t td_listing_count(const struct td_listing *listing);
/* At least one row, from `position` on; that is below the count. Valid until the next call. */
struct td_batch td_listing_rows(struct td_listing *listing, size_t position);
/* The position of `row`, or the count. */
size_t td_listing_find(struct td_listing *listing, uint32_t row);

#endif
