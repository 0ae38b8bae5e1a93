/* read/perf/order.c: puts perf.data's records in time order.
 *
 * The file is one CPU's buffer after another, and its round markers are no barrier. A survey finds the runs in which
 * time does not go back, and they are then merged; only the runs that overlap in time are open at once. */
#include "read/merge.h"
#include "read/perf/reader.h"

enum {
    RECORDS_PER_REPORT = 1 << 16,
    /* How many tracepoints must agree on their thread's id before perf is taken to be outside any pid namespace. */
    NAMESPACE_PROBES = 256,
    SURVEY_SHARE = 4, /* the survey takes about this fraction of the time */
    READ_AHEAD_BYTES = 2048,
    CACHE_LINE = 64,
};

struct run {
    struct td_cursor records;
    uint64_t first_ns;
};

struct survey {
    TD_VEC(struct run) runs;
    uint64_t last_ns;
    size_t probes, recorded_cpus;
    bool per_cpu, has_switch_records;
};

static void read_id_index(struct td_perf *perf, struct survey *survey, struct td_cursor body)
{
    struct td_map cpus = {0};
    for (uint64_t count = td_cursor_u64(&body); count && body.left; count--) {
        uint32_t stream = td_map_get(&perf->events.stream_ids, td_cursor_u64(&body));
        td_cursor_skip(&body, 8);
        uint64_t cpu = td_cursor_u64(&body);
        td_cursor_skip(&body, 8);
        if (stream == TD_NONE || cpu >= TD_MAX_CPUS || body.overrun)
            continue;
        struct td_perf_stream *found = &perf->events.streams.items[stream];
        found->cpu = (int16_t)cpu;
        if (perf->events.all.items[found->event].role == TD_PERF_SWITCH)
            td_map_at(&cpus, cpu);
    }
    survey->recorded_cpus += cpus.count;
    td_map_fini(&cpus);
}

static bool survey_tool_record(struct td_perf *perf, struct survey *survey, struct td_perf_record *record,
                               struct td_error *err)
{
    if (record->type == TD_PERF_COMPRESSED || record->type == TD_PERF_COMPRESSED2)
        return td_fail(err, TD_ERR_FORMAT, "it was recorded with -z, which cannot be read; record without that");
    if (record->type == TD_PERF_ID_INDEX)
        read_id_index(perf, survey, record->body);
    if (record->type == TD_PERF_THREAD_MAP) { /* its one thread is -1 unless perf followed a workload */
        td_cursor_skip(&record->body, 8);
        survey->per_cpu |= td_cursor_u32(&record->body) == TD_NONE;
    }
    return true;
}

/* In a container, a record's ids are the container's while a payload's are the kernel's. Each tracepoint gives both. */
static void probe_namespace(struct td_perf *perf, struct survey *survey, const struct td_perf_record *record)
{
    struct td_perf_sample sample;
    if (!td_perf_sample_parse(record, &sample) || sample.context.tid == TD_NONE || !sample.context.tid)
        return;
    uint32_t kernel_tid = (uint32_t)td_perf_field_value(&sample.raw, record->event->current_tid);
    survey->probes++;
    if (kernel_tid && (perf->local_tids.count || kernel_tid != sample.context.tid))
        *td_map_at(&perf->local_tids, kernel_tid) = sample.context.tid;
}

static void survey_event(struct td_perf *perf, struct survey *survey, const struct td_perf_record *record,
                         uint64_t time_ns)
{
    if (time_ns)
        perf->zero_ns = TD_MIN(perf->zero_ns, time_ns);
    perf->builder->facts.events++;
    if (record->type != PERF_RECORD_SAMPLE) {
        survey->has_switch_records = true;
        survey->per_cpu |= record->type == PERF_RECORD_SWITCH_CPU_WIDE;
    } else if (record->event) {
        survey->per_cpu |= td_perf_fixed(record, record->offsets->tid, UINT64_MAX) == 0; /* the idle thread */
        if (record->event->role >= TD_PERF_SWITCH && (survey->probes < NAMESPACE_PROBES || perf->local_tids.count))
            probe_namespace(perf, survey, record);
    }
}

