/* tui/editor.c: edits the pivot's groups, columns and totals, as one list with the groups above the columns. */
#include "tui/app.h"

/* The item under the cursor is `position` in `list`, or there is none if that is past its end. */
struct spot {
    struct td_items *list;
    size_t position;
};

static struct spot spot_of(struct td_app *app)
{
    struct td_spec *spec = &app->view.pivot.spec;
    size_t cursor = app->overlay.editor.cursor;
    return cursor < spec->groups.count ? (struct spot){&spec->groups, cursor}
                                       : (struct spot){&spec->columns, cursor - spec->groups.count};
}

void td_editor_move(struct td_app *app, ptrdiff_t lines)
{
    const struct td_spec *spec = &app->view.pivot.spec;
    ptrdiff_t last = (ptrdiff_t)(spec->groups.count + spec->columns.count) - 1;
    app->overlay.editor.cursor =
        (size_t)TD_CLAMP((ptrdiff_t)app->overlay.editor.cursor + TD_CLAMP(lines, -TD_MAX_ITEMS, TD_MAX_ITEMS), 0, last);
}

static struct td_item take(struct spot spot)
{
    const struct td_item item = spot.list->items[spot.position];
    memmove(spot.list->items + spot.position, spot.list->items + spot.position + 1,
            (--spot.list->count - spot.position) * sizeof item);
    return item;
}

/* The cursor follows the item. One that the list has already is not added again. */
static void put(struct td_app *app, struct td_items *list, size_t position, struct td_item item)
{
    enum { LABEL_ROOM = 4 };
    const struct td_spec *spec = &app->view.pivot.spec;
    size_t found = td_items_find(list, &item);
    if (found == list->count && list->count < TD_MAX_ITEMS - LABEL_ROOM) {
        found = TD_MIN(position, list->count);
        memmove(list->items + found + 1, list->items + found, (list->count++ - found) * sizeof item);
        list->items[found] = item;
    }
    app->overlay.editor.cursor = found + (list == &spec->columns ? spec->groups.count : 0);
}

static void change_sides(struct td_app *app, struct spot spot)
{
    struct td_spec *spec = &app->view.pivot.spec;
    const struct td_column *column = spot.list->items[spot.position].key.column;
    const struct td_item item = td_item_of(column, column ? TD_TOTAL_NONE : TD_TOTAL_COUNT);
    struct td_error err;
    if (!td_app_check(app, td_item_can_group(&item, &err), &err))
        return;
    take(spot);
    if (spot.list == &spec->groups)
        put(app, &spec->columns, 0, item);
    else
        put(app, &spec->groups, SIZE_MAX, item);
}

static void shift(struct td_app *app, struct spot spot, bool down)
{
    bool in_groups = spot.list == &app->view.pivot.spec.groups,
         at_edge = down ? spot.position + 1 == spot.list->count : !spot.position;
    if (!at_edge)
        put(app, spot.list, down ? spot.position + 1 : spot.position - 1, take(spot));
    else if (in_groups == down)
        change_sides(app, spot);
}

static void next_total(struct td_app *app, struct spot spot)
{
    struct td_item item = spot.list->items[spot.position];
    if (spot.list == &app->view.pivot.spec.groups || !item.key.column) {
        td_app_say(app, "Only a column below the groups takes a total.");
        return;
    }
    do
        item = td_item_of(item.key.column, (item.total + 1) % TD_TOTAL_COUNT);
    while (!td_total_fits(item.total, item.key.column) ||
           (td_items_find(spot.list, &item) < spot.list->count && td_items_find(spot.list, &item) != spot.position));
    spot.list->items[spot.position] = item;
}

static void note_change(struct td_app *app, const struct td_items *groups_before)
{
    struct td_view *view = &app->view;
    const struct td_items *groups = &view->pivot.spec.groups;
    bool same = groups->count == groups_before->count;
    for (size_t i = 0; same && i < groups->count; i++)
        same = td_item_same(&groups->items[i], &groups_before->items[i]);
    if (!same)
        td_view_reset_outline(view, TD_FOCUS_TABLE);
    view->table_title = view->table->name;
    view->pivot.row_order = (struct td_order){0};
    app->stale |= 1U << TD_FOCUS_TABLE;
    td_editor_move(app, 0);
}

