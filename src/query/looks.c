#include "query/looks.h"

#include "query/value.h"

enum { LEVELS = 8, DOTS = 4 };

int td_lane_height(const struct td_plot *plot, const struct td_lane *lane)
{
    static const int of_whole[TD_PLOT_SIZES] = {1, 3, 6}, of_part[TD_PLOT_SIZES] = {1, 1, 3},
                     of_offsets[TD_PLOT_SIZES] = {5, 10, 16};
    bool is_heading = plot->split && lane->kind == TD_LANE_TOTAL;
    if (plot->graph->shape == TD_SHAPE_OFFSETS)
        return is_heading ? 1 : of_offsets[plot->size];
    if (plot->graph->shape == TD_SHAPE_BARS && !is_heading)
        return 1;
    return (lane->kind == TD_LANE_TOTAL && !is_heading ? of_whole : of_part)[plot->size];
}

static void add_process(const struct td_trace *trace, uint32_t process, bool with_id, struct td_text *text)
{
    const struct td_life life = td_trace_process(trace, process);
    td_text_add_clean(text, life.process_name ? td_trace_text(trace, life.process_name) : "process");
    if (with_id || !life.process_name)
        td_text_printf(text, " %u", life.pid);
}

static void add_values(const struct td_timeline *timeline, const struct td_lane *lane, struct td_text *text)
{
    const struct td_reader *splits = timeline->splits;
    bool has_id = splits[1].column && lane->values[1] != TD_NULL;
    if (lane->values[0] == TD_NULL)
        td_text_printf(text, has_id ? "%s" : "[no %s]", splits[0].column->name);
    else if (!td_unit_is_text(splits[0].unit))
        td_text_printf(text, "%s ",
                       splits[0].column->name +
                           (splits[0].column->unit == TD_UNIT_FIELD ? strlen(TD_FIELD_PREFIX) : 0));
    td_value_add_text(timeline->query.source, splits[0].unit, lane->values[0], text);
    td_text_add(text, has_id ? " " : "");
    td_value_add_text(timeline->query.source, splits[1].unit, has_id ? lane->values[1] : TD_NULL, text);
}

void td_lane_add_name(const struct td_timeline *timeline, const struct td_lane *lane, struct td_text *text)
{
    const struct td_trace *trace = &timeline->query.source->trace;
    if (lane->kind == TD_LANE_THREAD) {
        td_trace_add_thread_label(trace, lane->id, text);
    } else if (lane->kind == TD_LANE_PROCESS) {
        add_process(trace, lane->id, true, text);
    } else if (lane->kind == TD_LANE_CPU) {
        td_text_printf(text, "CPU %u", lane->id);
    } else if (lane->kind == TD_LANE_VALUE) {
        add_values(timeline, lane, text);
    } else {
        td_text_add(text, timeline->plot.graph->title);
        td_text_add(text, timeline->plot.process != TD_NONE ? ": " : timeline->query.filter ? " (filter)" : "");
        if (timeline->plot.process != TD_NONE)
            add_process(trace, timeline->plot.process, false, text);
    }
}

static void add_brief_count(int64_t count, struct td_text *text)
{
    double size = (double)count;
    size_t power = 0;
    for (; size >= (power ? 999.5 : 10000) || size <= -999.5; power++)
        size /= 1000;
    td_text_printf(text, "%.*f%.*s", power && size < 9.95 && size > 0, size, power > 0, &" kMGTPE"[power]);
}

static bool counts_bytes(const struct td_timeline *timeline)
{
    const char *amount = timeline->plot.graph->amount;
    return timeline->plot.graph->shape == TD_SHAPE_LEVEL || (amount && strcmp(amount, "size") == 0);
}

void td_lane_add_amount(const struct td_timeline *timeline, const struct td_lane *lane, int64_t amount,
                        int64_t length_ns, bool is_brief, struct td_text *text)
{
    int64_t usage = td_lane_usage(timeline, lane, amount, length_ns);
    if (is_brief && usage != TD_NULL)
        td_text_printf(text, usage && usage < TD_SHARE_PER_PERCENT / 2 ? "<1%%" : "%.0f%%",
                       (double)usage / TD_SHARE_PER_PERCENT);
    else if (timeline->is_time)
        td_value_add_text(timeline->query.source, TD_UNIT_SHARE, usage, text);
    else if (is_brief)
        add_brief_count(amount, text);
    else
        (counts_bytes(timeline) ? td_text_add_size : td_text_add_count)(text, amount);
}

static int64_t bin_length(const struct td_picture *picture)
{
    return td_span_length(picture->bins.span) / (int64_t)picture->bins.count;
}

