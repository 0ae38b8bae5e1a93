/* query/fill_scan.c: fills bins with sums of the rows that pass. */
#include "query/filling.h"
#include "query/scan.h"

struct scanner {
    const struct td_filling *filling;
    int64_t **block_sums; /* by lane and block; NULL unless they are kept */
    int64_t *sums[TD_MAX_WORKERS];
    bool *matched[TD_MAX_WORKERS];
};

/* What some rows add, and when. One that adds all at once lasts for a nanosecond. */
struct amounts {
    int64_t starts_ns[TD_BLOCK_ROWS], ends_ns[TD_BLOCK_ROWS], amounts[TD_BLOCK_ROWS];
    struct td_span extent;
    bool are_instants;
};

TD_VECTORISED static void read_instants(const struct td_timeline *timeline, struct td_batch batch, struct amounts *rows)
{
    const struct td_table *table = td_query_table(&timeline->query);
    bool are_samples = timeline->query.schema->id == TD_SAMPLES;
    td_table_read(table, timeline->query.schema->order, batch, rows->starts_ns);
    if (are_samples)
        td_table_read(table, (struct td_field)TD_FIELD(struct td_sample, weight), batch, rows->amounts);
    else if (timeline->amount.column)
        td_reader_read(&timeline->amount, batch, rows->amounts);
    else
        memset(rows->amounts, 0, batch.count * sizeof *rows->amounts);
    int64_t least = are_samples || !timeline->amount.column;
    for (size_t i = 0; i < batch.count; i++) {
        rows->ends_ns[i] = (int64_t)((uint64_t)rows->starts_ns[i] + 1);
        rows->amounts[i] = TD_MAX(rows->amounts[i], least);
    }
}

TD_VECTORISED static void read_runs(const struct td_table *table, struct td_batch batch, struct amounts *rows)
{
    td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, in_ns), batch, rows->starts_ns);
    td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, end_ns), batch, rows->ends_ns);
    td_table_read(table, (struct td_field)TD_FIELD(struct td_switch, known), batch, rows->amounts);
    for (size_t i = 0; i < batch.count; i++)
        rows->amounts[i] =
            rows->amounts[i] & TD_KNOWN_RUN ? (int64_t)((uint64_t)rows->ends_ns[i] - (uint64_t)rows->starts_ns[i]) : 0;
}

TD_VECTORISED static void read_busy_times(const struct td_timeline *timeline, struct td_batch batch,
                                          struct amounts *rows)
{
    const struct td_table *table = td_query_table(&timeline->query);
    td_table_read(table, table->layout->start, batch, rows->starts_ns);
    td_table_read(table, table->layout->end, batch, rows->ends_ns);
    if (timeline->amount.column)
        td_reader_read(&timeline->amount, batch, rows->amounts);
    for (size_t i = 0; i < batch.count; i++) {
        int64_t whole_ns = (int64_t)((uint64_t)rows->ends_ns[i] - (uint64_t)rows->starts_ns[i]);
        rows->amounts[i] = timeline->amount.column ? TD_CLAMP(rows->amounts[i], 0, whole_ns) : whole_ns;
        rows->starts_ns[i] = (int64_t)((uint64_t)rows->ends_ns[i] - (uint64_t)rows->amounts[i]);
    }
}

TD_VECTORISED static void read_amounts(const struct td_timeline *timeline, struct td_batch batch, struct amounts *rows)
{
    const struct td_query *query = &timeline->query;
    rows->are_instants = query->schema->id == TD_SAMPLES || timeline->plot.graph->shape == TD_SHAPE_SUM;
    if (rows->are_instants)
        read_instants(timeline, batch, rows);
    else if (query->schema->id == TD_SWITCHES)
        read_runs(td_query_table(query), batch, rows);
    else
        read_busy_times(timeline, batch, rows);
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
    size_t bin = td_bins_index(filling->picture->bins, span.start_ns);
    return span.start_ns >= filling->edges_ns[bin] && span.end_ns <= filling->edges_ns[bin + 1]
               ? bin
               : filling->picture->bins.count;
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
    span = td_span_clip(span, filling->picture->bins.span);
    if (!rows->amounts[i] || td_span_length(span) <= 0)
        return;
    *bin = td_bins_index(filling->picture->bins, span.start_ns);
    for (size_t b = *bin; b < filling->picture->bins.count && edges_ns[b] < span.end_ns; b++) {
        int64_t within_ns = td_span_length(td_span_clip(span, (struct td_span){edges_ns[b], edges_ns[b + 1]}));
        sums[b] = td_add(sums[b], rows->are_instants && within_ns ? rows->amounts[i] : within_ns);
    }
}

