#include "analysis/why.h"

#include "base/sort.h"

enum {
    /* A loop is tight if nearly all of enough samples lie within this many bytes of each other. */
    TIGHT_LOOP_BYTES = 24,
    TIGHT_LOOP_SAMPLES = 10,
};

static int64_t length_of(const struct td_segment *segment)
{
    return segment->end_ns - segment->start_ns;
}

static int compare_causes(const void *left, const void *right)
{
    const struct td_cause *a = left, *b = right;
    return a->time_ns != b->time_ns ? TD_COMPARE(b->time_ns, a->time_ns) : TD_COMPARE(a->longest, b->longest);
}

/* Gives each segment the cause of its thread and kind, with the causes largest first. */
static void sum_causes(struct td_why *why)
{
    const struct td_trace *trace = &why->clues->source->trace;
    struct td_segment *segments = why->path.segments.items;
    struct td_map ids = {0};

    for (size_t i = 0; i < why->path.segments.count; i++) {
        struct td_segment *segment = &segments[i];
        uint64_t driver = segment->driver == TD_NONE ? 0 : td_driver_name(trace, segment->driver) + UINT64_C(1);
        uint32_t *id = td_map_at(&ids, td_hash_add(td_pair(segment->thread, segment->kind), driver));
        if (*id == TD_NONE) {
            *id = (uint32_t)why->causes.count;
            td_vec_push(&why->causes,
                        (struct td_cause){segment->kind, segment->thread, segment->hop, segment->driver, .longest = i});
        }
        struct td_cause *cause = &why->causes.items[segment->cause = *id];
        cause->time_ns += length_of(segment);
        cause->count += segment->row != cause->last_row || !cause->count;
        cause->last_row = segment->row;
        if (length_of(segment) > length_of(&segments[cause->longest]))
            cause->longest = i;
    }
    td_map_fini(&ids);

    uint32_t *moved = td_alloc(why->causes.count, sizeof *moved);
    qsort(why->causes.items, why->causes.count, sizeof *why->causes.items, compare_causes);
    for (uint32_t i = 0; i < why->causes.count; i++)
        moved[segments[why->causes.items[i].longest].cause] = i;
    for (size_t i = 0; i < why->path.segments.count; i++)
        segments[i].cause = moved[segments[i].cause];
    free(moved);
}

static void choose_hops(struct td_why *why)
{
    struct td_tally shares = {0};
    int64_t *best_ns = td_alloc(why->causes.count, sizeof *best_ns);
    for (size_t i = 0; i < why->path.segments.count; i++)
        td_tally_add(&shares, why->path.segments.items[i].cause, why->path.segments.items[i].hop + 1,
                     length_of(&why->path.segments.items[i]));
    for (size_t i = 0; i < shares.entries.count; i++) {
        const struct td_tally_entry *share = &shares.entries.items[i];
        if (share->weight > best_ns[share->owner]) {
            best_ns[share->owner] = share->weight;
            why->causes.items[share->owner].hop = share->stack - 1;
        }
    }
    td_tally_fini(&shares);
    free(best_ns);
}

struct sampling {
    struct td_why *why;
    struct td_tally causes, hops, competitors;
    struct td_map competitor_ids;
    bool is_sketch;
    uint32_t first_competitor;
    td_ids main_frames; /* the raw leaves of the main cause's samples */
    int64_t last_main_ns;
};

static void take_sample(void *context, uint32_t row, const void *fields)
{
    struct sampling *sampling = context;
    const struct td_sample *sample = fields;
    struct td_why *why = sampling->why;
    const struct td_source *source = why->clues->source;
    size_t index = td_path_find(&why->path, sample->time_ns);
    (void)row;
    if (sample->event != source->trace.facts.main_event || index == why->path.segments.count)
        return;

    struct td_segment *segment = &why->path.segments.items[index];
    uint32_t stack = td_source_stack(source, sample->stack);
    if (sample->time_ns < segment->start_ns || (sampling->is_sketch && segment->cause))
        return;
    if (sample->thread == segment->thread && (segment->kind == TD_CAUSE_CPU || segment->driver != TD_NONE)) {
        td_tally_add(&sampling->causes, segment->cause, stack, 1);
        td_tally_add(&sampling->hops, segment->hop, stack, 1);
        if (segment->cause == 0) {
            td_vec_push(&sampling->main_frames, sample->frame);
            sampling->last_main_ns = sample->time_ns;
        }
    } else if (segment->cpu == sample->cpu && segment->kind != TD_CAUSE_CPU) {
        uint32_t competitor = td_map_get(&sampling->competitor_ids, td_pair(segment->cause, sample->thread));
        if (competitor != TD_NONE && (!sampling->is_sketch || competitor == sampling->first_competitor))
            td_tally_add(&sampling->competitors, competitor, stack, 1);
    }
}

