/* query/fill_scan.c: fills bins from the rows that pass a filter, or from samples. */
#include "query/filling.h"
#include "query/scan.h"

struct scanner {
    const struct td_filling *filling;
    int64_t **block_sums; /* by lane and block; NULL unless they are kept */
    int64_t *sums[TD_MAX_WORKERS];
    bool *matched[TD_MAX_WORKERS];
};

/* What some rows add, and when. A sample lasts for a nanosecond. */
struct amounts {
    int64_t starts_ns[TD_BLOCK_ROWS], ends_ns[TD_BLOCK_ROWS], amounts[TD_BLOCK_ROWS];
    struct td_span extent;
    bool are_samples;
};

TD_VECTORISED static void read_amounts(const struct td_query *query, struct td_batch batch, struct amounts *rows)
{
    const struct td_table *table = td_query_table(query);
    rows->are_samples = query->schema->id == TD_SAMPLES;
    if (rows->are_samples) {
        td_table_read(table, (struct td_field)TD_FIELD(struct td_sample, time_ns), batch, rows->starts_ns);
        td_table_read(table, (struct td_field)TD_FIELD(struct td_sample, weight), batch, rows->amounts);
        for (size_t i = 0; i < batch.count; i++) {
            rows->ends_ns[i] = (int64_t)((uint64_t)rows->starts_ns[i] + 1);
            rows->amounts[i] = TD_MAX(rows->amounts[i], 1);
        }
    } else {
        td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, in_ns), batch, rows->starts_ns);
        td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, end_ns), batch, rows->ends_ns);
        td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, known), batch, rows->amounts);
        for (size_t i = 0; i < batch.count; i++)
            rows->amounts[i] = rows->amounts[i] & TD_KNOWN_RUN
                                   ? (int64_t)((uint64_t)rows->ends_ns[i] - (uint64_t)rows->starts_ns[i])
                                   : 0;
    }
    struct td_span extent = {INT64_MAX, 0};
    for (size_t i = 0; i < batch.count; i++) {
        extent.start_ns = TD_MIN(extent.start_ns, rows->starts_ns[i]);
        extent.end_ns = TD_MAX(extent.end_ns, rows->ends_ns[i]);
    }
    rows->extent = td_span_clip(extent, TD_ALL_TIME);
}

/* The one bin that holds all of `span`, or the count. */
static size_t bin_around(const struct td_filling *filling, struct td_span span)
{
    size_t bin = td_bins_index(filling->bins, span.start_ns);
    return span.start_ns >= filling->edges_ns[bin] && span.end_ns <= filling->edges_ns[bin + 1] ? bin
                                                                                                : filling->bins.count;
}

/* `bin` is that of the last row, which is mostly this one's too. */
static inline void add_row(const struct td_filling *filling, const struct amounts *rows, size_t i, size_t *bin,
                           int64_t *sums)
{
    const int64_t *edges_ns = filling->edges_ns;
    struct td_span span = {rows->starts_ns[i], rows->ends_ns[i]};
    if (span.start_ns >= edges_ns[*bin] && span.end_ns <= edges_ns[*bin + 1]) {
        sums[*bin] = td_add(sums[*bin], rows->amounts[i]);
        return;
    }
    span = td_span_clip(span, filling->bins.span);
    if (!rows->amounts[i] || td_span_length(span) <= 0)
        return;
    *bin = td_bins_index(filling->bins, span.start_ns);
    for (size_t b = *bin; b < filling->bins.count && edges_ns[b] < span.end_ns; b++) {
        int64_t within_ns = td_span_length(td_span_clip(span, (struct td_span){edges_ns[b], edges_ns[b + 1]}));
        sums[b] = td_add(sums[b], rows->are_samples && within_ns ? rows->amounts[i] : within_ns);
    }
}

static void read_ids(const struct td_query *query, enum td_lane_kind kind, struct td_batch batch, int64_t *ids)
{
    const struct td_trace *trace = &query->source->trace;
    if (kind == TD_LANE_TOTAL)
        memset(ids, 0, batch.count * sizeof *ids);
    else
        td_table_read(td_query_table(query),
                      kind == TD_LANE_CPU ? td_schema_column(query->schema, "cpu")->field : query->schema->thread,
                      batch, ids);
    for (size_t i = 0; kind == TD_LANE_PROCESS && i < batch.count; i++)
        ids[i] = (uint64_t)ids[i] < trace->tables[TD_THREADS].count ? td_process_of_thread(trace, (uint32_t)ids[i])
                                                                    : TD_NULL;
}

/* Most blocks lie within one bin, and then no row needs to be placed. */
static void add_rows(const struct scanner *scanner, size_t worker, enum td_lane_kind kind, const int64_t *ids,
                     struct td_batch batch, const struct amounts *rows)
{
    const struct td_filling *filling = scanner->filling;
    const uint32_t *lane_of = filling->lane_of[kind];
    size_t limit = td_lane_id_count(&filling->timeline->query.source->trace, kind), bins = filling->bins.count;
    size_t only_bin = bin_around(filling, rows->extent), bin = 0, block = batch.rows[0] / TD_BLOCK_ROWS;
    int64_t *sums = scanner->sums[worker], *const *block_sums = scanner->block_sums;
    bool *matched = scanner->matched[worker];

    for (size_t first = 0, past; first < batch.count; first = past) {
        uint32_t lane = (uint64_t)ids[first] < limit ? lane_of[ids[first]] : 0;
        int64_t total = 0;
        past = kind == TD_LANE_TOTAL ? batch.count : first + 1;
        if (!lane--)
            continue;
        for (size_t i = first; i < past; i++)
            total = td_add(total, rows->amounts[i]);
        for (size_t i = first; only_bin == bins && i < past; i++)
            add_row(filling, rows, i, &bin, sums + lane * bins);
        if (only_bin < bins)
            sums[lane * bins + only_bin] = td_add(sums[lane * bins + only_bin], total);
        if (block_sums)
            block_sums[lane][block] = td_add(block_sums[lane][block], total);
        matched[lane] = true;
    }
}

