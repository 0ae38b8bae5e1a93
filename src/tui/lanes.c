/* tui/lanes.c: lists and draws the timeline's lanes: all CPUs, the threads of the chain, then the busiest. */
#include "tui/app.h"

enum { USAGE_WIDTH = 5, MOST_PINNED = 8, MOST_BARRED_LANES = 10 };

static int name_width(const struct td_app *app)
{
    return TD_CLAMP(app->screen.width / 4, 8, 32);
}

struct td_bins td_lanes_bins(const struct td_app *app)
{
    return (struct td_bins){app->view.visible,
                            (size_t)TD_MAX(app->screen.width - name_width(app) - USAGE_WIDTH - 2, 1)};
}

static size_t find_lane(const td_lanes *lanes, enum td_lane_kind kind, uint32_t id)
{
    size_t i = 0;
    while (i < lanes->count && (lanes->items[i].kind != kind || lanes->items[i].id != id))
        i++;
    return i;
}

size_t td_lanes_cursor(const struct td_app *app)
{
    size_t position = find_lane(&app->lanes, app->view.lane.kind, app->view.lane.id);
    return position < app->lanes.count ? position : 0;
}

/* Moves a thread's lane up to `position`, and returns the position after it. */
static size_t pin(struct td_app *app, uint32_t thread, size_t position)
{
    td_lanes *lanes = &app->lanes;
    size_t found = find_lane(lanes, TD_LANE_THREAD, thread);
    if (thread == TD_NONE || found < position || position > MOST_PINNED)
        return position;
    if (found == lanes->count) {
        const struct td_track track = td_track_of_thread(app->trace, thread);
        td_vec_push(lanes, (struct td_lane){TD_LANE_THREAD, thread,
                                            td_track_within(&track, td_view_span(&app->view, app->trace))});
    }
    const struct td_lane lane = lanes->items[found];
    memmove(lanes->items + position + 1, lanes->items + position, (found - position) * sizeof lane);
    lanes->items[position] = lane;
    return position + 1;
}

bool td_lanes_refresh(struct td_app *app, struct td_error *err)
{
    const struct td_view *view = &app->view;
    const struct td_timeline timeline = td_timeline_of(app->source, &app->filter);
    const struct td_span span = td_view_span(view, app->trace);

    app->lanes.count = app->first_lane = 0;
    app->lane_states_key = 0;
    if (!td_timeline_list(&timeline, 1U << TD_LANE_TOTAL | 1U << view->lane_kind, span, &app->lanes, err))
        return false;
    if (view->lane_kind != TD_LANE_THREAD)
        return true;
    size_t position = 1;
    if (view->trail.count)
        position = pin(app, td_vec_last(&view->trail), position);
    position = pin(app, view->subject, position);
    if (view->subject == TD_NONE && !*view->filter && app->all_hangs.all.count)
        position = pin(app, app->all_hangs.all.items[0].suspect.thread, position);
    pin(app, view->only_thread, position);
    return true;
}

/* The selection's ends are brackets, and the cursor a bar, so that both read without colour.
 * So that moving it sends few bytes, the bar has the colour of what it covers, and is dashed where it is long. */
static void draw_cells(const struct td_app *app, struct td_pen *pen, const struct td_cell *cells, struct td_bins bins,
                       bool has_cursor)
{
    const struct td_view *view = &app->view;
    const struct td_span span = td_view_span(view, app->trace);
    bool has_bar = app->lane_lines <= MOST_BARRED_LANES || pen->y % 2;
    size_t cursor = view->on_timeline ? td_bins_index(bins, view->cursor_ns) : SIZE_MAX;
    bool in_sight = view->selection.count && td_span_length(td_span_clip(span, bins.span)) > 0;
    size_t first = in_sight ? td_bins_index(bins, span.start_ns) : SIZE_MAX,
           last = in_sight ? td_bins_index(bins, span.end_ns - 1) : 0;

    for (size_t i = 0; i < bins.count; i++) {
        pen->over = i == cursor && has_cursor ? TD_ROLE_CURSOR : TD_ROLE_TEXT;
        if (i == cursor && !has_cursor && has_bar &&
            (cells[i].look == TD_LOOK_WAITING || cells[i].look == TD_LOOK_NOTHING))
            td_pen_put(pen, TD_ROLE_WAITING, td_glyph(app, "│", "|"));
        else if (in_sight && !pen->over && (i + 1 == first || i == last + 1))
            td_pen_put(pen, TD_ROLE_SELECTION, i < first ? "[" : "]");
        else
            td_put_cells(app, pen, &cells[i], 1);
    }
}

