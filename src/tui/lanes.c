/* tui/lanes.c: lists and draws the timeline's lanes: those of each graph in turn. Among threads, those of the chain
 * come first. */
#include "tui/app.h"

enum { USAGE_WIDTH = 5, MOST_BARRED_LANES = 10, MOST_SPLIT_LANES = 6 };

static int name_width(const struct td_app *app)
{
    return TD_CLAMP(app->screen.width / 4, 8, 32);
}

struct td_bins td_lanes_bins(const struct td_app *app)
{
    return (struct td_bins){app->view.visible,
                            (size_t)TD_MAX(app->screen.width - name_width(app) - USAGE_WIDTH - 2, 1)};
}

static size_t find_lane(const struct td_lane *lanes, size_t count, const struct td_lane *wanted)
{
    size_t i = 0;
    while (i < count && (lanes[i].plot != wanted->plot || lanes[i].kind != wanted->kind || lanes[i].id != wanted->id ||
                         memcmp(lanes[i].values, wanted->values, sizeof wanted->values) != 0))
        i++;
    return i;
}

/* If its lane is gone, the cursor is on the first of that graph. */
size_t td_lanes_cursor(const struct td_app *app)
{
    size_t position = find_lane(app->lanes.items, app->lanes.count, &app->view.lane);
    for (size_t i = 0; position == app->lanes.count && i < app->lanes.count; i++)
        if (app->lanes.items[i].plot >= app->view.lane.plot)
            return i;
    return position < app->lanes.count ? position : 0;
}

const struct td_lane *td_lanes_here(const struct td_app *app)
{
    return app->lanes.count ? &app->lanes.items[td_lanes_cursor(app)] : NULL;
}

/* Moves a thread's lane up to `position`, and returns the position after it. */
static size_t pin(struct td_app *app, size_t plot, uint32_t thread, size_t position)
{
    td_lanes *lanes = &app->lanes;
    struct td_lane lane = {TD_LANE_THREAD, thread, .plot = plot};
    size_t found = find_lane(lanes->items, lanes->count, &lane);
    if (thread == TD_NONE || found < position)
        return position;
    if (found == lanes->count) {
        const struct td_track track = td_track_of_thread(app->trace, thread);
        lane.total = td_track_within(&track, td_view_span(&app->view, app->trace));
        td_vec_push(lanes, lane);
    }
    lane = lanes->items[found];
    memmove(lanes->items + position + 1, lanes->items + position, (found - position) * sizeof lane);
    lanes->items[position] = lane;
    return position + 1;
}

static void pin_threads(struct td_app *app, size_t plot, size_t position)
{
    const struct td_view *view = &app->view;
    if (view->trail.count)
        position = pin(app, plot, td_vec_last(&view->trail), position);
    position = pin(app, plot, view->subject, position);
    if (view->subject == TD_NONE && !*view->filter && app->all_hangs.all.count)
        position = pin(app, plot, app->all_hangs.all.items[0].suspect.thread, position);
    pin(app, plot, view->only_thread, position);
}

static void panel_fini(struct td_panel *panel)
{
    td_timeline_fini(&panel->timeline);
    td_picture_fini(&panel->picture);
}

void td_lanes_forget(struct td_app *app)
{
    for (size_t i = 0; i < TD_MAX_PLOTS; i++)
        panel_fini(&app->panels[i]);
    app->lanes.count = 0;
    app->stale |= TD_STALE_LANES;
}

static bool need_panel(struct td_app *app, size_t index, struct td_error *err)
{
    const struct td_plot *plot = &app->view.plots[index];
    struct td_panel *panel = &app->panels[index];
    struct td_plot *made = &panel->timeline.plot;
    made->size = plot->size;
    if (made->graph == plot->graph && made->split == plot->split && made->process == plot->process)
        return true;
    panel_fini(panel);
    if (td_timeline_init(&panel->timeline, app->source, *plot, &app->filter, true, err))
        return true;
    panel_fini(panel);
    return false;
}