/* Only the threads on the path and their competitors matter; for a sketch, only those of the main cause. */
static void take_samples(struct sampling *sampling)
{
    const struct td_why *why = sampling->why;
    const struct td_trace *trace = &why->clues->source->trace;
    uint32_t threads = trace->tables[TD_THREADS].count;
    bool *wanted = td_alloc((size_t)threads + 1, sizeof *wanted);

    for (size_t i = 0; i < why->path.segments.count; i++)
        wanted[TD_MIN(why->path.segments.items[i].thread, threads)] |=
            !sampling->is_sketch || !why->path.segments.items[i].cause;
    for (size_t i = 0; i < why->competitors.count; i++)
        wanted[TD_MIN(why->competitors.items[i].thread, threads)] |=
            !sampling->is_sketch || i == sampling->first_competitor;
    td_trace_each_of(trace, TD_SAMPLES, why->span, (struct td_sieve){TD_FIELD(struct td_sample, thread), wanted},
                     take_sample, sampling);
    free(wanted);
}

static bool is_tight_loop(const struct td_trace *trace, const td_ids *leaves)
{
    size_t count = leaves->count, most = 0;
    uint64_t *places = td_alloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        const struct td_frame *frame = &trace->frames[leaves->items[i] < trace->frame_count ? leaves->items[i] : 0];
        bool in_kernel = frame->module < trace->module_count && trace->modules[frame->module].in_kernel;
        places[i] =
            in_kernel ? td_scramble(i) : ((uint64_t)frame->module << 48) + frame->offset; /* the kernel's are named */
    }
    td_sort(places, leaves->items, count);
    for (size_t low = 0, high = 0; high < count; high++) {
        while (places[high] - places[low] > TIGHT_LOOP_BYTES)
            low++;
        most = TD_MAX(most, high - low + 1);
    }
    free(places);
    return count >= TIGHT_LOOP_SAMPLES && most * 10 >= count * 9;
}

/* A computation can be a tight loop too. A spin never ends, or ends as a sibling runs that it did not wake itself. */
static bool could_be_released(const struct td_trace *trace, uint32_t thread, int64_t end_ns)
{
    enum { AROUND_NS = 8 * TD_MS };
    uint32_t process = td_trace_thread(trace, thread).process;
    for (uint32_t cpu = 0; cpu < trace->facts.cpus; cpu++) {
        const struct td_track track = td_track_of_cpu(trace, cpu);
        for (size_t i = td_track_find(&track, end_ns - AROUND_NS); i < track.count; i++) {
            const struct td_switch run = td_trace_switch(trace, td_track_row(&track, i));
            if (run.in_ns > end_ns + AROUND_NS / 4)
                break;
            if (run.thread != thread && (run.readier != thread || run.in_ns < end_ns - AROUND_NS) &&
                td_trace_thread(trace, run.thread).process == process)
                return true;
        }
    }
    return end_ns + AROUND_NS >= trace->facts.active.end_ns;
}

static int compare_competitors(const void *left, const void *right)
{
    const struct td_competitor *a = left, *b = right;
    if (a->cause != b->cause)
        return TD_COMPARE(a->cause, b->cause);
    return a->time_ns != b->time_ns ? TD_COMPARE(b->time_ns, a->time_ns) : TD_COMPARE(a->thread, b->thread);
}

static void settle_competitors(struct td_why *why, struct td_tally *stacks)
{
    struct td_whereabouts *where = td_tally_settle(stacks, &why->clues->source->names, why->competitors.count);
    for (size_t i = 0; i < why->competitors.count; i++)
        why->competitors.items[i].where = where[i];
    if (why->competitors.count)
        qsort(why->competitors.items, why->competitors.count, sizeof *why->competitors.items, compare_competitors);
    for (size_t i = why->competitors.count; i--;) {
        struct td_cause *cause = &why->causes.items[why->competitors.items[i].cause];
        cause->first_competitor = i;
        cause->competitor_count++;
        cause->contested_ns += why->competitors.items[i].time_ns;
    }
    free(where);
}

static void settle_causes(struct td_why *why, struct sampling *sampling)
{
    struct td_segment *segments = why->path.segments.items;
    for (size_t i = 0; i < why->path.segments.count; i++)
        if (!sampling->is_sketch || !segments[i].cause)
            td_tally_add(&sampling->causes, segments[i].cause, segments[i].stack, length_of(&segments[i]));
    struct td_whereabouts *where = td_tally_settle(&sampling->causes, &why->clues->source->names, why->causes.count);
    for (size_t i = 0; i < why->causes.count; i++)
        why->causes.items[i].where = where[i];
    for (size_t i = 0; i < why->path.segments.count; i++)
        if (segments[i].kind == TD_CAUSE_CPU)
            segments[i].stack = where[segments[i].cause].stack;
    free(where);

    struct td_cause *main = why->causes.items;
    main->seems_to_spin = main->kind == TD_CAUSE_CPU &&
                          (why->clues->of_stack[main->where.stack] & TD_CLUE_SPIN ||
                           (is_tight_loop(&why->clues->source->trace, &sampling->main_frames) &&
                            could_be_released(&why->clues->source->trace, main->thread, sampling->last_main_ns)));
}

