/* tui/places.h: views that are kept: saved ones, for any trace; and of one trace, its bookmarks and where the user
 * left. */
#ifndef TD_TUI_PLACES_H
#define TD_TUI_PLACES_H

#include "tui/app.h"

enum td_shelf_kind { TD_SAVED_VIEWS, TD_BOOKMARKS };

void td_places_save(struct td_app *app, int kind);
void td_places_choose(struct td_app *app, int kind);
void td_places_delete(struct td_app *app, int kind);
/* Lets the user choose the saved view that new traces start with. */
void td_places_choose_first(struct td_app *app);
/* Appends its name, if there is one. */
void td_places_add_first(struct td_text *text);

/* Goes to the saved view `name`; or if that is NULL, to where the user left or to the start-up view. It fails only for
 * a name that cannot be used. */
bool td_places_start(struct td_app *app, const char *name, bool may_resume, struct td_error *err);
void td_places_start_afresh(struct td_app *app, int unused);
bool td_places_leave(struct td_app *app, struct td_error *err);

#endif
