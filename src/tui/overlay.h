/* tui/overlay.h: what opens over the panes and takes the keyboard: a prompt, a picker, a page, the column editor. */
#ifndef TD_TUI_OVERLAY_H
#define TD_TUI_OVERLAY_H

#include "tui/view.h"

/* One line being typed, with readline's keys. */
struct td_typing {
    char text[TD_LINE_SIZE];
    size_t caret;
};

void td_typing_set(struct td_typing *input, const char *text);
/* A path as a shell would take it, with the home folder for ~; for the caller to free. */
char *td_typed_path(const char *text);
/* Returns whether the text changed. */
bool td_typing_key(struct td_typing *input, uint32_t key);
/* Returns where the caret is. The text from `error_at` on is shown as wrong. */
struct td_pen td_typing_draw(const struct td_typing *input, struct td_pen pen, size_t error_at);

enum td_prompt_kind { TD_PROMPT_NONE, TD_PROMPT_FILTER, TD_PROMPT_SEARCH, TD_PROMPT_QUESTION };

/* If it fails, the prompt stays open. */
typedef bool td_answer_taker(struct td_app *app, const char *text, struct td_error *err);

struct td_prompt {
    enum td_prompt_kind kind;
    const char *title;
    td_answer_taker *accept; /* of a question */
    struct td_typing input;
    struct td_view before; /* which Esc returns to */
    struct td_error mistake;
    size_t error_at;
    TD_VEC(struct td_typing) histories[TD_PROMPT_QUESTION + 1];
    size_t recalled;
};

struct td_choice {
    size_t name, help; /* offsets in the picker's texts */
    int value;
};

/* A list that typing narrows. It is open while it has `pick`. */
struct td_picker {
    const char *title, *verb;
    TD_VEC(struct td_choice) choices;
    size_t chosen; /* the offset of its name */
    struct td_text texts;
    void (*pick)(struct td_app *app, int value);
    struct td_typing input;
    size_t cursor;
};

/* Text to scroll through. It is open while it has a title. */
struct td_page {
    const char *title;
    struct td_text text;
    ptrdiff_t first_row;
};

struct td_editor {
    bool is_open;
    size_t cursor; /* among the groups, then the columns */
};

struct td_overlay {
    struct td_prompt prompt;
    struct td_picker picker;
    struct td_page page;
    struct td_editor editor;
};

/* prompt.c */
void td_prompt_open(struct td_app *app, int kind);
void td_prompt_ask(struct td_app *app, const char *title, const char *text, td_answer_taker *accept);
void td_prompt_key(struct td_app *app, uint32_t key);
void td_search_again(struct td_app *app, int direction);

/* picker.c */
void td_picker_open(struct td_app *app, const char *title, void (*pick)(struct td_app *app, int value));
void td_picker_add(struct td_app *app, const char *name, const char *help, int value, bool is_current);
/* The name that was picked. Valid until a picker is next opened. */
const char *td_picker_chosen(const struct td_app *app);
void td_picker_press(struct td_app *app, int position);
void td_picker_key(struct td_app *app, uint32_t key);
struct td_pen td_picker_draw(struct td_app *app, struct td_box box);

/* page.c */
/* Returns its text, empty, to be filled with clean lines. Those that are not indented are titles. */
struct td_text *td_page_open(struct td_app *app, const char *title);
void td_page_add_stack(const struct td_app *app, uint32_t stack, const char *indent, struct td_text *text);
void td_page_help(struct td_app *app, int unused);
void td_page_info(struct td_app *app, int unused);
void td_page_symbols(struct td_app *app, int unused);
/* Brings that page up to date, if it is open. */
void td_page_renew_symbols(struct td_app *app);
void td_page_row(struct td_app *app, const struct td_schema *schema, uint32_t row);
void td_page_details(struct td_app *app, int unused);
void td_page_close(struct td_app *app, int unused);
void td_page_draw(struct td_app *app, struct td_box box);

/* editor.c */
enum td_edit {
    TD_EDIT_OPEN,
    TD_EDIT_CLOSE,
    TD_EDIT_ADD,
    TD_EDIT_REMOVE,
    TD_EDIT_UP,
    TD_EDIT_DOWN,
    TD_EDIT_GROUP,
    TD_EDIT_TOTAL
};
void td_editor_do(struct td_app *app, int edit);
void td_editor_move(struct td_app *app, ptrdiff_t lines);
void td_editor_draw(struct td_app *app, struct td_box box);

#endif
