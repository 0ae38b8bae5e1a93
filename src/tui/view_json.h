/* tui/view_json.h: a view as JSON. Its layout carries over to other traces; its place holds for one. */
#ifndef TD_TUI_VIEW_JSON_H
#define TD_TUI_VIEW_JSON_H

#include "tui/view.h"

#include <jansson.h>

json_t *td_view_to_json(const struct td_view *view, const struct td_trace *trace, bool with_place);
/* Changes what `json` has of `view`. On failure `member` is the one that is wrong. */
bool td_view_from_json(struct td_view *view, const struct td_trace *trace, const json_t *json, const char **member,
                       struct td_error *err);

#endif
