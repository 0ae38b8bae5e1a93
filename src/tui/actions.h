/* tui/actions.h: everything that a key can do. This table feeds dispatch, the help, the bar and the command prompt. */
#ifndef TD_TUI_ACTIONS_H
#define TD_TUI_ACTIONS_H

#include "base/text.h"

struct td_app;

/* What has the keyboard. The first are the lower panes, in the order of their tabs. */
enum td_focus {
    TD_FOCUS_HANGS,
    TD_FOCUS_TABLE,
    TD_FOCUS_STACKS,
    TD_FOCUS_CHAIN,
    TD_FOCUS_FLAME,
    TD_FOCUS_FUNCTIONS,
    TD_FOCUS_HISTOGRAM,
    TD_PANE_COUNT,
    TD_FOCUS_TIMELINE = TD_PANE_COUNT,
    TD_FOCUS_PAGE,
    TD_FOCUS_EDITOR,
};

enum td_motion { TD_UP, TD_DOWN, TD_LEFT, TD_RIGHT, TD_PAGE_UP, TD_PAGE_DOWN, TD_FIRST, TD_LAST };

struct td_action {
    const char *name;
    unsigned places; /* a bit for each focus in which it works */
    void (*run)(struct td_app *app, int argument);
    int argument;
    const char *bar; /* its label in the function bar, or NULL */
    const char *help;
    const char *heading; /* of it and those after it, in the help; or NULL */
};

extern const struct td_action td_actions[];
extern const size_t td_action_count;

const struct td_action *td_action_find(const char *name);

static inline bool td_action_works(const struct td_action *action, enum td_focus focus)
{
    return action->places >> focus & 1;
}

struct td_binding {
    uint32_t key;
    const struct td_action *action;
};

/* keymap.c. No key has two actions in one focus. */
typedef TD_VEC(struct td_binding) td_keymap;

/* Reads the default keys; `name`, if it is built in; the user's keymap.ini; and `name`, if it is a file. A later one
 * replaces or adds to the keys of the actions that it names, and takes those keys from other actions. */
bool td_keymap_load(td_keymap *keymap, const char *name, bool reads_own, struct td_error *err);
void td_keymap_add_keys(const td_keymap *keymap, const struct td_action *action, struct td_text *text);
const struct td_action *td_keymap_find(const td_keymap *keymap, uint32_t key, enum td_focus focus);
/* The action's `index`-th key, or TD_KEY_NONE. */
uint32_t td_keymap_key(const td_keymap *keymap, const struct td_action *action, size_t index);
/* Appends a key as people write it: "Enter", "F5", "^D", "w". */
void td_key_add_name(uint32_t key, struct td_text *text);

/* How far a vertical motion goes in a list that shows `page` lines. */
ptrdiff_t td_motion_lines(enum td_motion motion, int page);

#endif