static void pick_item(struct td_app *app, int value)
{
    struct td_spec *spec = &app->view.pivot.spec;
    const struct td_items groups = spec->groups;
    const struct spot spot = spot_of(app);
    const struct td_item item = value < 0
                                    ? td_item_of(NULL, TD_TOTAL_COUNT)
                                    : td_item_of(td_app_column(app, app->view.table, (size_t)value / TD_TOTAL_COUNT),
                                                 (enum td_total)(value % TD_TOTAL_COUNT));
    put(app, &spec->columns, spot.list == &spec->columns ? spot.position + 1 : 0, item);
    note_change(app, &groups);
}

/* The totals come after the plain columns, to be found by typing. */
static void offer_items(struct td_app *app)
{
    const struct td_schema *schema = app->view.table;
    size_t count = schema->column_count + (schema->id == TD_EVENTS ? app->trace->field_name_count : 0);
    const struct td_column **columns = td_alloc(count, sizeof(const struct td_column *));
    for (size_t i = 0; i < count; i++)
        columns[i] = td_app_column(app, schema, i);
    td_picker_open(app, "Add a column, or a total such as max:wait", pick_item);
    for (int total = TD_TOTAL_NONE; total < TD_TOTAL_COUNT; total++) {
        for (size_t i = 0; i < count; i++) {
            const struct td_item item = td_item_of(columns[i], (enum td_total)total);
            if (td_total_fits(item.total, item.key.column))
                td_picker_add(app, item.name, td_item_help(&item), (int)i * TD_TOTAL_COUNT + total, false);
        }
        if (total == TD_TOTAL_NONE)
            td_picker_add(app, "count", td_item_help(&(struct td_item){.total = TD_TOTAL_COUNT}), -1, false);
    }
    free(columns);
}

void td_editor_do(struct td_app *app, int edit)
{
    const struct td_items groups = app->view.pivot.spec.groups;
    const struct spot spot = spot_of(app);
    if (edit == TD_EDIT_OPEN || edit == TD_EDIT_CLOSE)
        app->overlay.editor = (struct td_editor){edit == TD_EDIT_OPEN, 0};
    else if (edit == TD_EDIT_ADD)
        offer_items(app);
    if (edit <= TD_EDIT_ADD || spot.position >= spot.list->count)
        return;

    if (edit == TD_EDIT_REMOVE)
        take(spot);
    else if (edit == TD_EDIT_GROUP)
        change_sides(app, spot);
    else if (edit == TD_EDIT_TOTAL)
        next_total(app, spot);
    else
        shift(app, spot, edit == TD_EDIT_DOWN);
    note_change(app, &groups);
}

void td_editor_draw(struct td_app *app, struct td_box box)
{
    enum { NAME_X = 12, HELP_X = 32 };
    const struct td_spec *spec = &app->view.pivot.spec;
    size_t cursor = app->overlay.editor.cursor, rows = (size_t)(app->pane_lines = TD_MAX(box.height - 1, 1));
    size_t first = cursor / rows * rows, past = TD_MIN(spec->groups.count + spec->columns.count, first + rows);
    struct td_pen pen = td_pen_at(box, 0);

    td_pen_put(&pen, TD_ROLE_HEADING, " Groups from the outside in, then columns from left to right");
    td_pen_pad(&pen, TD_ROLE_HEADING, pen.end_x);
    for (size_t i = first; i < past; i++) {
        const struct td_item *item = td_spec_item(spec, i);
        pen = td_pen_at(box, (int)(i - first) + 1);
        pen.over = i == cursor ? TD_ROLE_CURSOR : TD_ROLE_TEXT;
        td_pen_put(&pen, TD_ROLE_TEXT, i == cursor ? "> " : "  ");
        td_pen_put(&pen, i < spec->groups.count ? TD_ROLE_NOTICE : TD_ROLE_FAINT,
                   i < spec->groups.count ? "group by" : "column");
        td_pen_pad(&pen, TD_ROLE_TEXT, NAME_X);
        td_pen_put(&pen, TD_ROLE_TITLE, item->name);
        td_pen_pad(&pen, TD_ROLE_TEXT, TD_MAX(HELP_X, pen.x + 1));
        td_pen_put(&pen, TD_ROLE_TEXT, td_item_help(item));
        td_pen_pad(&pen, TD_ROLE_TEXT, pen.end_x);
    }
}
