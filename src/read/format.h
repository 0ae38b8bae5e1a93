/* read/format.h: the trace formats, told apart by content. */
#ifndef TD_READ_FORMAT_H
#define TD_READ_FORMAT_H

#include "model/builder.h"
#include "store/cache.h"

enum { TD_FORMAT_HEAD_SIZE = 4096, TD_MAX_FILES = 64 };

/* A file that describes events. */
struct td_manifest {
    const char *path;
    struct td_cursor bytes;
};

/* The files of one recording, all of one format, and how to read them. */
struct td_input {
    struct td_cursor files[TD_MAX_FILES];
    struct td_manifest manifests[TD_MAX_FILES];
    size_t file_count, manifest_count;
    const struct td_cache_entry *cache; /* for scratch files */
    bool lists_events;
    bool is_surveyed; /* the reader may look through the files before it decodes them */
};

typedef TD_VEC(uint64_t) td_addresses;

struct td_scrubbing {
    int fd;
    /* Appends the frames, leaf first, of the dump whose registers are at that offset. */
    void (*add_frames)(void *context, uint64_t registers_at, td_addresses *addresses);
    void *context;
    const struct td_progress *progress;
};

struct td_format {
    const char *name, *extension;
    /* 0 unless `head`, the file's first TD_FORMAT_HEAD_SIZE bytes, is of this format. Otherwise how likely it is
     * to be the trace that the user wants, among several in an archive. */
    int (*recognize)(struct td_cursor head);
    /* Whether two files are parts of one recording. NULL for a format whose recordings are one file. */
    bool (*belongs_with)(struct td_cursor head, struct td_cursor main_head);
    bool (*read)(struct td_builder *builder, const struct td_input *input, struct td_error *err);
    /* Writes a copy that has frames in place of its dumps; or nothing, if it can have none. May be NULL. */
    bool (*scrub)(struct td_cursor file, const struct td_scrubbing *scrubbing, struct td_error *err);
};

extern const struct td_format td_format_etl, td_format_perf;

/* NULL if the content is of no format that can be read. */
const struct td_format *td_format_of(struct td_cursor head, int *likelihood);

#endif
