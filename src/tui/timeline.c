/* tui/timeline.c: what keys do on the timeline: the cursor, the selection, zooming and panning. */
#include "analysis/readier.h"
#include "tui/app.h"

static struct td_lane lane_here(const struct td_app *app)
{
    return app->lanes.count ? app->lanes.items[td_lanes_cursor(app)] : (struct td_lane){0};
}

static int64_t cell_ns(const struct td_app *app)
{
    return TD_MAX(td_span_length(app->view.visible) / (int64_t)td_lanes_bins(app).count, 1);
}

static void follow_anchor(struct td_app *app)
{
    const struct td_view *view = &app->view;
    if (view->anchor_ns == TD_NULL)
        return;
    struct td_span span = {TD_MIN(view->anchor_ns, view->cursor_ns), TD_MAX(view->anchor_ns, view->cursor_ns)};
    span.end_ns +=
        span.end_ns == span.start_ns || span.end_ns + cell_ns(app) >= app->trace->facts.duration_ns ? cell_ns(app) : 0;
    td_app_select(app, span);
}

static void set_cursor(struct td_app *app, int64_t time_ns)
{
    struct td_view *view = &app->view;
    time_ns = TD_CLAMP(time_ns, 0, app->trace->facts.duration_ns);
    if (time_ns < view->visible.start_ns || time_ns >= view->visible.end_ns)
        td_view_show(view, app->trace, td_span_length(view->visible), time_ns,
                     time_ns < view->visible.start_ns ? 25 : 75);
    view->cursor_ns = time_ns;
    follow_anchor(app);
}

void td_timeline_move(struct td_app *app, enum td_motion motion)
{
    const struct td_bins bins = td_lanes_bins(app);
    size_t cell = td_bins_index(bins, app->view.cursor_ns);
    if (motion == TD_LEFT) {
        set_cursor(app, cell ? td_bins_edge(bins, cell - 1) : bins.span.start_ns - cell_ns(app));
    } else if (motion == TD_RIGHT) {
        set_cursor(app, TD_MAX(td_bins_edge(bins, cell + 1), app->view.cursor_ns + 1));
    } else if (motion == TD_FIRST || motion == TD_LAST) {
        set_cursor(app, motion == TD_FIRST ? 0 : TD_TIME_MAX);
    } else if (app->lanes.count) {
        ptrdiff_t position = (ptrdiff_t)td_lanes_cursor(app) + td_motion_lines(motion, app->lane_lines);
        app->view.lane = app->lanes.items[TD_CLAMP(position, 0, (ptrdiff_t)app->lanes.count - 1)];
    }
}

void td_timeline_zoom(struct td_app *app, int zoom)
{
    struct td_view *view = &app->view;
    const struct td_span span = td_view_span(view, app->trace);
    int64_t length_ns = td_span_length(view->visible);
    int64_t middle_ns = view->on_timeline       ? view->cursor_ns
                        : view->selection.count ? span.start_ns + td_span_length(span) / 2
                                                : view->visible.start_ns + length_ns / 2;
    if (zoom == TD_ZOOM_SELECTION)
        td_view_show(view, app->trace, td_span_length(span) + td_span_length(span) / 9, span.start_ns, 5);
    else
        td_view_show(view, app->trace,
                     zoom == TD_ZOOM_IN    ? length_ns / 2
                     : zoom == TD_ZOOM_OUT ? length_ns * 2
                                           : TD_TIME_MAX,
                     middle_ns, 50);
}

void td_timeline_pan(struct td_app *app, int direction)
{
    struct td_view *view = &app->view;
    int64_t length_ns = td_span_length(view->visible);
    view->cursor_ns += direction * length_ns / 4;
    td_view_show(view, app->trace, length_ns, view->visible.start_ns + direction * length_ns / 4, 0);
    follow_anchor(app);
}

static struct td_track track_here(const struct td_app *app)
{
    const struct td_lane lane = lane_here(app);
    return lane.kind == TD_LANE_CPU ? td_track_of_cpu(app->trace, lane.id)
                                    : td_track_of_thread(app->trace, lane.kind == TD_LANE_THREAD ? lane.id : TD_NONE);
}

void td_timeline_step(struct td_app *app, int direction)
{
    const struct td_track track = track_here(app);
    int64_t time_ns = td_track_next_change(&track, app->view.cursor_ns, direction > 0);
    if (time_ns == TD_NULL)
        td_app_say(app, track.count ? "This lane has no more events that way."
                                    : "Move to the lane of a thread or a CPU first.");
    else
        set_cursor(app, time_ns);
}

void td_timeline_select(struct td_app *app, int unused)
{
    (void)unused;
    if (app->view.anchor_ns != TD_NULL) {
        app->view.anchor_ns = TD_NULL;
        return;
    }
    td_remember_view(app);
    app->view.anchor_ns = app->view.cursor_ns;
    follow_anchor(app);
}

/* The switch of the cursor's lane at the cursor's time, or TD_NONE. */
static uint32_t switch_here(const struct td_app *app)
{
    const struct td_track track = track_here(app);
    size_t position = td_track_find(&track, app->view.cursor_ns);
    if (position == track.count)
        return TD_NONE;
    const struct td_switch row = td_trace_switch(app->trace, td_track_row(&track, position));
    return (track.runs_only ? row.in_ns : row.wait_ns) <= app->view.cursor_ns ? td_track_row(&track, position)
                                                                              : TD_NONE;
}

