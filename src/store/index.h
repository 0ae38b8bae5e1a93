/* store/index.h: the index file: a header that lists numbered sections, then their bytes.
 * It is in this machine's byte order and holds offsets, never pointers. What the sections mean is the model's business.
 */
#ifndef TD_STORE_INDEX_H
#define TD_STORE_INDEX_H

#include "base/file.h"

enum { TD_MAX_SECTIONS = 96, TD_SECTION_ORIGIN = TD_MAX_SECTIONS - 1 /* the path of the trace */ };

#define TD_ANY_IDENTITY UINT64_C(0)

struct td_index_header {
    char magic[8];
    uint64_t identity; /* of the trace and of the program that indexed it */
    uint64_t file_size;
    struct {
        uint64_t offset, size;
    } sections[TD_MAX_SECTIONS];
};

/* The first failure sticks and later writes do nothing, so callers check once. */
struct td_index_writer {
    int fd; /* borrowed */
    struct td_index_header header;
    struct td_error error;
};

void td_index_writer_init(struct td_index_writer *writer, int fd, uint64_t identity);
/* Sets aside `size` zeroed bytes at the end of the file and returns their offset. */
uint64_t td_index_reserve(struct td_index_writer *writer, uint64_t size);
void td_index_write(struct td_index_writer *writer, uint64_t offset, const void *bytes, size_t size);
void td_index_read(struct td_index_writer *writer, uint64_t offset, void *bytes, size_t size);
/* Sets aside room for `section` and returns its offset. */
uint64_t td_index_reserve_section(struct td_index_writer *writer, size_t section, uint64_t size);
void td_index_add_section(struct td_index_writer *writer, size_t section, const void *items, size_t count, size_t size);
bool td_index_check(const struct td_index_writer *writer, struct td_error *err);
/* Writes the header, which makes what is written so far readable. More sections may follow. */
bool td_index_commit(struct td_index_writer *writer, struct td_error *err);

struct td_index {
    struct td_mapping file;
};

/* Maps `fd`. Fails unless it is a whole index with this identity. */
bool td_index_open(struct td_index *index, int fd, uint64_t identity, struct td_error *err);
void td_index_close(struct td_index *index);

static inline uint64_t td_index_identity(const struct td_index *index)
{
    return ((const struct td_index_header *)index->file.bytes)->identity;
}

/* The items of `section`, borrowed until td_index_close(). Bounds are checked; contents are not. */
const void *td_index_section(const struct td_index *index, size_t section, size_t item_size, size_t *count);

#endif