static uint32_t find_first_competitor(const struct td_why *why)
{
    uint32_t first = TD_NONE;
    for (uint32_t i = 0; i < why->competitors.count; i++)
        if (!why->competitors.items[i].cause &&
            (first == TD_NONE || compare_competitors(&why->competitors.items[i], &why->competitors.items[first]) < 0))
            first = i;
    return first;
}

static bool explain(struct td_why *why, const struct td_clues *clues, uint32_t thread, const struct td_spans *selection,
                    bool is_sketch, struct td_error *err)
{
    const struct td_source *source = clues->source;
    struct sampling sampling = {.why = why, .is_sketch = is_sketch};
    *why = (struct td_why){clues, .span = {selection->items[0].span.start_ns, td_vec_last(selection).span.end_ns}};
    if (thread >= source->trace.tables[TD_THREADS].count)
        return td_fail(err, TD_ERR_FORMAT, "the trace does not say which thread that is");
    if (!td_path_walk(&why->path, clues, thread, selection, err)) {
        td_why_fini(why);
        return false;
    }
    td_path_split_interrupts(&why->path, &source->trace, why->span);
    sum_causes(why);
    choose_hops(why);
    td_why_find_competitors(why, &sampling.competitor_ids, &sampling.competitors);
    sampling.first_competitor = find_first_competitor(why);
    take_samples(&sampling);
    settle_competitors(why, &sampling.competitors);
    settle_causes(why, &sampling);
    if (is_sketch)
        td_tally_fini(&why->path.waits);
    why->hop_waits = td_tally_settle(&why->path.waits, &source->names, why->path.hops.count);
    why->hop_runs = td_tally_settle(&sampling.hops, &source->names, why->path.hops.count);
    td_map_fini(&sampling.competitor_ids);
    td_vec_free(&sampling.main_frames);
    return true;
}

bool td_why_explain(struct td_why *why, const struct td_clues *clues, uint32_t thread, const struct td_spans *selection,
                    struct td_error *err)
{
    return explain(why, clues, thread, selection, false, err);
}

bool td_why_sketch(struct td_why *why, const struct td_clues *clues, uint32_t thread, struct td_span span,
                   struct td_error *err)
{
    return explain(why, clues, thread, TD_ONE_SPAN(span), true, err);
}

void td_why_fini(struct td_why *why)
{
    td_path_fini(&why->path);
    td_vec_free(&why->causes);
    td_vec_free(&why->competitors);
    free(why->hop_waits);
    free(why->hop_runs);
    *why = (struct td_why){0};
}

void td_why_chain(const struct td_why *why, td_ids *hops)
{
    uint32_t hop = why->causes.items[0].hop;
    td_vec_reserve(hops, (size_t)why->path.hops.items[hop].depth + 1);
    hops->count = (size_t)why->path.hops.items[hop].depth + 1;
    for (; hop != TD_NONE; hop = why->path.hops.items[hop].parent)
        hops->items[why->path.hops.items[hop].depth] = hop;
}

enum td_state td_why_hop_state(const struct td_why *why, uint32_t hop)
{
    const struct td_states *states = &why->path.hops.items[hop].states;
    int64_t most_ns = TD_MAX(states->run_ns, TD_MAX(states->ready_ns, states->wait_ns));
    int64_t rest_ns = why->path.hops.items[hop].time_ns - states->run_ns - states->ready_ns - states->wait_ns;
    if (rest_ns > most_ns)
        return TD_STATE_UNKNOWN;
    return most_ns == states->wait_ns  ? TD_STATE_WAITING
           : most_ns == states->run_ns ? TD_STATE_RUNNING
                                       : TD_STATE_READY;
}

struct td_whereabouts td_why_hop_where(const struct td_why *why, uint32_t hop)
{
    enum td_state state = td_why_hop_state(why, hop);
    if (state == TD_STATE_READY && why->causes.items[0].hop == hop)
        return why->causes.items[0].where;
    return state == TD_STATE_WAITING ? why->hop_waits[hop] : why->hop_runs[hop];
}

const char *td_state_name(enum td_state state)
{
    static const char *const names[] = {"unknown", "running", "ready", "waiting"};
    return names[state];
}

void td_why_publish(const struct td_why *why)
{
    struct td_table *table = &why->clues->source->path;
    td_table_free_copy(table);
    td_table_copy_rows(table, &td_schemas[TD_PATH].layout, why->path.segments.items,
                       (uint32_t)why->path.segments.count);
}
