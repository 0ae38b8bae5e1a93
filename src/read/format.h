/* read/format.h: the trace formats, told apart by content. */
#ifndef TD_READ_FORMAT_H
#define TD_READ_FORMAT_H

#include "model/builder.h"

enum { TD_FORMAT_HEAD_SIZE = 4096 };

struct td_format {
    const char *name;
    /* 0 unless `head`, the file's first TD_FORMAT_HEAD_SIZE bytes, is of this format. Otherwise how likely it is
     * to be the trace that the user wants, among several in an archive. */
    int (*recognize)(struct td_cursor head);
    bool (*read)(struct td_builder *builder, struct td_cursor file, struct td_error *err);
};

extern const struct td_format td_format_etl, td_format_perf;

/* NULL if the content is of no format that can be read. */
const struct td_format *td_format_of(struct td_cursor head, int *likelihood);

#endif
