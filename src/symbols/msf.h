/* symbols/msf.h: the container of a PDB file: numbered streams, each scattered over blocks. */
#ifndef TD_SYMBOLS_MSF_H
#define TD_SYMBOLS_MSF_H

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

struct td_msf {
    struct td_cursor file;
    uint32_t block_size, stream_count;
    struct td_text directory;
    size_t *lists;   /* for each stream, where its blocks are listed in the directory */
    uint64_t budget; /* of bytes still to be read, so that streams that share blocks cannot make endless work */
};

/* It must be closed either way. */
bool td_msf_open(struct td_msf *msf, struct td_cursor file, struct td_error *err);
void td_msf_close(struct td_msf *msf);
/* Replaces `into` with at most `most` bytes of a stream. Empty if there is no such stream; overrun if it is damaged. */
struct td_cursor td_msf_read(struct td_msf *msf, uint32_t stream, uint64_t most, struct td_text *into);

#endif