static void add_batch(void *context, size_t worker, struct td_batch batch)
{
    struct scanner *scanner = context;
    const struct td_filling *filling = scanner->filling;
    const struct td_query *query = &filling->timeline->query;
    size_t block = batch.rows[0] / TD_BLOCK_ROWS;
    int64_t ids[TD_BLOCK_ROWS];
    struct amounts rows;

    if (!scanner->sums[worker]) {
        scanner->sums[worker] = td_alloc_apart(filling->lane_count * filling->bins.count * sizeof(int64_t));
        scanner->matched[worker] = td_alloc_apart(filling->lane_count * sizeof(bool));
    }
    read_amounts(query, batch, &rows);
    if (scanner->block_sums)
        filling->timeline->known->extents[block] = rows.extent;
    for (enum td_lane_kind kind = 0; kind < TD_LANE_KINDS; kind++) {
        if (!filling->lane_of[kind])
            continue;
        read_ids(query, kind, batch, ids);
        add_rows(scanner, worker, kind, ids, batch, &rows);
    }
}

static int64_t *sums_of_lane(struct td_block_sums *known, const struct td_lane *lane, size_t block_count)
{
    uint32_t *id = td_map_at(&known->lane_ids, td_pair(lane->kind, lane->id));
    if (*id == TD_NONE) {
        *id = (uint32_t)known->lanes.count;
        td_vec_push(&known->lanes, td_alloc(block_count, sizeof(int64_t)));
        for (size_t block = 0; block < block_count; block++)
            known->lanes.items[*id][block] = TD_NULL;
    }
    return known->lanes.items[*id];
}

/* Adds what is known of a block that lies in one bin. Returns whether it needs a scan instead. */
static bool recall_block(const struct scanner *scanner, size_t block)
{
    const struct td_filling *filling = scanner->filling;
    struct td_span *extent = &filling->timeline->known->extents[block];
    size_t bin = bin_around(filling, *extent);
    bool is_known = true, matters = td_span_length(td_span_clip(*extent, filling->bins.span)) > 0;

    for (size_t lane = 0; lane < filling->lane_count; lane++)
        is_known &= !scanner->block_sums[lane] || scanner->block_sums[lane][block] != TD_NULL;
    bool needs_scan = !is_known || (matters && bin == filling->bins.count);
    for (size_t lane = 0; lane < filling->lane_count; lane++) {
        if (scanner->block_sums[lane] && needs_scan)
            scanner->block_sums[lane][block] = 0; /* it stays so if no row passes */
        else if (scanner->block_sums[lane] && matters)
            td_states_add(&filling->states[lane * filling->bins.count + bin],
                          (struct td_states){.run_ns = scanner->block_sums[lane][block]});
    }
    return needs_scan;
}

/* Returns the blocks that are left to scan. */
static bool *recall_blocks(struct scanner *scanner)
{
    enum { MOST_LANES = 256 };
    const struct td_filling *filling = scanner->filling;
    const struct td_table *table = td_query_table(&filling->timeline->query);
    struct td_block_sums *known = filling->timeline->known;
    bool *wanted = td_alloc(table->block_count, sizeof *wanted);

    if (known->lanes.count > MOST_LANES)
        td_block_sums_fini(known);
    if (!known->extents)
        known->extents = td_alloc(table->block_count, sizeof *known->extents);
    scanner->block_sums = td_alloc(filling->lane_count, sizeof *scanner->block_sums);
    for (size_t lane = 0; lane < filling->lane_count; lane++)
        if (filling->lane_of[filling->lanes[lane].kind])
            scanner->block_sums[lane] = sums_of_lane(known, &filling->lanes[lane], table->block_count);
    for (size_t block = 0; block < table->block_count; block++)
        wanted[block] = table->blocks[block].time.end_ns >= filling->bins.span.start_ns &&
                        table->blocks[block].time.start_ns < filling->bins.span.end_ns && recall_block(scanner, block);
    return wanted;
}

bool td_fill_by_scan(const struct td_filling *filling, bool *matched, struct td_error *err)
{
    struct scanner scanner = {.filling = filling};
    struct td_query query = filling->timeline->query;
    bool *blocks = filling->timeline->known && !matched ? recall_blocks(&scanner) : NULL;

    query.blocks = blocks;
    query.selection = blocks ? NULL : TD_ONE_SPAN(filling->bins.span);
    bool ok = td_scan(&query, add_batch, &scanner, err);
    if (!ok && blocks)
        td_block_sums_fini(filling->timeline->known);

    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++) {
        for (size_t i = 0; scanner.sums[worker] && i < filling->lane_count * filling->bins.count; i++) {
            filling->states[i].run_ns = td_add(filling->states[i].run_ns, scanner.sums[worker][i]);
            if (matched)
                matched[i] |= scanner.matched[worker][i / filling->bins.count];
        }
        free(scanner.sums[worker]);
        free(scanner.matched[worker]);
    }
    free(scanner.block_sums);
    free(blocks);
    return ok;
}

void td_block_sums_fini(struct td_block_sums *sums)
{
    for (size_t i = 0; i < sums->lanes.count; i++)
        free(sums->lanes.items[i]);
    td_vec_free(&sums->lanes);
    td_map_fini(&sums->lane_ids);
    free(sums->extents);
    sums->extents = NULL;
}
