/* read/linux/printed.h: tracepoints as the kernel and the tools print them, turned back into payloads and their
 * formats. */
#ifndef TD_READ_LINUX_PRINTED_H
#define TD_READ_LINUX_PRINTED_H

#include "read/linux/transcript.h"
#include "read/linux/words.h"

/* It starts zeroed, but for the transcript. */
struct td_printed {
    struct td_transcript transcript;
    struct td_map events; /* by their name and their fields */
    struct td_map forms;  /* the first that may fit, by name */
    struct td_text formats;
    size_t format_count, skipped_lines;
};

/* `name` may have its system before a colon. `flags` are those of td_perf's common_flags. */
struct td_held_event *td_printed_add(struct td_printed *printed, struct td_perf_context context, uint16_t flags,
                                     struct td_cursor name, struct td_cursor text);
/* Also releases it. */
bool td_printed_finish(struct td_printed *printed);

#endif
