#include "query/timeline.h"

#include "query/scan.h"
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

int64_t td_bins_edge(struct td_bins bins, size_t index)
{
    return bins.span.start_ns + td_scale(td_span_length(bins.span), (int64_t)index, (int64_t)bins.count);
}

size_t td_bins_index(struct td_bins bins, int64_t time_ns)
{
    int64_t count = (int64_t)bins.count, length_ns = TD_MAX(td_span_length(bins.span), 1);
    int64_t index = TD_CLAMP(td_scale(time_ns - bins.span.start_ns, count, length_ns), 0, count - 1);
    return (size_t)index + (index + 1 < count && td_bins_edge(bins, (size_t)index + 1) <= time_ns);
}

/* The least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
static int64_t round_step(int64_t least)
{
    int64_t decade = 1;
    while (decade * 5 < least)
        decade *= 10;
    return decade >= least ? decade : decade * 2 >= least ? decade * 2 : decade * 5;
}

void td_bins_add_axis(struct td_bins bins, struct td_text *text)
{
    int64_t bin_ns = TD_CLAMP(td_span_length(bins.span) / (int64_t)bins.count, 1, TD_TIME_MAX / 32);
    int64_t step_ns = round_step(bin_ns * (td_decimals_for(bin_ns * 8) + 7));
    int decimals = 0;
    for (int64_t unit = TD_SECOND; unit > step_ns; unit /= 10)
        decimals++;

    size_t start = text->length;
    for (int64_t time_ns = (bins.span.start_ns + step_ns - 1) / step_ns * step_ns; time_ns < bins.span.end_ns;
         time_ns += step_ns) {
        size_t before = text->length, column = start + td_bins_index(bins, time_ns);
        if (before > start && column <= before)
            continue;
        td_text_repeat(text, " ", column - before);
        td_text_add_seconds(text, time_ns, decimals);
        td_text_add(text, " s");
        if (text->length > start + bins.count)
            td_text_truncate(text, before);
    }
}

static size_t id_count(const struct td_trace *trace, enum td_lane_kind kind)
{
    const size_t counts[] = {1, trace->facts.cpus, trace->tables[TD_PROCESSES].count, trace->tables[TD_THREADS].count};
    return counts[kind];
}

static uint32_t process_of(const struct td_trace *trace, uint32_t thread)
{
    return (uint32_t)td_table_get(&trace->tables[TD_THREADS], (struct td_field)TD_FIELD(struct td_life, process),
                                  thread);
}

struct filling {
    const struct td_timeline *timeline;
    struct td_bins bins;
    int64_t *edges_ns;
    struct td_states *states;
    size_t state_count;
    uint32_t *lane_of[TD_LANE_KINDS]; /* the position plus one, by id; NULL for a kind that this pass leaves */
    int64_t *sums[TD_MAX_WORKERS];    /* of a scan */
    bool *matched[TD_MAX_WORKERS];    /* the lanes that a scan found rows for */
};

static void add_run(const struct filling *filling, int64_t *sums, struct td_span run)
{
    run = td_span_clip(run, filling->bins.span);
    for (size_t bin = filling->bins.count > 1 ? td_bins_index(filling->bins, run.start_ns) : 0;
         bin < filling->bins.count && filling->edges_ns[bin] < run.end_ns; bin++)
        sums[bin] +=
            td_span_length(td_span_clip(run, (struct td_span){filling->edges_ns[bin], filling->edges_ns[bin + 1]}));
}

static void add_row(const struct filling *filling, int64_t *sums, uint32_t row)
{
    const struct td_table *table = td_query_table(&filling->timeline->query);
#define GET(type, member) td_table_get(table, (struct td_field)TD_FIELD(struct type, member), row)
    if (filling->timeline->query.schema->id == TD_SAMPLES) {
        int64_t *sum = &sums[td_bins_index(filling->bins, GET(td_sample, time_ns))];
        *sum = td_add(*sum, TD_MAX(GET(td_sample, weight), 1));
    } else if (GET(td_switch, known) & TD_KNOWN_RUN) {
        add_run(filling, sums, (struct td_span){GET(td_switch, in_ns), GET(td_switch, end_ns)});
    }
#undef GET
}

static void add_batch(void *context, size_t worker, struct td_batch batch)
{
    struct filling *filling = context;
    const struct td_query *query = &filling->timeline->query;
    const struct td_trace *trace = &query->source->trace;
    int64_t threads[TD_BLOCK_ROWS], cpus[TD_BLOCK_ROWS];

    if (!filling->sums[worker]) {
        filling->sums[worker] = td_alloc(filling->state_count, sizeof(int64_t));
        filling->matched[worker] = td_alloc(filling->state_count / filling->bins.count, sizeof(bool));
    }
    td_table_read(td_query_table(query), query->schema->thread, batch, threads);
    td_table_read(td_query_table(query), td_schema_column(query->schema, "cpu")->field, batch, cpus);
    for (enum td_lane_kind kind = 0; kind < TD_LANE_KINDS; kind++) {
        for (size_t i = 0, limit = id_count(trace, kind); filling->lane_of[kind] && i < batch.count; i++) {
            uint64_t id = kind == TD_LANE_TOTAL ? 0 : (uint64_t)(kind == TD_LANE_CPU ? cpus[i] : threads[i]);
            if (kind == TD_LANE_PROCESS)
                id = id < trace->tables[TD_THREADS].count ? process_of(trace, (uint32_t)id) : limit;
            uint32_t lane = id < limit ? filling->lane_of[kind][id] : 0;
            if (lane) {
                add_row(filling, filling->sums[worker] + (lane - 1) * filling->bins.count, batch.rows[i]);
                filling->matched[worker][lane - 1] = true;
            }
        }
    }
}

