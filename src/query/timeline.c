#include "query/filling.h"
#include "query/value.h"

enum { LEVELS = 8 };

const struct td_graph td_graphs[TD_LANE_KINDS] = {
    {"cpu", "Use of all CPUs together"},
    {"cpus", "Use of each CPU"},
    {"processes", "CPU use of each process"},
    {"threads", "Each thread running, ready and waiting"},
};

struct td_timeline td_timeline_of(struct td_source *source, const struct td_filter *filter)
{
    const struct td_trace *trace = &source->trace;
    bool only_samples_fit =
        td_filter_misfit(filter, &td_schemas[TD_SWITCHES]) && !td_filter_misfit(filter, &td_schemas[TD_SAMPLES]);
    bool sampled = !td_trace_has(trace, TD_HAS_SWITCHES) || only_samples_fit;
    return (struct td_timeline){
        .query = {source, &td_schemas[sampled ? TD_SAMPLES : TD_SWITCHES],
                  .filter = filter && filter->count ? filter : NULL, .without_idle = true, .one_event = true},
        .is_time = !sampled || td_trace_has(trace, TD_MAIN_EVENT_IS_TIME),
    };
}

size_t td_lane_id_count(const struct td_trace *trace, enum td_lane_kind kind)
{
    const size_t counts[] = {1, trace->facts.cpus, trace->tables[TD_PROCESSES].count, trace->tables[TD_THREADS].count};
    return counts[kind];
}

static bool needs_scan(const struct td_timeline *timeline, enum td_lane_kind kind, bool listing)
{
    const struct td_trace *trace = &timeline->query.source->trace;
    if (kind == TD_LANE_THREAD && !listing)
        return !td_trace_has(trace, TD_HAS_SWITCHES);
    return timeline->query.filter || timeline->query.schema->id == TD_SAMPLES ||
           (kind == TD_LANE_TOTAL && td_trace_has(trace, TD_HAS_RUNS_WITHOUT_CPU));
}

/* `matched` is set when lanes are being listed, and gets those that a scan found rows for. */
static bool fill(const struct td_timeline *timeline, const struct td_lane *lanes, size_t lane_count,
                 struct td_bins bins, struct td_states *states, bool *matched, struct td_error *err)
{
    const struct td_trace *trace = &timeline->query.source->trace;
    int64_t *edges_ns = td_alloc(bins.count + 1, sizeof *edges_ns);
    struct td_filling by_tracks = {timeline, lanes, lane_count, bins, edges_ns, .states = states}, by_scan = by_tracks;
    bool scans = false;

    for (size_t i = 0; i <= bins.count; i++)
        edges_ns[i] = td_bins_edge(bins, i);
    for (size_t i = 0; i < lane_count; i++) {
        enum td_lane_kind kind = lanes[i].kind;
        struct td_filling *pass = needs_scan(timeline, kind, matched != NULL) ? &by_scan : &by_tracks;
        scans |= pass == &by_scan;
        if (!pass->lane_of[kind])
            pass->lane_of[kind] = td_alloc(td_lane_id_count(trace, kind), sizeof(uint32_t));
        if (lanes[i].id < td_lane_id_count(trace, kind))
            pass->lane_of[kind][lanes[i].id] = (uint32_t)i + 1;
    }
    td_fill_by_tracks(&by_tracks);
    bool ok = !scans || td_fill_by_scan(&by_scan, matched, err);

    for (size_t kind = 0; kind < TD_LANE_KINDS; kind++) {
        free(by_tracks.lane_of[kind]);
        free(by_scan.lane_of[kind]);
    }
    free(edges_ns);
    return ok;
}

bool td_timeline_fill(const struct td_timeline *timeline, const struct td_lane *lanes, size_t lane_count,
                      struct td_bins bins, struct td_states *states, struct td_error *err)
{
    return fill(timeline, lanes, lane_count, bins, states, NULL, err);
}

static int compare_lanes(const void *left, const void *right)
{
    const struct td_lane *a = left, *b = right;
    if (a->kind != b->kind)
        return TD_COMPARE(a->kind, b->kind);
    return a->kind > TD_LANE_CPU && a->total.run_ns != b->total.run_ns ? TD_COMPARE(b->total.run_ns, a->total.run_ns)
                                                                       : TD_COMPARE(a->id, b->id);
}

bool td_timeline_list(const struct td_timeline *timeline, unsigned kinds, struct td_span span, td_lanes *lanes,
                      struct td_error *err)
{
    size_t first = lanes->count;
    td_lanes all = {0};
    for (enum td_lane_kind kind = 0; kind < TD_LANE_KINDS; kind++)
        for (uint32_t id = 0; kinds >> kind & 1 && id < td_lane_id_count(&timeline->query.source->trace, kind); id++)
            td_vec_push(&all, (struct td_lane){.kind = kind, .id = id});

