/* tui/mouse.c: what the mouse does. Drawing leaves hotspots, which hold only numbers, since keys may come between. */
#include "tui/app.h"

enum { WHEEL_LINES = 3 };

void td_add_hotspot(struct td_app *app, int x, struct td_pen pen, void (*press)(struct td_app *app, int argument),
                    int argument)
{
    td_vec_push(&app->hotspots, (struct td_hotspot){x, pen.y, pen.x, press, argument});
}

void td_press_key(struct td_app *app, int key)
{
    td_ids *typed = &app->typed_ahead;
    td_vec_push(typed, 0);
    memmove(typed->items + 1, typed->items, (typed->count - 1) * sizeof *typed->items);
    typed->items[0] = (uint32_t)key;
}

/* A second press on a line goes into it, or folds it. */
void td_press_line(struct td_app *app, int row)
{
    struct td_outline *outline = td_app_outline(app);
    bool is_second = row == outline->state->cursor_row && !app->view.on_timeline;
    app->view.on_timeline = false;
    if (!is_second)
        td_outline_move(outline, row - outline->state->cursor_row);
    else if (outline->cursor.branch && td_line_is_open(outline->cursor))
        td_outline_fold(outline);
    else
        td_action_find("enter")->run(app, 0);
}

void td_press_lane(struct td_app *app, int lane)
{
    if ((size_t)lane < app->lanes.count)
        app->view.lane = app->lanes.items[lane];
}

static bool is_on_cells(const struct td_app *app, struct td_mouse mouse)
{
    return mouse.x >= app->screen.width - (int)td_lanes_bins(app).count;
}

/* The time under the pointer stays there. */
static void zoom(struct td_app *app, struct td_mouse mouse)
{
    struct td_view *view = &app->view;
    int64_t length_ns = td_span_length(view->visible);
    td_timeline_point(app, mouse.x);
    td_view_show(view, app->trace, mouse.gesture == TD_WHEEL_UP ? length_ns * 2 / 3 : length_ns * 3 / 2,
                 view->cursor_ns, td_scale(view->cursor_ns - view->visible.start_ns, 100, TD_MAX(length_ns, 1)));
}

static void turn_wheel(struct td_app *app, struct td_mouse mouse, bool is_on_timeline)
{
    const struct td_action *action = td_action_find(mouse.gesture == TD_WHEEL_UP ? "up" : "down");
    if (is_on_timeline && is_on_cells(app, mouse)) {
        zoom(app, mouse);
        return;
    }
    app->view.on_timeline = app->overlay.page.title ? app->view.on_timeline : is_on_timeline;
    for (int i = 0; i < WHEEL_LINES; i++)
        action->run(app, action->argument);
}

static void drag(struct td_app *app, struct td_mouse mouse)
{
    if (mouse.gesture == TD_DRAG && app->view.anchor_ns == TD_NULL)
        td_timeline_select(app, 0);
    if (app->view.anchor_ns != TD_NULL)
        td_timeline_point(app, mouse.x);
    app->is_dragging = mouse.gesture == TD_DRAG;
    app->view.anchor_ns = app->is_dragging ? app->view.anchor_ns : TD_NULL;
}

static void press(struct td_app *app, struct td_mouse mouse, bool is_modal)
{
    for (size_t i = app->hotspots.count; i--;) {
        const struct td_hotspot spot = app->hotspots.items[i];
        if (mouse.y == spot.y && mouse.x >= spot.x && mouse.x < spot.end_x &&
            (!is_modal || spot.press == td_press_key || (app->overlay.picker.pick && spot.press == td_picker_press))) {
            spot.press(app, spot.argument);
            return;
        }
    }
}

void td_handle_mouse(struct td_app *app, struct td_mouse mouse)
{
    const struct td_overlay *overlay = &app->overlay;
    bool is_typing = overlay->picker.pick || overlay->prompt.kind,
         is_modal = is_typing || overlay->editor.is_open || overlay->page.title;
    bool is_on_timeline =
        !is_modal && mouse.y >= app->timeline_box.y && mouse.y < app->timeline_box.y + app->timeline_box.height;
    if (mouse.gesture == TD_DRAG || mouse.gesture == TD_RELEASE) {
        if (app->is_dragging && !is_modal)
            drag(app, mouse);
    } else if (mouse.gesture == TD_OTHER_PRESS) {
        if (!is_modal)
            td_go_back(app, false);
    } else if (mouse.gesture == TD_PRESS) {
        press(app, mouse, is_modal);
        app->is_dragging = is_on_timeline && is_on_cells(app, mouse);
        app->view.anchor_ns = TD_NULL;
        app->view.on_timeline |= is_on_timeline;
        if (app->is_dragging)
            td_timeline_point(app, mouse.x);
    } else if (overlay->picker.pick) {
        td_picker_key(app, mouse.gesture == TD_WHEEL_UP ? TD_KEY_UP : TD_KEY_DOWN);
    } else if (!is_typing) {
        turn_wheel(app, mouse, is_on_timeline);
    }
}