/* What has no ceiling, such as a count or the CPUs that a process uses, is drawn against its own peak. */
static int64_t full_amount(struct td_lane_line line)
{
    const struct td_timeline *timeline = line.timeline;
    const struct td_picture *picture = line.picture;
    bool has_floor = timeline->is_time && (timeline->plot.graph->shape <= TD_SHAPE_FREE ||
                                           timeline->plot.graph->traits & TD_GRAPH_ONE_DEVICE);
    int64_t capacity = td_lane_capacity(timeline, &picture->lanes[line.lane]),
            full = has_floor ? td_scale(bin_length(picture), capacity, 1) : 0;
    bool has_ceiling = timeline->is_time && (capacity > 1 || picture->lanes[line.lane].kind == TD_LANE_CPU ||
                                             picture->lanes[line.lane].kind == TD_LANE_THREAD);
    for (size_t i = 0; !has_ceiling && i < picture->bins.count; i++)
        full = TD_MAX(full, picture->states[line.lane * picture->bins.count + i].run_ns);
    return TD_MAX(full, 1);
}

/* The whole of a graph that is split counts its rows. */
static enum td_shape shape_of(struct td_lane_line line)
{
    const struct td_plot *plot = &line.timeline->plot;
    bool counts = plot->split && line.picture->lanes[line.lane].kind == TD_LANE_TOTAL;
    return counts && (plot->graph->shape == TD_SHAPE_BARS || plot->graph->shape == TD_SHAPE_OFFSETS)
               ? TD_SHAPE_SUM
               : plot->graph->shape;
}

void td_lane_add_margin(struct td_lane_line line, struct td_text *text)
{
    const struct td_lane *lane = &line.picture->lanes[line.lane];
    const struct td_plot *plot = &line.timeline->plot;
    if (!line.line) {
        td_text_add(text, lane->kind == TD_LANE_TOTAL || plot->graph->traits & TD_GRAPH_LANES_ONLY ? "" : " ");
        td_lane_add_name(line.timeline, lane, text);
    } else if (shape_of(line) == TD_SHAPE_OFFSETS && (line.line == 1 || line.line == line.height - 1)) {
        td_text_add(text, line.line == 1 ? "  top " : "  bottom ");
        td_text_add_size(text, line.line == 1 ? line.picture->offsets.end_ns : line.picture->offsets.start_ns);
    } else if (line.line == 1) {
        td_text_add(text, "  top ");
        td_lane_add_amount(line.timeline, lane, full_amount(line), bin_length(line.picture), line.timeline->is_time,
                           text);
    }
}

static struct td_cell cell_of(enum td_look look, const char *glyph)
{
    struct td_cell cell = {look, ""};
    memcpy(cell.glyph, glyph, strnlen(glyph, sizeof cell.glyph - 1));
    return cell;
}

