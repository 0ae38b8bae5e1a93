/* read/container.h: gets a trace out of a compressed file or an archive. */
#ifndef TD_READ_CONTAINER_H
#define TD_READ_CONTAINER_H

#include "model/builder.h"

/* Writes the trace that `file` holds to `out_fd`. What it leaves out becomes a notice of `builder`. */
bool td_container_unpack(struct td_builder *builder, struct td_cursor file, int out_fd, struct td_error *err);

#endif