static void draw_lane(const struct td_app *app, const struct td_timeline *timeline, struct td_pen pen,
                      const struct td_lane *lane, const struct td_states *states, bool has_cursor)
{
    const struct td_bins bins = td_lanes_bins(app);
    struct td_cell *cells = td_alloc(bins.count, sizeof *cells);
    struct td_text text = {0};
    int64_t usage =
        td_lane_usage(timeline, lane, lane->total.run_ns, td_span_length(td_view_span(&app->view, app->trace)));

    pen.over = has_cursor ? TD_ROLE_CURSOR : TD_ROLE_TEXT;
    td_pen_put(&pen, TD_ROLE_TEXT, has_cursor ? ">" : " ");
    td_lane_add_name(app->trace, lane, &text);
    td_put_cell(app, &pen, lane->kind == TD_LANE_TOTAL ? TD_ROLE_TITLE : TD_ROLE_TEXT, &text, name_width(app));
    if (usage != TD_NULL && app->view.anchor_ns == TD_NULL)
        td_text_printf(&text, usage && usage < TD_SHARE_PER_PERCENT / 2 ? "<1%%" : "%.0f%%",
                       (double)usage / TD_SHARE_PER_PERCENT);
    td_put_cell(app, &pen, TD_ROLE_VALUE, &text, -USAGE_WIDTH);
    pen.over = TD_ROLE_TEXT;
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    td_lane_cells(timeline, lane, bins, states, cells);
    draw_cells(app, &pen, cells, bins, has_cursor);
    td_text_fini(&text);
    free(cells);
}

static void draw_axis(const struct td_app *app, struct td_pen pen, size_t shown)
{
    const struct td_bins bins = td_lanes_bins(app);
    size_t below = app->lanes.count - app->first_lane - shown;
    struct td_text text = {0};

    if (below)
        td_text_printf(&text, " %zu more", below);
    td_put_cell(app, &pen, TD_ROLE_FAINT, &text, pen.end_x - (int)bins.count);
    struct td_pen mark = {pen.x + (int)td_bins_index(bins, app->view.cursor_ns), pen.y, pen.end_x, TD_ROLE_TEXT};
    td_bins_add_axis(bins, &text);
    td_pen_put(&pen, TD_ROLE_FAINT, td_text_get(&text));
    size_t cell = td_bins_index(bins, app->view.cursor_ns);
    bool is_free = cell >= text.length || (text.bytes[cell] == ' ' && text.bytes[cell + 1] != 's');
    if (app->view.on_timeline && is_free)
        td_pen_put(&mark, TD_ROLE_VALUE, "^");
    td_text_fini(&text);
}

/* The lane of all CPUs stays on top while the others scroll. */
static size_t choose_lanes(struct td_app *app, size_t rows, struct td_lane *shown)
{
    size_t cursor = td_lanes_cursor(app), count = TD_MIN(rows, app->lanes.count);
    if (app->view.on_timeline && cursor && count > 1)
        app->first_lane = TD_CLAMP(app->first_lane, cursor - TD_MIN(cursor, count - 1), cursor - 1);
    app->first_lane = TD_MIN(app->first_lane, app->lanes.count - count);
    for (size_t i = 0; i < count; i++)
        shown[i] = app->lanes.items[i ? app->first_lane + i : 0];
    return count;
}

static bool fill_lanes(struct td_app *app, const struct td_timeline *timeline, const struct td_lane *shown,
                       size_t count)
{
    const struct td_bins bins = td_lanes_bins(app);
    struct td_error err;
    uint64_t key = td_hash_add(td_hash_add((uint64_t)bins.span.start_ns, (uint64_t)bins.span.end_ns), bins.count);
    for (size_t i = 0; i < count; i++)
        key = td_hash_add(key, td_pair(shown[i].kind, shown[i].id));
    if (app->lane_states && key == app->lane_states_key)
        return true;

    free(app->lane_states);
    app->lane_states = td_alloc(count * bins.count, sizeof *app->lane_states);
    bool ok = td_timeline_fill(timeline, shown, count, bins, app->lane_states, &err);
    app->lane_states_key = ok ? key : 0;
    return ok;
}

void td_lanes_draw(struct td_app *app, struct td_box box)
{
    if (box.height < 2)
        return;
    struct td_timeline timeline = td_timeline_of(app->source, &app->filter);
    struct td_lane *shown = td_alloc((size_t)box.height, sizeof *shown);
    size_t count = choose_lanes(app, (size_t)box.height - 1, shown), cursor = td_lanes_cursor(app);

    timeline.known = &app->block_sums;
    app->lane_lines = box.height - 2;
    if (!td_query_table(&timeline.query)->count) {
        struct td_pen pen = td_pen_at(box, 0);
        td_pen_put(&pen, TD_ROLE_FAINT, " No context switches or CPU samples to draw.");
    } else if (fill_lanes(app, &timeline, shown, count)) {
        for (size_t i = 0; i < count; i++)
            draw_lane(app, &timeline, td_pen_at(box, (int)i), &shown[i],
                      app->lane_states + i * td_lanes_bins(app).count,
                      app->view.on_timeline && cursor == (i ? app->first_lane + i : 0));
    }
    draw_axis(app, td_pen_at(box, box.height - 1), count);
    free(shown);
}