    struct td_states *totals = td_alloc(all.count, sizeof *totals);
    bool *matched = td_alloc(all.count, sizeof *matched);
    bool ok = fill(timeline, all.items, all.count, (struct td_bins){span, 1}, totals, matched, err);
    for (size_t i = 0; ok && i < all.count; i++)
        if (all.items[i].kind <= TD_LANE_CPU || matched[i] || totals[i].run_ns || totals[i].ready_ns ||
            totals[i].wait_ns)
            td_vec_push(lanes, (struct td_lane){all.items[i].kind, all.items[i].id, totals[i]});
    if (lanes->count > first)
        qsort(lanes->items + first, lanes->count - first, sizeof *lanes->items, compare_lanes);
    td_vec_free(&all);
    free(totals);
    free(matched);
    return ok;
}

static int64_t cpus_of(const struct td_timeline *timeline, const struct td_lane *lane)
{
    return lane->kind == TD_LANE_TOTAL ? TD_MAX(timeline->query.source->trace.facts.cpus, 1) : 1;
}

int64_t td_lane_usage(const struct td_timeline *timeline, const struct td_lane *lane, int64_t run_ns, int64_t length_ns)
{
    return timeline->is_time ? td_share(run_ns / cpus_of(timeline, lane), length_ns) : TD_NULL;
}

void td_lane_add_name(const struct td_trace *trace, const struct td_lane *lane, struct td_text *text)
{
    if (lane->kind == TD_LANE_THREAD) {
        td_trace_add_thread_label(trace, lane->id, text);
    } else if (lane->kind == TD_LANE_PROCESS) {
        const struct td_life process = td_trace_process(trace, lane->id);
        td_text_add_clean(text, process.process_name ? td_trace_text(trace, process.process_name) : "process");
        td_text_printf(text, " %u", process.pid);
    } else if (lane->kind == TD_LANE_CPU) {
        td_text_printf(text, "CPU %u", lane->id);
    } else {
        td_text_add(text, "CPU");
    }
}

/* A process can use several CPUs, and a counter has no ceiling, so those are drawn against their own peak. */
static int64_t full_height(const struct td_timeline *timeline, const struct td_lane *lane, struct td_bins bins,
                           const struct td_states *states)
{
    int64_t length_ns = td_span_length(bins.span) / (int64_t)bins.count;
    int64_t height = timeline->is_time ? td_scale(length_ns, cpus_of(timeline, lane), 1) : 0;
    for (size_t i = 0; (lane->kind == TD_LANE_PROCESS || !timeline->is_time) && i < bins.count; i++)
        height = TD_MAX(height, states[i].run_ns);
    return TD_MAX(height, 1);
}

void td_lane_cells(const struct td_timeline *timeline, const struct td_lane *lane, struct td_bins bins,
                   const struct td_states *states, struct td_cell *cells)
{
    const struct td_spans *gaps = &timeline->query.source->trace.gaps;
    int64_t height = full_height(timeline, lane, bins, states);

    for (size_t i = 0; i < bins.count; i++) {
        const struct td_span bin = {td_bins_edge(bins, i), td_bins_edge(bins, i + 1)};
        const struct td_states *state = &states[i];
        int64_t level = (td_scale(TD_CLAMP(state->run_ns, 0, height), (int64_t)2 * LEVELS, height) + 1) / 2;
        cells[i] = (struct td_cell){TD_LOOK_NOTHING, (uint8_t)TD_MAX(level, 1)};
        if (state->ready_ns > state->run_ns && state->ready_ns > td_span_length(bin) / LEVELS)
            cells[i].look = TD_LOOK_READY;
        else if (state->run_ns > 0)
            cells[i].look = TD_LOOK_RUNNING;
        else if (td_spans_overlap(gaps, bin) > td_span_length(bin) / 2)
            cells[i].look = TD_LOOK_LOST;
        else if (state->wait_ns > 0 || state->ready_ns > 0)
            cells[i].look = TD_LOOK_WAITING;
    }
}

const char *td_cell_glyph(struct td_cell cell, bool ascii)
{
    static const char *const levels[2][LEVELS] = {{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                                                  {"_", "_", "-", "-", "=", "=", "#", "#"}};
    static const char *const looks[2][TD_LOOK_LOST + 1] = {{" ", "", "▒", "·", "?"}, {" ", "", "~", ".", "?"}};
    return cell.look == TD_LOOK_RUNNING ? levels[ascii][cell.level - 1] : looks[ascii][cell.look];
}
