/* tui/setup.h: the user's settings, and the screen that changes them. */
#ifndef TD_TUI_SETUP_H
#define TD_TUI_SETUP_H

#include "base/error.h"

#include <stdint.h>

struct td_app;

enum td_setting {
    TD_SETTING_THEME,
    TD_SETTING_KEYS,
    TD_SETTING_MOUSE,
    TD_SETTING_SIGNS,
    TD_SETTING_CLOCK,
    TD_SETTING_REOPEN,
    TD_SETTING_COUNT
};

/* Each is the number of its choice; 0 is the default. */
struct td_settings {
    uint8_t values[TD_SETTING_COUNT];
    const char *theme, *keymap; /* from the command line, until they are chosen here */
    bool has_no_mouse;          /* the same */
};

/* Reads the settings, and the keymap and theme that they name. A mistake in the first is only shown. */
bool td_setup_load(struct td_app *app, struct td_error *err);
/* The terminal must be open. */
bool td_setup_apply(struct td_app *app, struct td_error *err);
/* With the cursor on that setting. */
void td_setup_open(struct td_app *app, int setting);
void td_setup_switch_clock(struct td_app *app, int unused);

#endif
