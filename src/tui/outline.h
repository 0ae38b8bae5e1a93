/* tui/outline.h: a tree of lines with a cursor, which opens its branches on demand. Every lower pane is one.
 * Nothing counts the visible lines, so moving costs the same among ten rows and among ten million. */
#ifndef TD_TUI_OUTLINE_H
#define TD_TUI_OUTLINE_H

#include "query/pivot.h"
#include "tui/actions.h"
#include "tui/term.h"

/* An open line's children; or, with no parent, the top lines. */
struct td_branch {
    struct td_branch *parent;
    size_t position, depth, count;
    uint64_t hash; /* of the keys that lead to it */
    TD_VEC(struct td_branch *) opened;
    struct td_map opened_at; /* places in `opened`, by position */

    /* The pane's own. */
    uint32_t id;
    struct td_result result;
    struct td_place *place;
};

struct td_line {
    struct td_branch *branch; /* NULL for no line */
    size_t position;
};

struct td_outline_source {
    /* Sets the branch's count, and whatever the pane needs to show its lines. */
    bool (*open)(struct td_app *app, struct td_branch *branch, struct td_error *err);
    /* Names a line among its siblings, in a way that outlasts a new query. */
    uint64_t (*key)(const struct td_app *app, struct td_line line);
    bool (*can_open)(const struct td_app *app, struct td_line line);
    /* Appends what a search looks at. */
    void (*add_text)(const struct td_app *app, struct td_line line, struct td_text *text);
};

/* What is open and where the cursor is, as plain data from which an outline can be made again. */
struct td_outline_state {
    td_keys open, cursor;
    int cursor_row;
};

struct td_outline {
    struct td_app *app;
    const struct td_outline_source *source;
    struct td_outline_state *state;
    struct td_branch *top;
    struct td_line cursor;
};

/* Makes the lines anew from the state. */
bool td_outline_build(struct td_outline *outline, struct td_error *err);
void td_outline_clear(struct td_outline *outline);
/* Marks the lines that lead to `path` as open, for the next build. A td_path_visitor for a td_outline_state. */
void td_outline_reveal(void *state, const td_keys *path);

void td_outline_move(struct td_outline *outline, ptrdiff_t lines);
/* Opens the cursor's line and steps to its first child. Sets `moved` if there was one. */
bool td_outline_descend(struct td_outline *outline, bool *moved, struct td_error *err);
/* Folds the cursor's line, or if it is folded, goes to its parent and folds that. */
void td_outline_fold(struct td_outline *outline);
/* Moves to the nearest visible line that matches, wrapping around. `skip` passes over the cursor's own. */
bool td_outline_find(struct td_outline *outline, struct td_regex *regex, bool forwards, bool skip);

/* Fills `lines` with at most `height` around the cursor, and returns how many. */
size_t td_outline_window(struct td_outline *outline, int height, struct td_line *lines);
bool td_line_is_open(struct td_line line);

/* For the source of a flat list. */
uint64_t td_line_position(const struct td_app *app, struct td_line line);
bool td_line_stays_shut(const struct td_app *app, struct td_line line);

static inline bool td_line_same(struct td_line a, struct td_line b)
{
    return a.branch == b.branch && a.position == b.position;
}

#endif
