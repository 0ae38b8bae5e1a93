/* tui/readout.c: what lies under the timeline's cursor, and the line that tells it. */
#include "analysis/readier.h"
#include "query/result.h"
#include "query/value.h"
#include "tui/app.h"

struct td_track td_track_here(const struct td_app *app)
{
    const struct td_lane *lane = td_lanes_here(app);
    if (lane && lane->kind == TD_LANE_CPU)
        return td_track_of_cpu(app->trace, lane->id);
    return td_track_of_thread(app->trace, lane && lane->kind == TD_LANE_THREAD ? lane->id : TD_NONE);
}

uint32_t td_switch_here(const struct td_app *app)
{
    const struct td_track track = td_track_here(app);
    size_t position = td_track_find(&track, app->view.cursor_ns);
    if (position == track.count)
        return TD_NONE;
    const struct td_switch row = td_trace_switch(app->trace, td_track_row(&track, position));
    return (track.runs_only ? row.in_ns : row.wait_ns) <= app->view.cursor_ns ? td_track_row(&track, position)
                                                                              : TD_NONE;
}

static struct td_span cell_here(const struct td_app *app)
{
    const struct td_bins bins = td_lanes_bins(app);
    size_t cell = td_bins_index(bins, app->view.cursor_ns);
    return (struct td_span){td_bins_edge(bins, cell), td_bins_edge(bins, cell + 1)};
}

/* What the cursor's lane has in `span`. */
static uint32_t look_at(const struct td_app *app, struct td_span span, int64_t *amount)
{
    const struct td_lane *lane = td_lanes_here(app);
    struct td_picture picture;
    struct td_error err;
    bool ok = td_timeline_fill(&app->panels[lane->plot].timeline, lane, 1, (struct td_bins){span, 1}, &picture, &err);
    uint32_t row = ok ? *picture.rows : TD_NONE;
    *amount = ok ? picture.states->run_ns : 0;
    td_picture_fini(&picture);
    return row;
}

/* One at the cursor's very time goes before the one that stands for its cell. */
uint32_t td_row_here(const struct td_app *app)
{
    const struct td_lane *lane = td_lanes_here(app);
    const struct td_plot *plot = lane ? &app->panels[lane->plot].timeline.plot : NULL;
    int64_t amount;
    if (!plot || (!plot->graph->label && plot->graph->shape < TD_SHAPE_BARS) ||
        (plot->split && lane->kind == TD_LANE_TOTAL))
        return TD_NONE;
    uint32_t row = look_at(app, (struct td_span){app->view.cursor_ns, app->view.cursor_ns + 1}, &amount);
    return row == TD_NONE ? look_at(app, cell_here(app), &amount) : row;
}

static void add_state(const struct td_app *app, uint32_t row, struct td_text *text)
{
    const struct td_switch found = td_trace_switch(app->trace, row);
    int64_t now_ns = app->view.cursor_ns;
    bool runs = now_ns >= found.in_ns, waits = now_ns < found.ready_ns;

    if (td_lanes_here(app)->kind == TD_LANE_CPU) {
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

/* The table's usual columns, but for times, which the cursor gives. */
static void add_row(const struct td_timeline *timeline, uint32_t row, struct td_text *text)
{
    struct td_items shown = {0};
    struct td_error err;
    bool ok = td_items_parse(timeline->query.schema, timeline->query.schema->shown, &shown, &err);
    for (size_t i = 0; ok && i < shown.count; i++) {
        struct td_reader reader;
        ok = td_reader_init(&reader, &timeline->query, shown.items[i].key, &err);
        int64_t value = ok && reader.unit != TD_UNIT_TIME ? td_reader_get(&reader, row) : TD_NULL;
        if (value != TD_NULL && reader.unit < TD_UNIT_TIME)
            td_text_printf(text, "%s ", shown.items[i].name);
        td_value_add_text(reader.source, reader.unit, value, text);
        td_text_add(text, value == TD_NULL ? "" : "  ");
        td_reader_fini(&reader);
    }
}

static void add_amount(const struct td_app *app, const struct td_lane *lane, struct td_text *text)
{
    const struct td_panel *panel = &app->panels[lane->plot];
    int64_t amount;
    look_at(app, cell_here(app), &amount);
    td_lane_add_amount(&panel->timeline, lane, amount, td_span_length(cell_here(app)), false, text);
    if (panel->timeline.is_time && panel->timeline.plot.graph->shape <= TD_SHAPE_FREE)
        td_text_printf(text, td_lane_capacity(&panel->timeline, lane) > 1 ? " of all CPUs" : " of one CPU");
    if (!panel->timeline.is_time && panel->timeline.plot.graph->shape != TD_SHAPE_LEVEL) {
        td_text_add(text, " in ");
        td_text_add_duration(text, td_span_length(cell_here(app)));
    }
    if (panel->hidden_lanes)
        td_text_printf(text, "  (%zu more)", panel->hidden_lanes);
    td_app_add_hints(app,
                     panel->hidden_lanes ? "  {enlarge-graph} all lanes  {enter} table"
                     : panel->timeline.plot.graph->detail
                         ? "  {select} select  {enter} table  {details} detail  {zoom-in} {zoom-out} zoom"
                         : "  {select} select  {enter} table  {next-event} next",
                     text);
}

void td_timeline_add_readout(const struct td_app *app, struct td_text *text)
{
    const struct td_lane *lane = td_lanes_here(app);
    uint32_t run = td_switch_here(app), row = run == TD_NONE ? td_row_here(app) : TD_NONE;
    td_text_add_time(text, app->view.cursor_ns, td_decimals_for(TD_MAX(td_span_length(cell_here(app)), 1)),
                     td_source_clock(app->source));
    td_text_add(text, td_source_clock(app->source) == TD_NULL ? " s  " : "  ");
    if (app->view.anchor_ns != TD_NULL)
        td_app_add_hints(app, "Move to select. {select} ends it; {enter} opens its table; {clear} drops it.", text);
    else if (run != TD_NONE)
        add_state(app, run, text);
    else if (row != TD_NONE)
        add_row(&app->panels[lane->plot].timeline, row, text);
    else if (lane)
        add_amount(app, lane, text);
}