/* Each record's place depends on the size of the one before, so the processor cannot fetch ahead by itself. */
static inline void read_ahead(const struct td_cursor *rest)
{
    if (rest->left < (size_t)2 * READ_AHEAD_BYTES)
        return;
    __builtin_prefetch(rest->pos + READ_AHEAD_BYTES);
    __builtin_prefetch(rest->pos + READ_AHEAD_BYTES + CACHE_LINE);
    __builtin_prefetch(rest->pos + READ_AHEAD_BYTES + (size_t)2 * CACHE_LINE);
    __builtin_prefetch(rest->pos + READ_AHEAD_BYTES + (size_t)3 * CACHE_LINE);
}

/* A record with no time stays after the one before it. */
static uint64_t time_of(const struct td_perf_record *record, uint64_t previous_ns)
{
    return td_perf_fixed(record, record->offsets->time, previous_ns);
}

static bool survey_records(struct td_perf *perf, struct survey *survey, struct td_error *err)
{
    struct td_cursor rest = perf->data, before = rest;
    struct td_perf_record record;

    for (size_t count = 1; td_perf_record_next(&rest, &perf->events, &record); count++, before = rest) {
        uint64_t time_ns = time_of(&record, survey->last_ns);
        read_ahead(&rest);
        if (time_ns < survey->last_ns || !survey->runs.count)
            td_vec_push(&survey->runs, (struct run){td_cursor_over(before.pos, 0), time_ns});
        td_vec_last(&survey->runs).records.left += before.left - rest.left;
        survey->last_ns = time_ns;

        if (record.type == PERF_RECORD_SAMPLE || record.type == PERF_RECORD_SWITCH ||
            record.type == PERF_RECORD_SWITCH_CPU_WIDE)
            survey_event(perf, survey, &record, time_ns);
        else if (record.type >= TD_PERF_FIRST_TOOL_RECORD && !survey_tool_record(perf, survey, &record, err))
            return false;
        if (count % RECORDS_PER_REPORT == 0 &&
            !td_builder_progress(perf->builder, (perf->data.left - rest.left) / SURVEY_SHARE, perf->data.left, err))
            return false;
    }
    if (rest.left > UINT16_MAX || (rest.left && !perf->builder->notices.count))
        td_builder_notice(perf->builder, "A damaged record hides the last %zu bytes of events.", rest.left);
    return true;
}

static void choose_coverage(struct td_perf *perf, const struct survey *survey)
{
    struct td_builder *builder = perf->builder;
    enum td_coverage *coverage = &builder->sched.coverage;

    if (!survey->per_cpu)
        *coverage = survey->has_switch_records ? TD_COVERS_WORKLOAD : TD_COVERS_WORKLOAD_OUTS;
    else if (survey->recorded_cpus && survey->recorded_cpus < perf->online_cpus)
        *coverage = TD_COVERS_SOME_CPUS;
    perf->uses_switch_records = survey->has_switch_records && !(survey->per_cpu && perf->has_switch_tracepoint);

    if (*coverage == TD_COVERS_SOME_CPUS)
        td_builder_notice(builder, "Only %zu of %u CPUs were recorded, so time off them is unknown.",
                          survey->recorded_cpus, perf->online_cpus);
    else if (*coverage == TD_COVERS_WORKLOAD_OUTS && perf->has_switch_tracepoint)
        td_builder_notice(builder, "Only one workload was recorded, and most of its switch-ins are missing, so many "
                                   "waits and runs are unknown. Record with -a, or with --switch-events.");
    else if (*coverage == TD_COVERS_WORKLOAD)
        td_builder_notice(builder, "Only one workload was recorded, so wakes from outside it are missing. "
                                   "Record with -a to see them.");
}

static bool decode_loss(struct td_perf *perf, const struct td_perf_record *record)
{
    struct td_cursor body = record->body;
    const struct td_perf_context context = td_perf_context_of(record);
    bool of_buffer = record->type == PERF_RECORD_LOST;

    td_cursor_skip(&body, of_buffer ? sizeof(uint64_t) : 0);
    int64_t *total = of_buffer ? &perf->lost_records : &perf->lost_samples;
    *total = td_add(*total, (int64_t)(td_cursor_u64(&body) & INT64_MAX));
    if (of_buffer && context.cpu != TD_NO_CPU && context.time_ns)
        td_sched_gap(perf->builder, context.cpu,
                     (struct td_span){td_perf_cpu(perf, context.cpu)->last_ns, td_perf_time(perf, context.time_ns)});
    return !body.overrun;
}

