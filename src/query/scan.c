#include "query/scan.h"

#include "query/test.h"

struct scan {
    const struct td_query *query;
    const struct td_table *table;
    TD_VEC(struct td_test) tests;
    struct td_track track; /* if it has rows, the part of one thread's that is scanned in place of the table */
    td_visitor *visit;
    void *context;
};

static bool add_match(struct scan *scan, struct td_match match, bool negated, struct td_error *err)
{
    td_vec_push(&scan->tests, (struct td_test){0});
    bool ok = td_test_init_match(&td_vec_last(&scan->tests), scan->query, match, err);
    td_vec_last(&scan->tests).clause.negated = negated;
    return ok;
}

static struct td_match match_of(const struct scan *scan, const char *column, int64_t value)
{
    return (struct td_match){{.column = td_schema_column(scan->query->schema, column)}, value};
}

static bool add_clauses(struct scan *scan, const struct td_filter *filter, struct td_error *err)
{
    for (size_t i = 0; filter && i < filter->count; i++) {
        if (!td_clause_applies(&filter->items[i], scan->query->schema))
            continue;
        td_vec_push(&scan->tests, (struct td_test){0});
        if (!td_test_init(&td_vec_last(&scan->tests), scan->query, &filter->items[i], err))
            return false;
    }
    return true;
}

static bool add_tests(struct scan *scan, struct td_error *err)
{
    const struct td_query *query = scan->query;
    bool ok = true;
    for (size_t i = 0; ok && i < query->match_count; i++)
        ok = add_match(scan, query->matches[i], false, err);
    if (ok && query->without_idle && !query->schema->thread.size && td_schema_column(query->schema, "pid"))
        ok = add_match(scan, match_of(scan, "pid", 0), true, err);
    if (ok && td_query_takes_main_event(query))
        ok = add_match(scan, match_of(scan, "event", query->source->trace.facts.main_event), false, err);

    for (size_t i = 0; ok && query->scope && i < query->scope->match_count; i++)
        ok = add_match(scan, query->scope->matches[i], false, err);
    return ok && add_clauses(scan, query->scope ? &query->scope->filter : NULL, err) &&
           add_clauses(scan, query->filter, err);
}

static void keep(struct td_batch *batch, uint32_t *rows, const bool *holds)
{
    size_t kept = 0;
    if (!memchr(holds, false, batch->count))
        return;
    for (size_t i = 0, count = memchr(holds, true, batch->count) ? batch->count : 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += holds[i];
    }
    *batch = (struct td_batch){rows, kept, TD_MIN(batch->spread, TD_IN_ONE_BLOCK)};
}

TD_VECTORISED static void test_time(const struct scan *scan, struct td_batch batch, bool *holds)
{
    const struct td_spans *selection = scan->query->selection;
    int64_t starts[TD_BLOCK_ROWS], ends[TD_BLOCK_ROWS];
    td_table_read(scan->table, scan->table->layout->start, batch, starts);
    td_table_read(scan->table, scan->table->layout->end, batch, ends);
    if (selection->count == 1) {
        const struct td_span span = selection->items[0].span;
        for (size_t i = 0; i < batch.count; i++)
            holds[i] = (starts[i] < span.end_ns) & ((ends[i] > span.start_ns) | (starts[i] >= span.start_ns));
        return;
    }
    for (size_t i = 0; i < batch.count; i++)
        holds[i] = td_spans_touch(selection, (struct td_span){starts[i], ends[i]});
}

TD_VECTORISED static void test_thread(const struct scan *scan, struct td_batch batch, bool *holds)
{
    const struct td_query *query = scan->query;
    const struct td_trace *trace = &query->source->trace;
    int64_t values[TD_BLOCK_ROWS], wanted = query->one_thread ? query->thread : trace->facts.idle_thread;

    if (!td_schema_column(query->schema, "pid")) { /* they are no thread's */
        memset(holds, true, batch.count);
        return;
    }
    if (query->one_thread && !td_schema_column(query->schema, "tid")) {
        const struct td_column *pid = td_schema_column(query->schema, "pid");
        td_table_read(scan->table,
                      pid->from == TD_FROM_PROCESS ? pid->field : (struct td_field)TD_FIELD(struct td_life, process),
                      batch, values);
        wanted = td_trace_thread(trace, query->thread).process;
    } else if (query->schema->thread.size) {
        td_table_read(scan->table, query->schema->thread, batch, values);
    } else {
        for (size_t i = 0; i < batch.count; i++)
            values[i] = batch.rows[i];
    }
    bool keeps = query->one_thread;
    for (size_t i = 0; i < batch.count; i++)
        holds[i] = (values[i] == wanted) == keeps;
}