/* `matched` may be NULL. */
static bool fill_by_scan(struct filling *filling, bool *matched, struct td_error *err)
{
    struct td_query query = filling->timeline->query;
    query.selection = TD_ONE_SPAN(filling->bins.span);
    bool ok = td_scan(&query, add_batch, filling, err);

    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++) {
        for (size_t i = 0; filling->sums[worker] && i < filling->state_count; i++) {
            filling->states[i].run_ns = td_add(filling->states[i].run_ns, filling->sums[worker][i]);
            if (matched)
                matched[i] |= filling->matched[worker][i / filling->bins.count];
        }
        free(filling->sums[worker]);
        free(filling->matched[worker]);
    }
    return ok;
}

static void add_track(const struct filling *filling, struct td_track track, bool runs_only, uint32_t lane)
{
    track.runs_only = runs_only;
    if (lane)
        td_track_fill(&track, filling->edges_ns, filling->bins.count,
                      filling->states + (lane - 1) * filling->bins.count);
}

static void fill_by_tracks(const struct filling *filling)
{
    const struct td_trace *trace = &filling->timeline->query.source->trace;
    uint32_t *const *lane_of = filling->lane_of;
    for (uint32_t cpu = 0; cpu < trace->facts.cpus; cpu++) {
        if (lane_of[TD_LANE_TOTAL])
            add_track(filling, td_track_of_cpu(trace, cpu), true, lane_of[TD_LANE_TOTAL][0]);
        if (lane_of[TD_LANE_CPU])
            add_track(filling, td_track_of_cpu(trace, cpu), true, lane_of[TD_LANE_CPU][cpu]);
    }
    for (uint32_t thread = 0; thread < trace->tables[TD_THREADS].count; thread++) {
        if (lane_of[TD_LANE_PROCESS] && process_of(trace, thread) < trace->tables[TD_PROCESSES].count)
            add_track(filling, td_track_of_thread(trace, thread), true,
                      lane_of[TD_LANE_PROCESS][process_of(trace, thread)]);
        if (lane_of[TD_LANE_THREAD] && lane_of[TD_LANE_THREAD][thread])
            add_track(filling, td_track_of_thread(trace, thread), false, lane_of[TD_LANE_THREAD][thread]);
    }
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
    struct filling by_tracks = {timeline, bins, edges_ns, states, .state_count = lane_count * bins.count},
                   by_scan = by_tracks;
    bool scans = false;

    for (size_t i = 0; i <= bins.count; i++)
        edges_ns[i] = td_bins_edge(bins, i);
    for (size_t i = 0; i < lane_count; i++) {
        enum td_lane_kind kind = lanes[i].kind;
        struct filling *pass = needs_scan(timeline, kind, matched != NULL) ? &by_scan : &by_tracks;
        scans |= pass == &by_scan;
        if (!pass->lane_of[kind])
            pass->lane_of[kind] = td_alloc(id_count(trace, kind), sizeof(uint32_t));
        if (lanes[i].id < id_count(trace, kind))
            pass->lane_of[kind][lanes[i].id] = (uint32_t)i + 1;
    }
    fill_by_tracks(&by_tracks);
    bool ok = !scans || fill_by_scan(&by_scan, matched, err);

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
    return a->total.run_ns != b->total.run_ns ? TD_COMPARE(b->total.run_ns, a->total.run_ns) : TD_COMPARE(a->id, b->id);
}

bool td_timeline_list(const struct td_timeline *timeline, enum td_lane_kind kind, struct td_span span, td_lanes *lanes,
                      struct td_error *err)
{
    size_t count = id_count(&timeline->query.source->trace, kind), first = lanes->count;
    struct td_lane *all = td_alloc(count, sizeof *all);
    struct td_states *totals = td_alloc(count, sizeof *totals);
    bool *matched = td_alloc(count, sizeof *matched);

    for (uint32_t id = 0; id < count; id++)
        all[id] = (struct td_lane){.kind = kind, .id = id};
    bool ok = fill(timeline, all, count, (struct td_bins){span, 1}, totals, matched, err);
    for (uint32_t id = 0; ok && id < count; id++)
        if (kind <= TD_LANE_CPU || matched[id] || totals[id].run_ns || totals[id].ready_ns || totals[id].wait_ns)
            td_vec_push(lanes, (struct td_lane){kind, id, totals[id]});
    if (kind > TD_LANE_CPU && lanes->count > first)
        qsort(lanes->items + first, lanes->count - first, sizeof *lanes->items, compare_lanes);
    free(all);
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