static bool decode(struct td_perf *perf, const struct td_perf_record *record)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return td_perf_decode_sample(perf, record);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return !perf->uses_switch_records || td_perf_decode_switch_record(perf, record);
    case PERF_RECORD_COMM:
        return td_perf_decode_comm(perf, record);
    case PERF_RECORD_FORK:
        return td_perf_decode_fork(perf, record);
    case PERF_RECORD_EXIT:
        return td_perf_decode_exit(perf, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return td_perf_decode_mmap(perf, record);
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return decode_loss(perf, record);
    default:
        return true;
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->first_ns != b->first_ns ? TD_COMPARE(a->first_ns, b->first_ns)
                                      : TD_COMPARE(a->records.pos, b->records.pos);
}

/* A run that is being merged, and its next record. */
struct open_run {
    struct td_cursor rest;
    struct td_perf_record record;
};

struct merger {
    struct td_merge merge;
    TD_VEC(struct open_run) open;
    td_ids free_slots;
};

static void open_run(struct td_perf *perf, struct merger *merger, const struct run *run)
{
    if (!merger->free_slots.count) {
        td_vec_push(&merger->free_slots, (uint32_t)merger->open.count);
        td_vec_push(&merger->open, (struct open_run){0});
    }
    uint32_t slot = merger->free_slots.items[--merger->free_slots.count];
    struct open_run *opened = &merger->open.items[slot];
    opened->rest = run->records;
    td_perf_record_next(&opened->rest, &perf->events, &opened->record);
    td_merge_add(&merger->merge,
                 (struct td_merge_item){run->first_ns, (uint64_t)(run->records.pos - perf->data.pos), slot});
}

/* Decodes the earliest record, and returns the bytes that took. */
static size_t step(struct td_perf *perf, struct merger *merger)
{
    struct td_merge_item first = merger->merge.items[0];
    struct open_run *run = &merger->open.items[first.run];
    size_t left = run->rest.left;

    read_ahead(&run->rest);
    if (!decode(perf, &run->record))
        td_builder_skip(perf->builder, "records that are too short or of no known event");
    if (td_perf_record_next(&run->rest, &perf->events, &run->record)) {
        first.time = time_of(&run->record, first.time);
        td_merge_replace_first(&merger->merge, first);
    } else {
        td_vec_push(&merger->free_slots, (uint32_t)first.run);
        td_merge_remove_first(&merger->merge);
    }
    return left - run->rest.left;
}

static bool merge_runs(struct td_perf *perf, struct run *runs, size_t count, struct td_error *err)
{
    struct merger merger = {0};
    uint64_t total = perf->data.left, done = 0;
    bool ok = true;

    qsort(runs, count, sizeof *runs, compare_runs);
    for (size_t next = 0, steps = 1; ok && (next < count || merger.merge.count); steps++) {
        while (next < count && (!merger.merge.count || runs[next].first_ns <= merger.merge.items[0].time))
            open_run(perf, &merger, &runs[next++]);
        done += step(perf, &merger);
        if (steps % RECORDS_PER_REPORT == 0)
            ok = td_builder_progress(perf->builder, done + (total - done) / SURVEY_SHARE, total, err);
    }
    td_vec_free(&merger.merge);
    td_vec_free(&merger.open);
    td_vec_free(&merger.free_slots);
    return ok;
}

bool td_perf_read_records(struct td_perf *perf, struct td_error *err)
{
    struct survey survey = {0};
    perf->zero_ns = UINT64_MAX;
    bool ok = survey_records(perf, &survey, err);
    if (ok && !survey.runs.count)
        ok = td_fail(err, TD_ERR_FORMAT,
                     "the perf.data file has no records: it is cut off, or perf did not get to record");
    if (ok) {
        choose_coverage(perf, &survey);
        ok = merge_runs(perf, survey.runs.items, survey.runs.count, err);
    }
    td_vec_free(&survey.runs);
    return ok;
}
