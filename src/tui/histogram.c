/* tui/histogram.c: the pane that counts the table's rows by one of their durations. */
#include "query/histogram.h"
#include "tui/app.h"

#include <inttypes.h>

enum { EDGE_WIDTH = 8, COUNT_WIDTH = 11, SUM_WIDTH = 12 };

static bool is_offered(const struct td_column *column)
{
    return column->unit == TD_UNIT_DURATION && strncmp(column->name, "full_", strlen("full_")) != 0;
}

const struct td_column *td_histogram_here(const struct td_view *view)
{
    for (size_t i = 0; !view->histogram && i < view->table->column_count; i++)
        if (is_offered(&view->table->columns[i]))
            return &view->table->columns[i];
    return view->histogram;
}

static bool open_branch(struct td_app *app, struct td_branch *branch, struct td_error *err)
{
    if (!td_histogram_here(&app->view) && td_trace_has(app->trace, TD_HAS_SWITCHES) && !app->scoped) {
        td_view_use_preset(&app->view, td_preset_find("waits"));
        app->stale |= TD_STALE_TABLES;
    }
    const struct td_query query = td_app_table_query(app);
    if (!td_histogram_here(&app->view))
        return true;
    bool ok = (query.schema->id != TD_PATH || td_app_need_path(app, err)) &&
              td_histogram(&branch->result, &query, td_histogram_here(&app->view), err);
    struct td_outline_state *state = &app->view.outlines[TD_FOCUS_HISTOGRAM];
    size_t tallest = 0;
    branch->count = td_result_count(&branch->result);
    for (size_t i = 0; i < branch->count; i++)
        if (td_result_get(&branch->result, TD_HISTOGRAM_SUM, i) >
            td_result_get(&branch->result, TD_HISTOGRAM_SUM, tallest))
            tallest = i;
    if (branch->count && !state->cursor.count) {
        td_vec_push(&state->cursor, (uint64_t)td_result_get(&branch->result, TD_HISTOGRAM_FROM, tallest));
        state->cursor_row = app->pane_lines / 2;
    }
    return ok;
}

static int64_t value_of(struct td_line line, enum td_histogram_column column)
{
    return td_result_get(&line.branch->result, column, line.position);
}

static uint64_t key_of(const struct td_app *app, struct td_line line)
{
    (void)app;
    return (uint64_t)value_of(line, TD_HISTOGRAM_FROM);
}

/* It is a round number. */
static void add_edge(int64_t ns, const char *space, struct td_text *text)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 1000 && unit + 1 < TD_COUNT(units); unit++)
        ns /= 1000;
    td_text_printf(text, "%" PRId64 "%s%s", ns, space, units[unit]);
}

static void add_text(const struct td_app *app, struct td_line line, struct td_text *text)
{
    add_edge(value_of(line, TD_HISTOGRAM_FROM), " ", text);
    td_text_add(text, " to ");
    add_edge(value_of(line, TD_HISTOGRAM_BELOW), " ", text);
    td_text_add(text, ": ");
    td_value_add_text(app->source, TD_UNIT_COUNT, value_of(line, TD_HISTOGRAM_COUNT), text);
}

static void put_bar(const struct td_app *app, struct td_pen *pen, struct td_line line, enum td_histogram_column column,
                    int width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int64_t peak = 1, value = value_of(line, column);
    struct td_text bar = {0};
    for (size_t i = 0; i < line.branch->count; i++)
        peak = TD_MAX(peak, td_result_get(&line.branch->result, column, i));
    int64_t length = TD_MAX(td_scale(value, (int64_t)(width - 1) * 8, peak), value > 0);
    td_text_add(&bar, " ");
    td_text_repeat(&bar, td_glyph(app, "█", "#"), (size_t)length / 8);
    td_text_add(&bar, td_glyph(app, eighths[length % 8], length % 8 ? "|" : ""));
    pen->over = TD_ROLE_TEXT;
    td_put_cell(app, pen, column == TD_HISTOGRAM_COUNT ? TD_ROLE_RUNNING : TD_ROLE_READY, &bar, width);
    td_text_fini(&bar);
}