/* Fills `rows` with those of one task. `timely` says that all of them are in the selection. */
TD_VECTORISED static struct td_batch start_batch(const struct scan *scan, size_t task, uint32_t *rows, bool *timely)
{
    const struct td_spans *selection = scan->query->selection;
    size_t first = task * TD_BLOCK_ROWS;
    *timely = !selection;
    if (scan->track.rows) {
        size_t count = TD_MIN(scan->track.count - first, TD_BLOCK_ROWS);
        for (size_t i = 0; i < count; i++)
            rows[i] = td_track_row(&scan->track, first + i);
        return (struct td_batch){rows, count, TD_SCATTERED};
    }

    const struct td_block *block = &scan->table->blocks[task];
    if (scan->query->blocks && !scan->query->blocks[task])
        return (struct td_batch){0};
    if (selection) {
        const struct td_span time = {TD_MAX(block->time.start_ns, 0), TD_CLAMP(block->time.end_ns, 0, TD_TIME_MAX) + 1};
        int64_t overlap = time.start_ns < time.end_ns ? td_spans_overlap(selection, time) : 0;
        if (!overlap)
            return (struct td_batch){0};
        *timely = overlap == td_span_length(time);
    }
    for (uint32_t i = 0; i < TD_BLOCK_ROWS; i++)
        rows[i] = (uint32_t)first + i;
    return (struct td_batch){rows, (size_t)block->rows, TD_ADJACENT};
}

/* What is logged on the idle thread in any other table is an interrupt's work, and counts. */
static bool skips_idle(const struct td_query *query)
{
    return query->without_idle && (query->schema->id == TD_SWITCHES || query->schema->id == TD_SAMPLES);
}

static void scan_task(void *context, size_t worker, size_t task)
{
    const struct scan *scan = context;
    const struct td_query *query = scan->query;
    uint32_t rows[TD_BLOCK_ROWS];
    bool holds[TD_BLOCK_ROWS], timely;
    struct td_batch batch = start_batch(scan, task, rows, &timely);

    if (batch.count && !timely) {
        test_time(scan, batch, holds);
        keep(&batch, rows, holds);
    }
    if (batch.count && !scan->track.rows &&
        (query->one_thread || (skips_idle(query) && query->source->trace.facts.idle_thread != TD_NONE))) {
        test_thread(scan, batch, holds);
        keep(&batch, rows, holds);
    }
    for (size_t i = 0; batch.count && i < scan->tests.count; i++) {
        td_test_run(&scan->tests.items[i], worker, batch, holds);
        keep(&batch, rows, holds);
    }
    if (batch.count)
        scan->visit(scan->context, worker, batch);
}

static void choose_track(struct scan *scan)
{
    const struct td_query *query = scan->query;
    const struct td_spans *selection = query->selection;
    if (!query->one_thread || query->schema->id != TD_SWITCHES)
        return;
    const struct td_track track = td_track_of_thread(&query->source->trace, query->thread);
    if (!track.count)
        return;
    scan->track = track;
    if (selection && selection->count) {
        size_t first = td_track_find(&track, selection->items[0].span.start_ns - 1);
        size_t past = TD_MIN(td_track_find(&track, td_vec_last(selection).span.end_ns) + 1, track.count);
        scan->track.rows += first;
        scan->track.count = past > first ? past - first : 0;
    }
}

bool td_scan(const struct td_query *query, td_visitor *visit, void *context, struct td_error *err)
{
    struct scan scan = {.query = query, .table = td_query_table(query), .visit = visit, .context = context};
    choose_track(&scan);
    size_t tasks = scan.track.rows ? (scan.track.count + TD_BLOCK_ROWS - 1) / TD_BLOCK_ROWS : scan.table->block_count;
    bool ok = add_tests(&scan, err) &&
              td_parallel(tasks, scan_task, &scan, query->is_urgent ? NULL : query->source->progress, err);

    for (size_t i = 0; i < scan.tests.count; i++) {
        ok = ok && td_regex_check(scan.tests.items[i].clause.regex, err);
        td_test_fini(&scan.tests.items[i]);
    }
    td_vec_free(&scan.tests);
    return ok;
}

/* One bit for each row. Two batches of a track can share a word. */
static void mark_rows(void *context, size_t worker, struct td_batch batch)
{
    uint64_t *marks = context, bits = 0;
    (void)worker;
    for (size_t i = 0; i < batch.count; i++) {
        uint32_t row = batch.rows[i];
        bits |= UINT64_C(1) << row % 64;
        if (i + 1 == batch.count || batch.rows[i + 1] / 64 != row / 64) {
            __atomic_fetch_or(&marks[row / 64], bits, __ATOMIC_RELAXED);
            bits = 0;
        }
    }
}

bool td_scan_rows(const struct td_query *query, td_ids *rows, struct td_error *err)
{
    size_t words = td_query_table(query)->count / 64 + 1, count = 0;
    uint64_t *marks = td_alloc(words, sizeof *marks);
    bool ok = td_scan(query, mark_rows, marks, err);

    for (size_t i = 0; ok && i < words; i++)
        count += marks[i] ? (size_t)__builtin_popcountll(marks[i]) : 0;
    td_vec_reserve(rows, count);
    for (size_t i = 0; ok && i < words; i++)
        for (uint64_t bits = marks[i]; bits; bits &= bits - 1)
            rows->items[rows->count++] = (uint32_t)(i * 64) + (uint32_t)__builtin_ctzll(bits);
    free(marks);
    return ok;
}
