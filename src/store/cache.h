/* store/cache.h: the folder that keeps indexes. Its files are private to the user and appear by rename. */
#ifndef TD_STORE_CACHE_H
#define TD_STORE_CACHE_H

#include "base/file.h"
#include "base/text.h"

/* The place of one trace's index. */
struct td_cache_entry {
    char *folder;
    char *path;        /* NULL when the index cannot be kept, and lasts only while it is open */
    char *draft_path;  /* the index being written, if it has a name */
    uint64_t identity; /* changes with the trace and with the program */
    bool chosen;       /* the user named the folder */
};

/* `folder` is NULL for the default, $XDG_CACHE_HOME/tracedig. */
void td_cache_entry_init(struct td_cache_entry *entry, const char *folder, const char *trace_path,
                         const struct stat *trace);
/* Removes a draft that was not published. */
void td_cache_entry_fini(struct td_cache_entry *entry);

/* Opens the index that is there, if it is the user's own, or returns -1. */
int td_cache_open(const struct td_cache_entry *entry);
/* Creates the file for a new index. If the default folder is unusable, that is a nameless file in $TMPDIR. */
bool td_cache_draft(struct td_cache_entry *entry, int *fd, struct td_error *err);
bool td_cache_publish(struct td_cache_entry *entry, struct td_error *err);
/* Creates a nameless file in the entry's folder. */
bool td_cache_scratch(const struct td_cache_entry *entry, int *fd, struct td_error *err);

/* Small results that belong to one index are kept beside it, as its path followed by `suffix`. Failing to is no error.
 */
void td_cache_write_beside(const char *index_path, const char *suffix, const struct td_text *text);

#endif
