/* cli/timeline.c: the timeline command. */
#include "query/timeline.h"

#include "cli/commands.h"

#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { NAME_WIDTH = 24, USAGE_WIDTH = 6, DEFAULT_BINS = 100, MAX_BINS = 100000, STATES_AT_ONCE = 1 << 18 };

struct drawing {
    struct td_session *session;
    struct td_timeline timeline;
    struct td_bins bins;
    struct td_result rows;
};

static bool read_graph(const char *name, enum td_lane_kind *kind, struct td_error *err)
{
    for (*kind = 0; *kind < TD_LANE_KINDS; (*kind)++)
        if (strcasecmp(name, td_graphs[*kind].name) == 0)
            return true;
    return td_fail(err, TD_ERR_USAGE, "there is no graph %s; there are cpu, cpus, processes and threads", name);
}

static size_t default_bins(enum td_output_format format)
{
    struct winsize terminal;
    if (format != TD_FORMAT_TEXT)
        return DEFAULT_BINS;
    size_t width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col >= 60 ? terminal.ws_col : 80;
    return width - NAME_WIDTH - USAGE_WIDTH - 2;
}

static void print_lane(const struct drawing *drawing, const struct td_lane *lane, const struct td_states *states)
{
    const struct td_source *source = &drawing->session->source;
    struct td_cell *cells = td_alloc(drawing->bins.count, sizeof *cells);
    struct td_text line = {0}, usage = {0};

    td_lane_add_name(&source->trace, lane, &line);
    td_text_elide(&line, NAME_WIDTH, drawing->session->ascii);
    td_text_repeat(&line, " ", NAME_WIDTH - td_string_width(line.bytes));
    td_value_add_text(source, TD_UNIT_SHARE,
                      td_lane_usage(&drawing->timeline, lane, lane->total.run_ns, td_span_length(drawing->bins.span)),
                      &usage);
    td_text_printf(&line, " %*s ", USAGE_WIDTH, td_text_get(&usage));
    td_lane_cells(&drawing->timeline, lane, drawing->bins, states, cells);
    for (size_t i = 0; i < drawing->bins.count; i++)
        td_text_add(&line, td_cell_glyph(cells[i], drawing->session->ascii));
    puts(line.bytes);
    td_text_fini(&line);
    td_text_fini(&usage);
    free(cells);
}

static void print_axis(struct td_bins bins)
{
    struct td_text line = {0};
    td_bins_add_axis(bins, &line);
    printf("%*s%s\n", NAME_WIDTH + USAGE_WIDTH + 2, "", td_text_get(&line));
    td_text_fini(&line);
}

static void add_columns(struct td_result *rows, bool is_time)
{
    const struct {
        const char *name;
        enum td_unit unit;
    } columns[] = {
        {"graph", TD_UNIT_LABEL},    {"cpu", TD_UNIT_ID},        {"process", TD_UNIT_TEXT},
        {"pid", TD_UNIT_ID},         {"thread", TD_UNIT_TEXT},   {"tid", TD_UNIT_ID},
        {"start", TD_UNIT_TIME},     {"end", TD_UNIT_TIME},      {is_time ? "run" : "weight", TD_UNIT_DURATION},
        {"ready", TD_UNIT_DURATION}, {"wait", TD_UNIT_DURATION}, {"usage", TD_UNIT_SHARE},
    };
    for (size_t i = 0; i < TD_COUNT(columns); i++)
        td_result_add_column(rows, columns[i].name, columns[i].unit);
}

static void add_rows(struct drawing *drawing, const struct td_lane *lane, const struct td_states *states)
{
    struct td_source *source = &drawing->session->source;
    bool has_states = lane->kind == TD_LANE_THREAD && td_trace_has(&source->trace, TD_HAS_SWITCHES);
    const struct td_life who = lane->kind == TD_LANE_PROCESS
                                   ? td_trace_process(&source->trace, lane->id)
                                   : td_trace_thread(&source->trace, lane->kind == TD_LANE_THREAD ? lane->id : TD_NONE);
    for (size_t i = 0; i < drawing->bins.count; i++) {
        int64_t start_ns = td_bins_edge(drawing->bins, i), end_ns = td_bins_edge(drawing->bins, i + 1);
        td_result_add_row(
            &drawing->rows,
            (const int64_t[]){td_label(source, td_graphs[lane->kind].name),
                              lane->kind == TD_LANE_CPU ? lane->id : TD_NULL, td_value_of_text(who.process_name),
                              td_value_of_id(who.pid), td_value_of_text(who.name), td_value_of_id(who.tid), start_ns,
                              end_ns, states[i].run_ns, has_states ? states[i].ready_ns : TD_NULL,
                              has_states ? states[i].wait_ns : TD_NULL,
                              td_lane_usage(&drawing->timeline, lane, states[i].run_ns, end_ns - start_ns)});
    }
}

static bool draw_graph(struct drawing *drawing, enum td_lane_kind kind, struct td_error *err)
{
    const struct td_arguments *arguments = drawing->session->arguments;
    size_t bins = drawing->bins.count, step = STATES_AT_ONCE / bins;
    td_lanes lanes = {0};
    bool ok = td_timeline_list(&drawing->timeline, 1U << kind, drawing->bins.span, &lanes, err);

    lanes.count = TD_MIN(lanes.count, arguments->limit);
    for (size_t first = 0; ok && first < lanes.count; first += step) {
        size_t count = TD_MIN(lanes.count - first, step);
        struct td_states *states = td_alloc(count * bins, sizeof *states);
        ok = td_timeline_fill(&drawing->timeline, lanes.items + first, count, drawing->bins, states, err);
        for (size_t i = 0; ok && i < count; i++) {
            if (arguments->format == TD_FORMAT_TEXT)
                print_lane(drawing, &lanes.items[first + i], states + i * bins);
            else
                add_rows(drawing, &lanes.items[first + i], states + i * bins);
        }
        free(states);
    }
    td_vec_free(&lanes);
    return ok;
}

bool td_run_timeline(struct td_session *session, struct td_error *err)
{
    static const char *const defaults[] = {"cpu", "processes"};
    const struct td_arguments *arguments = session->arguments;
    const char *const *graphs = arguments->operands.count ? arguments->operands.items : defaults;
    size_t count = arguments->operands.count ? arguments->operands.count : TD_COUNT(defaults);
    struct drawing drawing = {session, .bins.count = default_bins(arguments->format), .rows.source = &session->source};
    enum td_lane_kind kind;

    for (size_t i = 0; i < count; i++)
        if (!read_graph(graphs[i], &kind, err))
            return false;
    if (!td_arguments_count(arguments, TD_OPTION_BINS, 1, MAX_BINS, &drawing.bins.count, err) ||
        !td_session_open(session, err))
        return false;
    drawing.timeline = td_timeline_of(&session->source, &session->filter);
    drawing.bins.span = td_session_span(session);

    bool ok = td_session_check_filter(session, drawing.timeline.query.schema, err);
    add_columns(&drawing.rows, drawing.timeline.is_time);
    for (size_t i = 0; ok && i < count; i++)
        ok = read_graph(graphs[i], &kind, err) && draw_graph(&drawing, kind, err);
    if (ok && arguments->format == TD_FORMAT_TEXT)
        print_axis(drawing.bins);
    else if (ok)
        td_print_result(&drawing.rows, arguments->format, SIZE_MAX);
    if (ok)
        td_session_explain_lack(session, drawing.timeline.query.schema, NULL);
    td_result_fini(&drawing.rows);
    return ok;
}
