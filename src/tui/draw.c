/* tui/draw.c: pieces of drawing that the panes share. */
#include "query/lacks.h"
#include "tui/app.h"

const char *td_glyph(const struct td_app *app, const char *unicode, const char *ascii)
{
    return app->ascii ? ascii : unicode;
}

struct td_box td_box_below(struct td_box box, int rows)
{
    rows = TD_CLAMP(rows, 0, box.height);
    return (struct td_box){box.x, box.y + rows, box.width, box.height - rows};
}

void td_put_cell(const struct td_app *app, struct td_pen *pen, enum td_role role, struct td_text *text, int width)
{
    int end_x = TD_MIN(pen->x + abs(width), pen->end_x);
    td_text_elide(text, (size_t)TD_MAX(end_x - pen->x, 0), app->ascii);
    if (width < 0)
        td_pen_pad(pen, role, end_x - (int)td_string_width(td_text_get(text)));
    td_pen_put(pen, role, td_text_get(text));
    td_pen_pad(pen, role, end_x);
    td_text_truncate(text, 0);
}

void td_put_name(const struct td_app *app, struct td_pen *pen, enum td_role role, struct td_text *text, int width)
{
    td_text_elide_name(text, (size_t)TD_CLAMP(pen->end_x - pen->x, 0, TD_MAX(width, 0)), app->ascii);
    td_put_cell(app, pen, role, text, TD_MAX(width, 0));
}

void td_put_value(const struct td_app *app, struct td_pen *pen, enum td_unit unit, int64_t value, int width)
{
    struct td_text text = {0};
    td_value_add_text(app->source, unit, value, &text);
    if (width)
        td_put_cell(app, pen, TD_ROLE_VALUE, &text, -width);
    td_text_fini(&text);
}

void td_put_change(const struct td_app *app, struct td_pen *pen, enum td_unit unit, int64_t change, int width)
{
    struct td_text text = {0};
    td_text_add(&text, change > 0 ? "+" : "");
    td_value_add_text(app->source, unit, change ? change : TD_NULL, &text);
    td_put_cell(app, pen, change > 0 ? TD_ROLE_GROWN : TD_ROLE_SHRUNK, &text, -width);
    td_text_fini(&text);
}

void td_put_button(struct td_app *app, struct td_pen *pen, uint32_t key, const char *label)
{
    struct td_text name = {0};
    int x = pen->x;
    td_key_add_name(key, &name);
    td_pen_put(pen, TD_ROLE_BAR_KEY, td_text_get(&name));
    td_pen_put(pen, TD_ROLE_BAR_LABEL, key > TD_KEY_F0 && !(key & TD_ALT) ? "" : " ");
    td_pen_put(pen, TD_ROLE_BAR_LABEL, label);
    td_pen_put(pen, TD_ROLE_BAR_LABEL, pen->end_x >= 104 ? "  " : " ");
    td_add_hotspot(app, x, *pen, td_press_key, (int)key);
    td_text_fini(&name);
}

int td_put_paragraph(struct td_box box, enum td_role role, const char *text)
{
    int rows = 0;
    for (; *text && *text != '\n'; rows++) {
        size_t length = td_line_length(text, (size_t)TD_MAX(box.width, 1), true);
        struct td_pen pen = td_pen_at(box, rows);
        char *row = td_format("%.*s", (int)length, text);
        td_pen_put(&pen, role, row);
        free(row);
        text += length + strspn(text + length, " ");
    }
    return rows;
}

void td_put_emptiness(const struct td_app *app, struct td_box box, const struct td_schema *schema,
                      const struct td_column *column)
{
    const struct td_view *view = &app->view;
    struct td_text text = {0};
    const char *lack = td_lack_of(app->trace, schema, column);
    if (lack)
        td_lack_add_sentence(app->trace, schema, lack, &text);
    else if (schema == app->scoped)
        td_app_add_hints(app, "Nothing here in that lane at this time. {clear} shows the whole table.", &text);
    else if (view->only_thread != TD_NONE || *view->filter || view->selection.count)
        td_app_add_hints(app,
                         view->only_thread != TD_NONE
                             ? "Nothing here for this thread in this time. {clear} shows all threads."
                         : *view->filter ? "Nothing here passes the filter. {filter} edits it; {clear} drops it."
                                         : "Nothing here in the selection. {clear} drops it.",
                         &text);
    else
        td_text_add(&text, "Nothing here.");
    td_put_paragraph(td_box_below((struct td_box){box.x + 2, box.y, box.width - 4, box.height}, 1), TD_ROLE_NOTICE,
                     text.bytes);
    td_text_fini(&text);
}

void td_put_cells(struct td_pen *pen, const struct td_cell *cells, size_t count)
{
    static const enum td_role roles[] = {TD_ROLE_TEXT, TD_ROLE_RUNNING, TD_ROLE_READY, TD_ROLE_WAITING,
                                         TD_ROLE_LOST, TD_ROLE_VALUE,   TD_ROLE_TEXT};
    for (size_t i = 0; i < count; i++)
        td_pen_put(pen, roles[cells[i].look], cells[i].glyph);
}

struct td_pen td_start_line(struct td_app *app, struct td_box box, int row, struct td_line line)
{
    struct td_pen pen = td_pen_at(box, row);
    bool is_cursor = td_line_same(line, td_app_outline(app)->cursor);
    td_add_hotspot(app, pen.x, (struct td_pen){pen.end_x, pen.y, pen.end_x, TD_ROLE_TEXT}, td_press_line, row - 1);
    if (is_cursor)
        pen.over = td_app_focus(app) == app->view.pane ? TD_ROLE_CURSOR : TD_ROLE_CURSOR_IDLE;
    td_pen_put(&pen, TD_ROLE_TEXT, is_cursor ? ">" : " ");
    return pen;
}

size_t td_skipped_depth(const struct td_line *lines, size_t count, int width)
{
    size_t deepest = 0, room = (size_t)TD_MAX(width / 3, 4);
    for (size_t i = 0; i < count; i++)
        deepest = TD_MAX(deepest, lines[i].branch->depth);
    return deepest - TD_MIN(deepest, room);
}

void td_put_tree_label(struct td_app *app, struct td_pen *pen, struct td_line line, size_t skipped, enum td_role role,
                       struct td_text *label)
{
    const char *mark = td_line_is_open(line)                                         ? "- "
                       : td_app_pane(app, app->view.pane)->lines.can_open(app, line) ? "+ "
                                                                                     : "  ";
    if (line.branch->depth < skipped)
        mark = td_glyph(app, "« ", "< ");
    td_pen_pad(pen, TD_ROLE_TEXT, pen->x + (int)(line.branch->depth - TD_MIN(line.branch->depth, skipped)));
    td_pen_put(pen, TD_ROLE_FAINT, mark);
    td_put_name(app, pen, role, label, pen->end_x - pen->x);
}