/* So that it does not push the later ones out of sight, a graph that is not enlarged shows only its first lanes. */
static bool list_plot(struct td_app *app, size_t index, struct td_error *err)
{
    const struct td_plot *plot = &app->view.plots[index];
    struct td_panel *panel = &app->panels[index];
    size_t first = app->lanes.count;
    if (!need_panel(app, index, err) ||
        !td_timeline_list(&panel->timeline, td_view_span(&app->view, app->trace), &app->lanes, err))
        return false;
    for (size_t i = first; i < app->lanes.count; i++)
        app->lanes.items[i].plot = index;
    if (panel->timeline.split_kind == TD_LANE_THREAD && plot->graph->traits & TD_GRAPH_LANES_ONLY &&
        plot->process == TD_NONE)
        pin_threads(app, index, first);

    size_t count = app->lanes.count - first;
    panel->hidden_lanes =
        plot->size || index + 1 == app->view.plot_count || count <= MOST_SPLIT_LANES + 1 ? 0 : count - MOST_SPLIT_LANES;
    app->lanes.count -= panel->hidden_lanes;
    return true;
}

bool td_lanes_refresh(struct td_app *app, struct td_error *err)
{
    bool ok = true;
    app->lanes.count = app->first_lane = 0;
    for (size_t i = 0; i < app->view.plot_count && (ok || err->code != TD_ERR_CANCELLED); i++)
        ok &= list_plot(app, i, err);
    return ok;
}

static int height_of(const struct td_app *app, size_t lane)
{
    return td_lane_height(&app->panels[app->lanes.items[lane].plot].timeline.plot, &app->lanes.items[lane]);
}

int td_lanes_height(const struct td_app *app, int *above_last)
{
    int lines = 0;
    *above_last = 0;
    for (size_t i = 0; i < app->lanes.count && lines < INT16_MAX; i++) {
        lines += height_of(app, i);
        *above_last = app->lanes.items[i].plot + 1 < app->view.plot_count ? lines : *above_last;
    }
    return lines;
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
            td_put_cells(pen, &cells[i], 1);
    }
}

static void draw_line(const struct td_app *app, struct td_pen pen, struct td_lane_line line, const struct td_lane *lane,
                      bool has_cursor)
{
    struct td_cell *cells = td_alloc(line.picture->bins.count, sizeof *cells);
    struct td_text text = {0};

    pen.over = has_cursor && !line.line ? TD_ROLE_CURSOR : TD_ROLE_TEXT;
    td_pen_put(&pen, TD_ROLE_TEXT, pen.over ? ">" : " ");
    td_lane_add_margin(line, &text);
    td_put_cell(app, &pen,
                line.line                     ? TD_ROLE_FAINT
                : lane->kind == TD_LANE_TOTAL ? TD_ROLE_TITLE
                                              : TD_ROLE_TEXT,
                &text, name_width(app));
    if (!line.line && app->view.anchor_ns == TD_NULL)
        td_lane_add_amount(line.timeline, lane, lane->total.run_ns,
                           td_span_length(td_view_span(&app->view, app->trace)), true, &text);
    td_put_cell(app, &pen, TD_ROLE_VALUE, &text, -USAGE_WIDTH);
    pen.over = TD_ROLE_TEXT;
    td_pen_put(&pen, TD_ROLE_TEXT, " ");
    td_lane_draw(line, cells);
    draw_cells(app, &pen, cells, line.picture->bins, has_cursor);
    td_text_fini(&text);
    free(cells);
}

static void draw_axis(const struct td_app *app, struct td_pen pen, size_t below)
{
    const struct td_bins bins = td_lanes_bins(app);
    struct td_text text = {0};

    if (below)
        td_text_printf(&text, " %zu more", below);
    td_put_cell(app, &pen, TD_ROLE_FAINT, &text, pen.end_x - (int)bins.count);
    struct td_pen mark = {pen.x + (int)td_bins_index(bins, app->view.cursor_ns), pen.y, pen.end_x, TD_ROLE_TEXT};
    td_bins_add_axis(bins, td_source_clock(app->source), &text);
    td_pen_put(&pen, TD_ROLE_FAINT, td_text_get(&text));
    size_t cell = td_bins_index(bins, app->view.cursor_ns);
    bool is_free = cell >= text.length || (text.bytes[cell] == ' ' && text.bytes[cell + 1] != 's');
    if (app->view.on_timeline && is_free)
        td_pen_put(&mark, TD_ROLE_VALUE, "^");
    td_text_fini(&text);
}

