/* store/shelf.h: what a cache folder holds, and keeping that within its limit.
 * Only files that are named as indexes and their memos are ever touched, since the folder may hold others. */
#ifndef TD_STORE_SHELF_H
#define TD_STORE_SHELF_H

#include "base/text.h"

/* One index, with its memos. */
struct td_shelved {
    uint64_t id;
    int64_t size_bytes, used_ns; /* on the disk; since 1970 */
    TD_VEC(char *) paths;
};

/* The most recently used first. */
typedef TD_VEC(struct td_shelved) td_shelf;

/* Fills the empty `shelf`. A folder that is not there is empty. */
bool td_shelf_list(td_shelf *shelf, const char *folder, struct td_error *err);
void td_shelf_fini(td_shelf *shelf);

/* Appends the path of the trace that it was made from, if that can be told. */
void td_shelved_add_trace(const struct td_shelved *item, struct td_text *path);
/* A program that has it open is not disturbed. */
bool td_shelved_remove(const struct td_shelved *item, struct td_error *err);

/* Removes the least recently used until the rest fit `limit_bytes`. The index `kept_id` always stays. */
void td_shelf_trim(const char *folder, int64_t limit_bytes, uint64_t kept_id);

#endif
