/* tui/term.h: the terminal. Only its implementation knows curses; everything else draws text in roles. */
#ifndef TD_TUI_TERM_H
#define TD_TUI_TERM_H

#include "tui/theme.h"

/* A key is a Unicode character or one of these. */
enum td_special_key {
    TD_KEY_NONE = 0,
    TD_KEY_TAB = '\t',
    TD_KEY_ENTER = '\r',
    TD_KEY_ESCAPE = 0x1b,
    TD_KEY_BACKSPACE = 0x7f,
    TD_KEY_UP = 0x110000,
    TD_KEY_DOWN,
    TD_KEY_LEFT,
    TD_KEY_RIGHT,
    TD_KEY_PAGE_UP,
    TD_KEY_PAGE_DOWN,
    TD_KEY_HOME,
    TD_KEY_END,
    TD_KEY_DELETE,
    TD_KEY_BACK_TAB,
    TD_KEY_RESIZE,
    TD_KEY_INTERRUPT,
    TD_KEY_HANG_UP, /* the terminal is gone, or the program was told to end */
    TD_KEY_F0,
};

#define TD_CTRL(letter) ((uint32_t)(letter)&0x1f)

struct td_box {
    int x, y, width, height;
};

/* Part of one row, which is filled from the left. What does not fit is cut. */
struct td_pen {
    int x, y, end_x;
    enum td_role over; /* if set, such as for the cursor's row, it replaces every role */
};

bool td_term_open(const struct td_theme *colour, const struct td_theme *mono, struct td_error *err);
void td_term_close(void);
/* Restores the terminal without curses. Safe in a signal handler. */
void td_term_abandon(void);

/* Clears the frame and returns the screen. */
struct td_box td_term_begin(void);
/* Shows the frame, with the terminal's cursor at `caret` if that is not NULL. */
void td_term_end(const struct td_pen *caret);
void td_term_repaint(void);
/* Returns TD_KEY_NONE if no key comes in that time. A negative one has no end. */
uint32_t td_term_key(int wait_ms);

static inline struct td_pen td_pen_at(struct td_box box, int row)
{
    return (struct td_pen){box.x, box.y + row, row >= 0 && row < box.height ? box.x + box.width : box.x, TD_ROLE_TEXT};
}

/* `text` is clean UTF-8. */
void td_pen_put(struct td_pen *pen, enum td_role role, const char *text);
/* Pads with spaces up to column `x`. */
void td_pen_pad(struct td_pen *pen, enum td_role role, int x);

#endif