/* Most blocks lie within one bin, and then no row needs to be placed. */
static void add_rows(const struct scanner *scanner, size_t worker, enum td_lane_kind kind, const uint32_t *lanes,
                     struct td_batch batch, const struct amounts *rows)
{
    const struct td_filling *filling = scanner->filling;
    size_t bins = filling->picture->bins.count;
    size_t only_bin = bin_around(filling, rows->extent), bin = 0, block = batch.rows[0] / TD_BLOCK_ROWS;
    int64_t *sums = scanner->sums[worker], *const *block_sums = scanner->block_sums;
    bool *matched = scanner->matched[worker];

    for (size_t first = 0, past; first < batch.count; first = past) {
        uint32_t lane = lanes[first];
        int64_t total = 0;
        past = kind == TD_LANE_TOTAL ? batch.count : first + 1;
        if (lane == TD_NONE)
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
    size_t block = batch.rows[0] / TD_BLOCK_ROWS;
    uint32_t lanes[TD_BLOCK_ROWS];
    struct amounts rows;

    if (!scanner->sums[worker]) {
        scanner->sums[worker] =
            td_alloc_apart(filling->picture->lane_count * filling->picture->bins.count * sizeof(int64_t));
        scanner->matched[worker] = td_alloc_apart(filling->picture->lane_count * sizeof(bool));
    }
    read_amounts(filling->timeline, batch, &rows);
    if (scanner->block_sums)
        filling->timeline->known->extents[block] = rows.extent;
    for (enum td_lane_kind kind = 0; kind < TD_LANE_KINDS; kind++) {
        if (!filling->has_kind[kind])
            continue;
        td_filling_place(filling, kind, batch, lanes);
        add_rows(scanner, worker, kind, lanes, batch, &rows);
    }
}

static int64_t *sums_of_lane(struct td_block_sums *known, const struct td_lane *lane, size_t block_count)
{
    uint32_t *id = td_map_at(&known->lane_ids, td_lane_key(lane));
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
    bool is_known = true, matters = td_span_length(td_span_clip(*extent, filling->picture->bins.span)) > 0;

    for (size_t lane = 0; lane < filling->picture->lane_count; lane++)
        is_known &= !scanner->block_sums[lane] || scanner->block_sums[lane][block] != TD_NULL;
    bool needs_scan = !is_known || (matters && bin == filling->picture->bins.count);
    for (size_t lane = 0; lane < filling->picture->lane_count; lane++) {
        if (scanner->block_sums[lane] && needs_scan)
            scanner->block_sums[lane][block] = 0; /* it stays so if no row passes */
        else if (scanner->block_sums[lane] && matters)
            td_states_add(&filling->picture->states[lane * filling->picture->bins.count + bin],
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
    scanner->block_sums = td_alloc(filling->picture->lane_count, sizeof *scanner->block_sums);
    for (size_t lane = 0; lane < filling->picture->lane_count; lane++)
        if (filling->has_kind[filling->picture->lanes[lane].kind])
            scanner->block_sums[lane] = sums_of_lane(known, &filling->picture->lanes[lane], table->block_count);
    for (size_t block = 0; block < table->block_count; block++)
        wanted[block] = table->blocks[block].time.end_ns >= filling->picture->bins.span.start_ns &&
                        table->blocks[block].time.start_ns < filling->picture->bins.span.end_ns &&
                        recall_block(scanner, block);
    return wanted;
}

bool td_fill_by_scan(const struct td_filling *filling, bool *matched, struct td_error *err)
{
    struct scanner scanner = {.filling = filling};
    struct td_query query = filling->timeline->query;
    bool *blocks = filling->timeline->known && !matched ? recall_blocks(&scanner) : NULL;

    query.blocks = blocks;
    query.selection = blocks ? NULL : TD_ONE_SPAN(filling->picture->bins.span);
    bool ok = td_scan(&query, add_batch, &scanner, err);
    if (!ok && blocks)
        td_block_sums_fini(filling->timeline->known);

    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++) {
        for (size_t i = 0; scanner.sums[worker] && i < filling->picture->lane_count * filling->picture->bins.count;
             i++) {
            filling->picture->states[i].run_ns = td_add(filling->picture->states[i].run_ns, scanner.sums[worker][i]);
            if (matched)
                matched[i] |= scanner.matched[worker][i / filling->picture->bins.count];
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
