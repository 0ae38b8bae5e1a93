/* tui/picker.c: a list to choose from, which typing narrows. */
#include "tui/app.h"

#include <stdio.h>
#include <strings.h>

void td_picker_open(struct td_app *app, const char *title, void (*pick)(struct td_app *app, int value))
{
    struct td_picker *picker = &app->overlay.picker;
    picker->title = title;
    picker->verb = "Choose";
    picker->pick = pick;
    picker->choices.count = picker->cursor = 0;
    td_text_truncate(&picker->texts, 0);
    td_typing_set(&picker->input, "");
}

void td_picker_add(struct td_app *app, const char *name, const char *help, int value, bool is_current)
{
    struct td_picker *picker = &app->overlay.picker;
    struct td_choice choice = {picker->texts.length, 0, value};
    td_text_append(&picker->texts, name, strlen(name) + 1);
    choice.help = picker->texts.length;
    td_text_add_clean(&picker->texts, help);
    td_text_append(&picker->texts, "", 1);
    if (is_current)
        picker->cursor = picker->choices.count;
    td_vec_push(&picker->choices, choice);
}

/* The choices that fit what was typed: an exact name first, then those that start with it, those that hold it, and
 * those whose help does. */
static void list_fitting(const struct td_picker *picker, td_ids *fitting)
{
    const char *typed = picker->input.text;
    for (int closeness = 0; closeness < 4; closeness++) {
        for (uint32_t i = 0; i < picker->choices.count; i++) {
            const char *name = picker->texts.bytes + picker->choices.items[i].name, *found = strcasestr(name, typed);
            bool is_in_help =
                strlen(typed) > 2 && strcasestr(picker->texts.bytes + picker->choices.items[i].help, typed);
            if ((found || is_in_help) && (strcasecmp(name, typed) == 0 ? 0
                                          : found == name              ? 1
                                          : found                      ? 2
                                                                       : 3) == closeness)
                td_vec_push(fitting, i);
        }
    }
}

const char *td_picker_chosen(const struct td_app *app)
{
    return app->overlay.picker.texts.bytes + app->overlay.picker.chosen;
}

void td_picker_press(struct td_app *app, int position)
{
    app->overlay.picker.cursor = (size_t)position;
    td_picker_key(app, TD_KEY_ENTER);
}

void td_picker_key(struct td_app *app, uint32_t key)
{
    static const uint32_t motions[] = {
        [TD_UP] = TD_KEY_UP, [TD_DOWN] = TD_KEY_DOWN, [TD_PAGE_UP] = TD_KEY_PAGE_UP, [TD_PAGE_DOWN] = TD_KEY_PAGE_DOWN};
    struct td_picker *picker = &app->overlay.picker;
    void (*pick)(struct td_app *, int) = picker->pick;
    td_ids fitting = {0};

    key = key == TD_CTRL('p') ? TD_KEY_UP : key == TD_CTRL('n') ? TD_KEY_DOWN : key;
    list_fitting(picker, &fitting);
    for (enum td_motion motion = 0; motion < TD_COUNT(motions); motion++)
        if (key == motions[motion] && fitting.count)
            picker->cursor = (size_t)TD_CLAMP((ptrdiff_t)picker->cursor + td_motion_lines(motion, app->pane_lines), 0,
                                              (ptrdiff_t)fitting.count - 1);
    if (key == TD_KEY_ESCAPE || key == TD_KEY_INTERRUPT) {
        picker->pick = NULL;
    } else if (key == TD_KEY_ENTER && picker->cursor < fitting.count) {
        picker->pick = NULL;
        picker->chosen = picker->choices.items[fitting.items[picker->cursor]].name;
        pick(app, picker->choices.items[fitting.items[picker->cursor]].value);
    } else if (key == TD_KEY_TAB && picker->cursor < fitting.count) {
        td_typing_set(&picker->input, picker->texts.bytes + picker->choices.items[fitting.items[picker->cursor]].name);
        picker->cursor = 0;
    } else if (td_typing_key(&picker->input, key)) {
        picker->cursor = 0;
    }
    td_vec_free(&fitting);
}

struct td_pen td_picker_draw(struct td_app *app, struct td_box box)
{
    enum { NAME_WIDTH = 22 };
    const struct td_picker *picker = &app->overlay.picker;
    struct td_pen pen = td_pen_at(box, 0);
    td_ids fitting = {0};
    struct td_text name = {0};

    pen.over = TD_ROLE_HEADING;
    td_pen_pad(&(struct td_pen){pen.x, pen.y, pen.end_x, pen.over}, TD_ROLE_HEADING, pen.end_x);
    td_pen_put(&pen, TD_ROLE_HEADING, " ");
    td_pen_put(&pen, TD_ROLE_HEADING, picker->title);
    td_pen_put(&pen, TD_ROLE_HEADING, " (type to narrow): ");
    const struct td_pen caret = td_typing_draw(&picker->input, pen, SIZE_MAX);

    int name_width = 0;
    for (size_t i = 0; i < picker->choices.count; i++)
        name_width = TD_MAX(name_width, (int)TD_MIN(picker->choices.items[i].help - picker->choices.items[i].name + 3,
                                                    (size_t)NAME_WIDTH));
    list_fitting(picker, &fitting);
    size_t rows = (size_t)(app->pane_lines = TD_MAX(box.height - 1, 1)), first = picker->cursor / rows * rows;
    for (size_t i = first; i < TD_MIN(fitting.count, first + rows); i++) {
        pen = td_pen_at(box, (int)(i - first) + 1);
        pen.over = i == picker->cursor ? TD_ROLE_CURSOR : TD_ROLE_TEXT;
        td_pen_put(&pen, TD_ROLE_TEXT, i == picker->cursor ? "> " : "  ");
        td_text_truncate(&name, 0);
        td_text_add_clean(&name, picker->texts.bytes + picker->choices.items[fitting.items[i]].name);
        td_pen_put(&pen, TD_ROLE_TITLE, td_text_get(&name));
        td_pen_pad(&pen, TD_ROLE_TEXT, TD_MAX(name_width, pen.x + 1));
        td_pen_put(&pen, TD_ROLE_TEXT, picker->texts.bytes + picker->choices.items[fitting.items[i]].help);
        td_pen_pad(&pen, TD_ROLE_TEXT, pen.end_x);
        td_add_hotspot(app, 0, pen, td_picker_press, (int)i);
    }
    td_text_fini(&name);
    if (!fitting.count) {
        pen = td_pen_at(box, 1);
        td_pen_put(&pen, TD_ROLE_FAINT, "  No name has that in it.");
    }
    td_vec_free(&fitting);
    return caret;
}