static void draw_levels(struct td_lane_line line, struct td_cell *cells)
{
    static const char *const levels[2][LEVELS] = {{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                                                  {"_", "_", "-", "-", "=", "=", "#", "#"}};
    static const char *const looks[2][TD_LOOK_LOST + 1] = {{" ", "", "▒", "·", "?"}, {" ", "", "~", ".", "?"}};
    const struct td_bins bins = line.picture->bins;
    int64_t full = full_amount(line), below = (int64_t)(line.height - 1 - line.line) * LEVELS;
    for (size_t i = 0; i < bins.count; i++) {
        const struct td_span bin = {td_bins_edge(bins, i), td_bins_edge(bins, i + 1)};
        const struct td_states *state = &line.picture->states[line.lane * bins.count + i];
        int64_t level = (td_scale(TD_CLAMP(state->run_ns, 0, full), (int64_t)2 * LEVELS * line.height, full) + 1) / 2;
        enum td_look look = TD_LOOK_NOTHING;
        level = TD_MAX(level, 1) - below;
        if (state->ready_ns > state->run_ns && state->ready_ns > td_span_length(bin) / LEVELS)
            look = TD_LOOK_READY;
        else if (state->run_ns > 0)
            look = level > 0 ? TD_LOOK_RUNNING : TD_LOOK_NOTHING;
        else if (td_spans_overlap(&line.timeline->query.source->trace.gaps, bin) > td_span_length(bin) / 2)
            look = TD_LOOK_LOST;
        else if ((state->wait_ns > 0 || state->ready_ns > 0) && !below)
            look = TD_LOOK_WAITING;
        cells[i] = cell_of(look, look == TD_LOOK_RUNNING ? levels[line.ascii][TD_MIN(level, LEVELS) - 1]
                                                         : looks[line.ascii][look]);
    }
}

/* A cell is a braille pattern, with its dots in pairs. */
static void draw_offsets(struct td_lane_line line, struct td_cell *cells)
{
    static const uint8_t pairs[DOTS] = {0xc0, 0x24, 0x12, 0x09}; /* from the bottom */
    for (size_t i = 0; i < line.picture->bins.count; i++) {
        unsigned dots = 0;
        for (uint64_t bands = line.picture->bands[line.lane * line.picture->bins.count + i]; bands;
             bands &= bands - 1) {
            int dot = __builtin_ctzll(bands) * line.height * DOTS / TD_BANDS;
            dots |= dot / DOTS == line.height - 1 - line.line ? pairs[dot % DOTS] : 0;
        }
        const char braille[] = {'\xe2', (char)(0xa0 | dots >> 6), (char)(0x80 | (dots & 0x3f)), '\0'};
        bool is_low = dots & (pairs[0] | pairs[1]), is_high = dots & (pairs[2] | pairs[3]);
        cells[i] = dots ? cell_of(TD_LOOK_RUNNING, !line.ascii ? braille
                                                   : !is_high  ? "."
                                                   : is_low    ? ":"
                                                               : "'")
                        : cell_of(TD_LOOK_NOTHING, " ");
    }
}

/* Writes the row's label over at most `room` cells, if enough of it fits. */
static void draw_label(struct td_lane_line line, uint32_t row, struct td_cell *cells, size_t room)
{
    enum { LEAST_ROOM = 6 };
    struct td_text label = {0};
    for (size_t i = 0; i < TD_LABEL_COLUMNS && line.timeline->labels[i].column; i++) {
        const struct td_reader *reader = &line.timeline->labels[i];
        size_t before = label.length;
        td_text_add(&label, before && td_reader_get(reader, row) != TD_NULL ? " " : "");
        td_value_add_text(reader->source, reader->unit, td_reader_get(reader, row), &label);
        if (before && reader->unit != TD_UNIT_TEXT && td_string_width(td_text_get(&label)) > room)
            td_text_truncate(&label, before);
    }
    if (room >= LEAST_ROOM && strpbrk(td_text_get(&label), "/\\")) {
        td_text_elide(&label, room, line.ascii);
    } else if (room >= LEAST_ROOM && td_string_width(td_text_get(&label)) > room) {
        const char *end = label.bytes;
        uint32_t code;
        size_t width = 0;
        for (const char *next = end; (width += td_char_next(&next, &code)) < room;)
            end = next;
        td_text_truncate(&label, (size_t)(end - label.bytes));
        td_text_add(&label, line.ascii ? "~" : "…");
    }
    const char *next = td_string_width(td_text_get(&label)) <= room ? td_text_get(&label) : "";
    for (size_t i = 0; *next;) {
        const char *first = next;
        uint32_t code;
        size_t width = td_char_next(&next, &code);
        for (size_t part = 0; part < width; part++) /* a wide one would not keep to its bin */
            cells[i++] = (struct td_cell){TD_LOOK_LABEL, "?"};
        if (width == 1)
            memcpy(cells[i - 1].glyph, first, (size_t)(next - first));
    }
    td_text_fini(&label);
}

/* A bar of one cell, or an instant, has its label beside it. */
static void draw_bars(struct td_lane_line line, struct td_cell *cells)
{
    static const char *const glyphs[2][5] = {{"┣", "━", "┫", "▮", "◆"}, {"|", "=", "|", "#", "*"}};
    const struct td_table *table = td_query_table(&line.timeline->query);
    size_t count = line.picture->bins.count;
    const uint32_t *rows = line.picture->rows + line.lane * count;
    bool has_levels = shape_of(line) != TD_SHAPE_BARS;
    for (size_t first = 0, past; first < count; first = past) {
        for (past = first + 1; past < count && rows[past] == rows[first];)
            past++;
        if (rows[first] == TD_NONE || (has_levels && past - first < 3))
            continue;
        const struct td_span span = {td_table_get(table, line.timeline->query.schema->order, rows[first]),
                                     td_table_get(table, table->layout->end, rows[first])};
        size_t free_past = past;
        for (size_t i = first; i < past; i++)
            cells[i] = cell_of(
                TD_LOOK_BAR, glyphs[line.ascii][past - first == 1 ? 3 + (span.start_ns == span.end_ns)
                                                : i == first && span.start_ns >= line.picture->bins.span.start_ns ? 0
                                                : i == past - 1 && span.end_ns <= line.picture->bins.span.end_ns  ? 2
                                                                                                                  : 1]);
        while (!has_levels && free_past < count && rows[free_past] == TD_NONE)
            free_past++;
        if (past - first >= 8 || (past - first > 2 && past - first >= free_past - past))
            draw_label(line, rows[first], cells + first + 1, past - first - 2);
        else if (free_past > past)
            draw_label(line, rows[first], cells + past, free_past - past - (free_past < count));
    }
}

void td_lane_draw(struct td_lane_line line, struct td_cell *cells)
{
    enum td_shape shape = shape_of(line);
    (shape == TD_SHAPE_OFFSETS ? draw_offsets : draw_levels)(line, cells);
    if (shape == TD_SHAPE_BARS || (shape == TD_SHAPE_CPU && line.line == line.height - 1))
        draw_bars(line, cells);
}
