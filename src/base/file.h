/* base/file.h: opening, mapping and writing files. */
#ifndef TD_BASE_FILE_H
#define TD_BASE_FILE_H

#include "base/cursor.h"
#include "base/error.h"

#include <sys/stat.h>

struct td_mapping {
    void *bytes; /* NULL when empty */
    size_t size;
};

/* Opens `path` for reading if it is a regular file. A device or a pipe is refused without being opened. */
bool td_file_open(const char *path, int *fd, struct stat *status, struct td_error *err);
bool td_file_write_at(int fd, const void *bytes, size_t size, uint64_t offset, struct td_error *err);

/* Fails if the disk that a scratch file is on is nearly full. */
bool td_file_check_room(int fd, struct td_error *err);

/* The path with its links resolved, for the caller to free. Of a file that is gone, those of its folder. */
char *td_file_absolute(const char *path);
/* Folds into `hash` what changes when a file is written or replaced, even by one of the same size and date. */
uint64_t td_file_stamp(uint64_t hash, const struct stat *status);

/* Maps all of `fd` read-only. The mapping outlives the descriptor. */
bool td_mapping_open(struct td_mapping *mapping, int fd, struct td_error *err);
/* The same, but it may be changed in memory, as libelf does. */
bool td_mapping_open_copy(struct td_mapping *mapping, int fd, struct td_error *err);
void td_mapping_close(struct td_mapping *mapping);

static inline struct td_cursor td_mapping_cursor(const struct td_mapping *mapping)
{
    return td_cursor_over(mapping->bytes, mapping->size);
}

#endif
