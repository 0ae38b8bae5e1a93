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

/* A key with Alt has this bit. So has an event of the mouse that bit, with its place. */
#define TD_ALT UINT32_C(0x400000)
#define TD_MOUSE UINT32_C(0x80000000)

enum td_gesture { TD_PRESS, TD_DRAG, TD_RELEASE, TD_WHEEL_UP, TD_WHEEL_DOWN, TD_OTHER_PRESS };

struct td_mouse {
    enum td_gesture gesture;
    int x, y;
};

static inline struct td_mouse td_mouse_of(uint32_t key)
{
    return (struct td_mouse){(enum td_gesture)(key >> 24 & 7), (int)(key & 0xfff), (int)(key >> 12 & 0xfff)};
}

#define TD_CTRL(letter) ((uint32_t)(letter)&0x1f)

struct td_box {
    int x, y, width, height;
};

/* Part of one row, which is filled from the left. What does not fit is cut. */
struct td_pen {
    int x, y, end_x;
    enum td_role over; /* if set, such as for the cursor's row, it replaces every role */
};

bool td_term_open(struct td_error *err);
/* `mono` is for when there is no `colour`, or the terminal has none. */
void td_term_use_theme(const struct td_theme *colour, const struct td_theme *mono);
void td_term_use_mouse(bool is_wanted);
/* Otherwise Esc and the key after it are always two keys. */
void td_term_use_alt(bool is_wanted);
/* Lends the terminal to something else, such as an editor. */
void td_term_lend(void (*use)(void *context), void *context);
/* Sends bytes that change nothing on the screen. */
void td_term_send(const char *bytes);
void td_term_close(void);
/* Restores the terminal without curses. Safe in a signal handler. */
void td_term_abandon(void);

/* Clears the frame and returns the screen. */
struct td_box td_term_begin(void);
/* Shows the frame, with the terminal's cursor at `caret` if that is not NULL. */
void td_term_end(const struct td_pen *caret);
/* Until the second is called, drawing goes to a sheet of that size, whose text it then appends. */
void td_term_begin_sheet(struct td_box size);
void td_term_end_sheet(struct td_text *text);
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