/* The first lane stays on top while the others scroll, unless it is tall. Fills `shown`, and returns the lane after. */
static size_t choose_lanes(struct td_app *app, int rows, td_lanes *shown)
{
    size_t count = app->lanes.count, cursor = td_lanes_cursor(app);
    size_t fixed = rows > 1 && height_of(app, 0) == 1 && (!app->view.on_timeline || height_of(app, cursor) < rows),
           first = TD_MAX(app->first_lane, fixed);
    int room = rows - (int)fixed;
    if (app->view.on_timeline)
        first = TD_MIN(first, TD_MAX(cursor, fixed));

    /* The earliest start from which the cursor's lane is in sight, and that from which the last lane is. */
    const size_t targets[] = {cursor, count - 1};
    for (size_t t = !app->view.on_timeline; t < TD_COUNT(targets); t++) {
        size_t start = targets[t];
        for (int used = height_of(app, start); start > fixed && used + height_of(app, start - 1) <= room;)
            used += height_of(app, --start);
        first = TD_MAX(t ? TD_MIN(first, start) : TD_MAX(first, start), fixed);
    }
    app->first_lane = first;

    if (fixed)
        td_vec_push(shown, app->lanes.items[0]);
    for (; first < count && room > 0; room -= height_of(app, first++))
        td_vec_push(shown, app->lanes.items[first]);
    return first;
}

static bool need_picture(struct td_panel *panel, const struct td_lane *lanes, size_t count, struct td_bins bins)
{
    struct td_picture *picture = &panel->picture;
    struct td_error err;
    bool is_fresh = picture->bins.count == bins.count && td_span_equal(picture->bins.span, bins.span);
    for (size_t i = 0; is_fresh && i < count; i++)
        is_fresh = find_lane(picture->lanes, picture->lane_count, &lanes[i]) < picture->lane_count;
    if (is_fresh)
        return true;
    td_picture_fini(picture);
    if (td_timeline_fill(&panel->timeline, lanes, count, bins, picture, &err))
        return true;
    td_picture_fini(picture);
    return false;
}

/* Draws lanes of one graph at the top of `box`, and returns what is left of it. */
static struct td_box draw_plot(struct td_app *app, struct td_box box, const struct td_lane *lanes, size_t count)
{
    struct td_panel *panel = &app->panels[lanes->plot];
    bool has_picture = need_picture(panel, lanes, count, td_lanes_bins(app));
    for (size_t i = 0; i < count; i++) {
        struct td_lane_line line = {&panel->timeline,
                                    &panel->picture,
                                    find_lane(panel->picture.lanes, panel->picture.lane_count, &lanes[i]),
                                    0,
                                    TD_MIN(td_lane_height(&panel->timeline.plot, &lanes[i]), box.height),
                                    app->ascii};
        bool has_cursor = app->view.on_timeline && find_lane(&lanes[i], 1, td_lanes_here(app)) == 0;
        for (; has_picture && line.line < line.height; line.line++) {
            draw_line(app, td_pen_at(box, line.line), line, &lanes[i], has_cursor);
            td_add_hotspot(app, 0, (struct td_pen){box.width, box.y + line.line, box.width, TD_ROLE_TEXT},
                           td_press_lane, (int)find_lane(app->lanes.items, app->lanes.count, &lanes[i]));
        }
        box = td_box_below(box, line.height);
    }
    return box;
}

void td_lanes_draw(struct td_app *app, struct td_box box)
{
    if (box.height < 2)
        return;
    struct td_box rest = {box.x, box.y, box.width, box.height - 1};
    td_lanes shown = {0};
    size_t next = app->lanes.count ? choose_lanes(app, rest.height, &shown) : 0;
    app->lane_lines = box.height - 2;
    for (size_t first = 0, past; first < shown.count; first = past) {
        for (past = first + 1; past < shown.count && shown.items[past].plot == shown.items[first].plot;)
            past++;
        rest = draw_plot(app, rest, shown.items + first, past - first);
    }
    draw_axis(app, td_pen_at(box, box.height - 1), app->lanes.count - next);
    td_vec_free(&shown);
}