static void draw(struct td_app *app, struct td_box box)
{
    struct td_line *lines = td_alloc((size_t)box.height, sizeof *lines);
    size_t count = td_outline_window(td_app_outline(app), app->pane_lines = box.height - 1, lines);
    int bar_width = TD_MAX((box.width - 2 * EDGE_WIDTH - COUNT_WIDTH - SUM_WIDTH - 2) / 2, 2);
    struct td_pen pen = td_pen_at(box, 0);
    struct td_text text = {0};
    td_text_printf(&text, " %*s%*s%*s%*s", EDGE_WIDTH, "FROM", EDGE_WIDTH, "BELOW", COUNT_WIDTH, "COUNT",
                   bar_width + SUM_WIDTH, app->view.selection.count ? "SUM, NOT CLIPPED" : "SUM");
    td_pen_put(&pen, TD_ROLE_HEADING, text.bytes);
    td_pen_pad(&pen, TD_ROLE_HEADING, pen.end_x);
    td_text_truncate(&text, 0);
    for (size_t i = 0; i < count; i++) {
        pen = td_start_line(app, box, (int)i + 1, lines[i]);
        for (enum td_histogram_column edge = TD_HISTOGRAM_FROM; edge <= TD_HISTOGRAM_BELOW; edge++) {
            add_edge(value_of(lines[i], edge), " ", &text);
            td_put_cell(app, &pen, TD_ROLE_TEXT, &text, -EDGE_WIDTH);
        }
        bool is_empty = !value_of(lines[i], TD_HISTOGRAM_COUNT);
        td_put_value(app, &pen, TD_UNIT_COUNT, is_empty ? TD_NULL : value_of(lines[i], TD_HISTOGRAM_COUNT),
                     COUNT_WIDTH);
        put_bar(app, &pen, lines[i], TD_HISTOGRAM_COUNT, bar_width);
        td_put_value(app, &pen, TD_UNIT_DURATION, is_empty ? TD_NULL : value_of(lines[i], TD_HISTOGRAM_SUM), SUM_WIDTH);
        put_bar(app, &pen, lines[i], TD_HISTOGRAM_SUM, bar_width);
    }
    if (!td_histogram_here(&app->view)) {
        td_app_add_hints(app, "  This table has no durations. {choose} chooses another.", &text);
        td_put_paragraph(td_box_below(box, 2), TD_ROLE_NOTICE, text.bytes);
    } else if (!count) {
        td_put_emptiness(app, td_box_below(box, 1), app->view.table, NULL);
    }
    td_text_fini(&text);
    free(lines);
}

static void enter(struct td_app *app, struct td_line line)
{
    const char *name = td_histogram_column(app->view.table, td_histogram_here(&app->view))->name;
    struct td_text clauses = {0};
    td_text_printf(&clauses, "%s>=", name);
    add_edge(value_of(line, TD_HISTOGRAM_FROM), "", &clauses);
    td_text_printf(&clauses, " %s<", name);
    add_edge(value_of(line, TD_HISTOGRAM_BELOW), "", &clauses);
    td_clauses_add(app, clauses.bytes);
    td_go_pane(app, TD_FOCUS_TABLE);
    td_text_fini(&clauses);
}

static void add_title(const struct td_app *app, struct td_text *text)
{
    const struct td_column *column = td_histogram_here(&app->view);
    td_text_printf(text, "%s%s%s", app->view.table->name, column ? " " : "",
                   !column                     ? ""
                   : app->view.selection.count ? td_histogram_column(app->view.table, column)->name
                                               : column->name);
}

const struct td_pane td_histogram_pane = {
    "Histogram",
    {open_branch, key_of, td_line_stays_shut, add_text},
    add_title,
    draw,
    NULL,
    enter,
    NULL,
    "{enter} show these rows  {choose} other durations",
    .legend = "  FROM, BELOW      The whole durations, also of rows that the selection cuts\n  COUNT, SUM       How "
              "many rows last so long, and their time together\n",
};

static void pick_column(struct td_app *app, int value)
{
    const struct td_schema *schema = &td_schemas[value / TD_MAX_ITEMS];
    if (schema != app->view.table)
        td_view_use_table(&app->view, schema);
    app->view.histogram = &schema->columns[value % TD_MAX_ITEMS];
    td_view_reset_outline(&app->view, TD_FOCUS_HISTOGRAM);
    app->stale |= TD_STALE_TABLES;
}

void td_histogram_choose(struct td_app *app)
{
    td_picker_open(app, "Histogram of", pick_column);
    for (size_t id = 0; id < TD_TABLE_COUNT; id++) {
        for (size_t i = 0; app->trace->tables[id].count && i < td_schemas[id].column_count; i++) {
            const struct td_column *column = &td_schemas[id].columns[i];
            char *name = td_format("%s %s", td_schemas[id].name, column->name);
            if (is_offered(column))
                td_picker_add(app, name, column->help, (int)(id * TD_MAX_ITEMS + i),
                              column == td_histogram_here(&app->view));
            free(name);
        }
    }
}
