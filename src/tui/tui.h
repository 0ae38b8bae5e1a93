/* tui/tui.h: the full-screen interface. */
#ifndef TD_TUI_TUI_H
#define TD_TUI_TUI_H

#include "query/source.h"
#include "read/load.h"

/* All but `recording` and `filter` may be NULL. */
struct td_tui_options {
    const struct td_recording *recording;
    const char *range, *filter, *keymap, *theme;
    bool ascii, no_color;
};

/* Opens the trace into `source`, and returns when the user leaves, with the terminal restored. */
bool td_tui_run(struct td_source *source, const struct td_tui_options *options, struct td_error *err);
/* Restores the terminal, if the interface has it, before the process dies. Safe in a signal handler. */
void td_tui_abandon(void);

#endif
