/* tui/stack_box.h: one stack under a title, leaf first, shortened to the rows that there are. */
#ifndef TD_TUI_STACK_BOX_H
#define TD_TUI_STACK_BOX_H

#include "tui/app.h"

/* `stack` is a named one. If it is empty, `lack` says what the trace did not record, or is NULL. Empties `title`. */
void td_stack_box_draw(const struct td_app *app, struct td_box box, struct td_text *title, uint32_t stack,
                       const char *lack);

#endif
