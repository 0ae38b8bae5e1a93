#include "analysis/why.h"

/* Causes are numbered as they turn up, and sorted at the end. */
struct explainer {
    struct td_why *why;
    struct td_question question;
    struct td_map cause_ids, competitor_ids;
    struct td_tally shares; /* of each cause's time, by hop plus one */
    struct td_tally causes, hops, competitors, leaves;
    uint32_t only_cause, only_competitor; /* that need their samples, or TD_NONE for all */
    td_segments kept;                     /* the latest first */
};

static int64_t length_of(const struct td_segment *segment)
{
    return segment->end_ns - segment->start_ns;
}

static int compare_causes(const void *left, const void *right)
{
    const struct td_cause *a = left, *b = right;
    return a->time_ns != b->time_ns ? TD_COMPARE(b->time_ns, a->time_ns)
                                    : TD_COMPARE(a->longest.start_ns, b->longest.start_ns);
}

static int compare_competitors(const void *left, const void *right)
{
    const struct td_competitor *a = left, *b = right;
    if (a->cause != b->cause)
        return TD_COMPARE(a->cause, b->cause);
    return a->time_ns != b->time_ns ? TD_COMPARE(b->time_ns, a->time_ns) : TD_COMPARE(a->thread, b->thread);
}

/* Gives the segment the cause of its thread and kind. */
static void add_to_cause(struct explainer *explainer, struct td_segment *segment)
{
    struct td_why *why = explainer->why;
    uint64_t driver =
        segment->driver == TD_NONE ? 0 : td_driver_name(&why->clues->source->trace, segment->driver) + UINT64_C(1);
    uint32_t *id =
        td_map_at(&explainer->cause_ids, td_pair(segment->thread, (uint32_t)driver * TD_CAUSE_KINDS + segment->kind));
    if (*id == TD_NONE) {
        *id = (uint32_t)why->causes.count;
        td_vec_push(&why->causes, (struct td_cause){segment->kind, segment->thread, .driver = segment->driver});
    }
    struct td_cause *cause = &why->causes.items[segment->cause = *id];
    cause->time_ns += length_of(segment);
    cause->count += segment->row != cause->last_row || !cause->count;
    cause->last_row = segment->row;
    if (length_of(segment) >= length_of(&cause->longest))
        cause->longest = *segment;
    td_tally_add(&explainer->shares, segment->cause, segment->hop + 1, length_of(segment));
}

/* For a path whose one stretch is at hand. */
static void narrow_to_main_cause(struct explainer *explainer)
{
    const struct td_why *why = explainer->why;
    uint32_t main = 0, first = TD_NONE;
    for (uint32_t i = 1; i < why->causes.count; i++)
        main = compare_causes(&why->causes.items[i], &why->causes.items[main]) < 0 ? i : main;
    for (uint32_t i = 0; i < why->competitors.count; i++)
        if (why->competitors.items[i].cause == main &&
            (first == TD_NONE || compare_competitors(&why->competitors.items[i], &why->competitors.items[first]) < 0))
            first = i;
    explainer->only_cause = main;
    explainer->only_competitor = first;
}

static bool is_wanted(uint32_t only, uint32_t id)
{
    return only == TD_NONE || only == id;
}

static void take_sample(void *context, uint32_t row, const void *fields)
{
    struct explainer *explainer = context;
    const struct td_sample *sample = fields;
    struct td_why *why = explainer->why;
    const struct td_source *source = why->clues->source;
    size_t index = td_path_find(&why->path, sample->time_ns);
    (void)row;
    if (sample->event != source->trace.facts.main_event || index == why->path.segments.count)
        return;

    const struct td_segment *segment = &why->path.segments.items[index];
    struct td_cause *cause = &why->causes.items[segment->cause];
    uint32_t stack = td_source_stack(source, sample->stack);
    if (sample->time_ns < segment->start_ns || !is_wanted(explainer->only_cause, segment->cause))
        return;
    if (sample->thread == segment->thread && (segment->kind == TD_CAUSE_CPU || segment->driver != TD_NONE)) {
        td_tally_add(&explainer->causes, segment->cause, stack, 1);
        td_tally_add(&explainer->hops, segment->hop, stack, 1);
        td_tally_add(&explainer->leaves, segment->cause, sample->frame, 1);
        cause->last_sample_ns = TD_MAX(cause->last_sample_ns, sample->time_ns);
    } else if (segment->cpu == sample->cpu && segment->kind != TD_CAUSE_CPU) {
        uint32_t competitor = td_map_get(&explainer->competitor_ids, td_pair(segment->cause, sample->thread));
        if (competitor != TD_NONE && is_wanted(explainer->only_competitor, competitor))
            td_tally_add(&explainer->competitors, competitor, stack, 1);
    }
}

/* Only the threads on the path and their competitors matter. */
static void take_samples(struct explainer *explainer, struct td_span span)
{
    const struct td_why *why = explainer->why;
    const struct td_trace *trace = &why->clues->source->trace;
    uint32_t threads = trace->tables[TD_THREADS].count;
    bool *wanted = td_alloc((size_t)threads + 1, sizeof *wanted);

    for (uint32_t i = 0; i < why->causes.count; i++)
        wanted[TD_MIN(why->causes.items[i].thread, threads)] |= is_wanted(explainer->only_cause, i);
    for (uint32_t i = 0; i < why->competitors.count; i++)
        wanted[TD_MIN(why->competitors.items[i].thread, threads)] |= is_wanted(explainer->only_competitor, i);
    td_trace_each_of(trace, TD_SAMPLES, span, (struct td_sieve){TD_FIELD(struct td_sample, thread), wanted},
                     take_sample, explainer);
    free(wanted);
}

