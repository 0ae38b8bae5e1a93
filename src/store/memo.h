/* store/memo.h: results that took long to work out from one index, kept in a file beside it.
 * A memo has a checksum, so what it holds needs no further checks. Failing to keep one is no error. */
#ifndef TD_STORE_MEMO_H
#define TD_STORE_MEMO_H

#include "store/index.h"

struct td_memo_name {
    const char *index_path; /* NULL if nothing is kept */
    const char *suffix;
    uint64_t identity;
};

#define TD_MEMO_PART(items, count) td_cursor_over(items, (count) * sizeof *(items))

void td_memo_write(struct td_memo_name name, const struct td_cursor *parts, size_t count);
/* Fills `parts`, which last until td_index_close(). False if there is no such memo, or it is stale or damaged. */
bool td_memo_open(struct td_index *memo, struct td_memo_name name, struct td_cursor *parts, size_t count);

#endif
