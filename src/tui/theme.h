/* tui/theme.h: how each role of text looks. */
#ifndef TD_TUI_THEME_H
#define TD_TUI_THEME_H

#include "base/text.h"

enum td_role {
    TD_ROLE_TEXT,
    TD_ROLE_FAINT,
    TD_ROLE_TITLE,
    TD_ROLE_VALUE,
    TD_ROLE_HEADING,
    TD_ROLE_HEADING_SORTED,
    TD_ROLE_CURSOR,
    TD_ROLE_CURSOR_IDLE,
    TD_ROLE_TAB,
    TD_ROLE_TAB_ACTIVE,
    TD_ROLE_BAR_KEY,
    TD_ROLE_BAR_LABEL,
    TD_ROLE_NOTICE,
    TD_ROLE_ERROR,
    TD_ROLE_SELECTION,
    TD_ROLE_RUNNING,
    TD_ROLE_READY,
    TD_ROLE_WAITING,
    TD_ROLE_LOST,
    TD_ROLE_KERNEL,
    TD_ROLE_FLAME_1, /* these follow td_tint */
    TD_ROLE_FLAME_2,
    TD_ROLE_FLAME_3,
    TD_ROLE_FLAME_KERNEL,
    TD_ROLE_FLAME_SAME,
    TD_ROLE_FLAME_GROWN,
    TD_ROLE_FLAME_SHRUNK,
    TD_ROLE_MATCH,
    TD_ROLE_GROWN,
    TD_ROLE_SHRUNK,
    TD_ROLE_COUNT,
};

enum td_palette { TD_8_COLOURS, TD_256_COLOURS, TD_DIRECT_COLOURS, TD_PALETTES };

struct td_style {
    int foreground[TD_PALETTES], background[TD_PALETTES]; /* as curses numbers them; -1 for the terminal's own */
    bool bold, dim, reverse, underline;
};

struct td_theme {
    struct td_style styles[TD_ROLE_COUNT];
};

/* Starts from the dark theme. `name` is a built-in theme or a file; the user's theme.ini may be read after it. */
bool td_theme_load(struct td_theme *theme, const char *name, bool reads_own, struct td_error *err);

#endif
