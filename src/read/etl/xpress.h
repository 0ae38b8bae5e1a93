/* read/etl/xpress.h: the "plain LZ77" decompression of [MS-XCA], which compressed ETL buffers use. */
#ifndef TD_READ_ETL_XPRESS_H
#define TD_READ_ETL_XPRESS_H

#include "base/cursor.h"

/* False unless `in` expands to at least `size` bytes; exactly that many are written. */
bool td_xpress_expand(struct td_cursor in, uint8_t *out, size_t size);

#endif
