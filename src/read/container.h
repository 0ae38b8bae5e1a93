/* read/container.h: gets a recording out of a compressed file or an archive. */
#ifndef TD_READ_CONTAINER_H
#define TD_READ_CONTAINER_H

#include "base/file.h"
#include "read/format.h"

/* A zeroed one is empty. */
struct td_unpacked {
    TD_VEC(struct td_mapping) files, parts; /* the second as in td_rewriting */
    TD_VEC(char *) notices;                 /* of what was left out */
};

/* Adds the likeliest trace that `file` holds, and then the other parts of its recording. They are kept in `cache`. */
bool td_container_unpack(struct td_cursor file, const struct td_cache_entry *cache, const struct td_progress *progress,
                         struct td_unpacked *unpacked, struct td_error *err);
/* Whether it is "data.N", as perf names the files of a folder. */
bool td_is_part_name(const char *name);
void td_unpacked_fini(struct td_unpacked *unpacked);

#endif