static void take_stretch(void *context)
{
    struct explainer *explainer = context;
    const struct td_question *question = &explainer->question;
    struct td_why *why = explainer->why;
    td_segments *segments = &why->path.segments;
    const struct td_span span = {segments->items[0].start_ns, td_vec_last(segments).end_ns};

    td_path_split_interrupts(&why->path, &why->clues->source->trace, span);
    for (size_t i = segments->count; i--;)
        add_to_cause(explainer, &segments->items[i]);
    td_why_find_competitors(why, span, &explainer->competitor_ids, &explainer->competitors);
    if (question->detail == TD_SKETCH && !why->path.is_long)
        narrow_to_main_cause(explainer);
    take_samples(explainer, span);

    for (const struct td_segment *segment = segments->items; segment <= &td_vec_last(segments); segment++) {
        if (is_wanted(explainer->only_cause, segment->cause))
            td_tally_add(&explainer->causes, segment->cause, segment->stack, length_of(segment));
        if (question->watch)
            question->watch(question->context, segment);
    }
    for (size_t i = segments->count; question->detail == TD_WHOLE && i--;)
        td_vec_push(&explainer->kept, segments->items[i]);
    why->segment_count += segments->count;
}

static void choose_hops(struct td_why *why, const struct td_tally *shares)
{
    int64_t *best_ns = td_alloc(why->causes.count, sizeof *best_ns);
    for (size_t i = 0; i < shares->entries.count; i++) {
        const struct td_tally_entry *share = &shares->entries.items[i];
        if (share->weight >= best_ns[share->owner]) {
            best_ns[share->owner] = share->weight;
            why->causes.items[share->owner].hop = share->stack - 1;
        }
    }
    free(best_ns);
}

/* Puts the largest cause first, and renumbers what refers to causes. */
static void settle_causes(struct explainer *explainer)
{
    struct td_why *why = explainer->why;
    struct td_whereabouts *where = td_tally_settle(&explainer->causes, &why->clues->source->names, why->causes.count);
    uint32_t *moved = td_alloc(why->causes.count, sizeof *moved);

    choose_hops(why, &explainer->shares);
    for (size_t i = 0; i < why->causes.count; i++)
        why->causes.items[i].where = where[i];
    qsort(why->causes.items, why->causes.count, sizeof *why->causes.items, compare_causes);
    why->causes.items[0].seems_to_spin =
        td_why_seems_to_spin(why, &explainer->leaves, why->causes.items[0].longest.cause);

    for (uint32_t i = 0; i < why->causes.count; i++)
        moved[why->causes.items[i].longest.cause] = i;
    for (size_t i = 0; i < why->competitors.count; i++)
        why->competitors.items[i].cause = moved[why->competitors.items[i].cause];
    for (size_t i = 0; i < explainer->kept.count; i++) {
        struct td_segment *segment = &explainer->kept.items[i];
        segment->stack = segment->kind == TD_CAUSE_CPU ? where[segment->cause].stack : segment->stack;
        segment->cause = moved[segment->cause];
    }
    free(where);
    free(moved);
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

static void settle(struct explainer *explainer)
{
    struct td_why *why = explainer->why;
    const struct td_names *names = &why->clues->source->names;
    settle_causes(explainer);
    settle_competitors(why, &explainer->competitors);
    bool *is_shown = td_alloc(why->path.hops.count, sizeof *is_shown);
    td_chain_lines lines = {0};
    if (explainer->question.detail != TD_SKETCH)
        td_why_outline(why, &lines);
    for (size_t i = 0; i < lines.count; i++)
        is_shown[lines.items[i].hop] = true;
    td_tally_keep(&why->path.waits, is_shown);
    td_tally_keep(&explainer->hops, is_shown);
    td_vec_free(&lines);
    free(is_shown);

    why->hop_waits = td_tally_settle(&why->path.waits, names, why->path.hops.count);
    why->hop_runs = td_tally_settle(&explainer->hops, names, why->path.hops.count);
}

bool td_why_explain(struct td_why *why, const struct td_clues *clues, struct td_question question, struct td_error *err)
{
    const struct td_spans *selection = question.selection;
    struct explainer explainer = {why, question, .only_cause = TD_NONE, .only_competitor = TD_NONE};
    struct td_tally *tallies[] = {&explainer.shares, &explainer.causes, &explainer.hops, &explainer.competitors,
                                  &explainer.leaves};

    *why = (struct td_why){clues, .span = {selection->items[0].span.start_ns, td_vec_last(selection).span.end_ns}};
    if (question.thread >= clues->source->trace.tables[TD_THREADS].count)
        return td_fail(err, TD_ERR_FORMAT, "the trace does not say which thread that is");
    bool ok = td_path_walk(&why->path, clues, question.thread, selection, take_stretch, &explainer, err);
    if (ok)
        settle(&explainer);
    td_vec_free(&why->path.segments);
    why->path.segments = explainer.kept;
    td_segments_reverse(&why->path.segments);

    for (size_t i = 0; i < TD_COUNT(tallies); i++)
        td_tally_fini(tallies[i]);
    td_map_fini(&explainer.cause_ids);
    td_map_fini(&explainer.competitor_ids);
    if (!ok)
        td_why_fini(why);
    return ok;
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