void td_timeline_subject(const struct td_app *app, struct td_subject *subject)
{
    uint32_t row = switch_here(app);
    if (row != TD_NONE) {
        const struct td_switch found = td_trace_switch(app->trace, row);
        td_subject_of_row(app, &td_schemas[TD_SWITCHES], row, subject);
        if (app->view.cursor_ns >= found.in_ns)
            subject->span = (struct td_span){found.in_ns, found.end_ns};
    } else if (lane_here(app).kind == TD_LANE_THREAD) {
        subject->thread = lane_here(app).id;
    }
}

static void filter_by(struct td_app *app, const char *column, uint32_t value)
{
    struct td_error never;
    size_t error_at;
    char *line = td_format("%s=%u", column, value);
    td_remember_view(app);
    td_app_set_filter(app, line, &error_at, &never);
    app->view.lane_kind = TD_LANE_THREAD;
    free(line);
}

void td_timeline_enter(struct td_app *app)
{
    const struct td_lane lane = lane_here(app);
    const struct td_subject subject = td_subject_here(app);
    if (app->view.anchor_ns != TD_NULL) {
        td_go_pane(app, (int)app->view.pane);
    } else if (lane.kind == TD_LANE_TOTAL) {
        app->view.lane_kind = app->view.lane_kind == TD_LANE_CPU ? TD_LANE_THREAD : TD_LANE_CPU;
        app->stale |= TD_STALE_LANES;
    } else if (lane.kind != TD_LANE_THREAD) {
        filter_by(app, lane.kind == TD_LANE_CPU ? "cpu" : "pid",
                  lane.kind == TD_LANE_CPU ? lane.id : td_trace_process(app->trace, lane.id).pid);
    } else if (td_trace_has(app->trace, TD_HAS_SWITCHES)) {
        td_explain(app, &subject);
    } else {
        td_go_only_thread(app, 0);
        td_go_pane(app, TD_FOCUS_STACKS);
    }
}

static void pick_lanes(struct td_app *app, int kind)
{
    app->view.lane_kind = (enum td_lane_kind)kind;
    app->stale |= TD_STALE_LANES;
}

void td_timeline_choose(struct td_app *app)
{
    td_picker_open(app, "Lanes", pick_lanes);
    for (int kind = TD_LANE_THREAD; kind > TD_LANE_TOTAL; kind--)
        td_picker_add(app, td_graphs[kind].name, td_graphs[kind].help, kind, kind == (int)app->view.lane_kind);
}

bool td_timeline_find(struct td_app *app, bool forwards, bool skip)
{
    size_t count = app->lanes.count, start = td_lanes_cursor(app);
    struct td_text name = {0};
    bool found = false;
    for (size_t step = skip; !found && step < count + skip; step++) {
        const struct td_lane *lane = &app->lanes.items[(forwards ? start + step : start + count - step) % count];
        td_text_truncate(&name, 0);
        td_lane_add_name(app->trace, lane, &name);
        found = td_regex_matches(app->search, 0, name.bytes);
        if (found)
            app->view.lane = *lane;
    }
    td_text_fini(&name);
    return found;
}

static void add_state(const struct td_app *app, uint32_t row, struct td_text *text)
{
    const struct td_switch found = td_trace_switch(app->trace, row);
    int64_t now_ns = app->view.cursor_ns;
    bool runs = now_ns >= found.in_ns, waits = now_ns < found.ready_ns;

    if (lane_here(app).kind == TD_LANE_CPU) {
        td_trace_add_thread_label(app->trace, found.thread, text);
        td_text_add(text, " ");
    }
    if (!(found.known & (runs ? TD_KNOWN_RUN : waits ? TD_KNOWN_WAIT : TD_KNOWN_READY))) {
        td_text_add(text, "not recorded");
        return;
    }
    td_text_add(text, runs ? "running " : waits ? "waiting " : "ready ");
    td_text_add_duration(text, runs    ? found.end_ns - found.in_ns
                               : waits ? found.ready_ns - found.wait_ns
                                       : found.in_ns - found.ready_ns);
    if (runs && found.cpu != TD_NO_CPU) {
        td_text_printf(text, " on CPU %d", found.cpu);
    } else if (!runs && app->clues.of_frame) {
        td_text_add(text, ", ");
        td_readier_add_story(&app->clues, row, text);
    }
}

void td_timeline_add_readout(const struct td_app *app, struct td_text *text)
{
    uint32_t row = switch_here(app);
    td_text_add_seconds(text, app->view.cursor_ns, td_decimals_for(cell_ns(app)));
    td_text_add(text, " s  ");
    if (app->view.anchor_ns != TD_NULL)
        td_app_add_hints(app, "Move to select. {select} ends the selection; {clear} drops it.", text);
    else if (row != TD_NONE)
        add_state(app, row, text);
    else
        td_app_add_hints(
            app, "{select} select  {zoom-in} {zoom-out} zoom  {next-event} next event  {choose} lanes  {enter} explain",
            text);
}
