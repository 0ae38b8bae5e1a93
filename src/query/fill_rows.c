/* query/fill_rows.c: fills bins for the graphs that pick rows and do not add them up. */
#include "query/filling.h"
#include "query/scan.h"

/* What one worker found for one bin of a lane. */
struct found {
    int64_t step;            /* how much the amount changes as the bin begins */
    int64_t merit, tiebreak; /* of `row` */
    uint64_t bands;
    uint32_t row;
    bool has_row;
};

struct picker {
    const struct td_filling *filling;
    struct found *found[TD_MAX_WORKERS]; /* by lane and bin, with one more bin at the end of each */
    struct td_span offsets[TD_MAX_WORKERS];
};

static void offer(struct found *bin, uint32_t row, int64_t merit, int64_t tiebreak)
{
    int order = merit != bin->merit         ? TD_COMPARE(merit, bin->merit)
                : tiebreak != bin->tiebreak ? TD_COMPARE(tiebreak, bin->tiebreak)
                                            : TD_COMPARE(bin->row, row);
    if (!bin->has_row || order > 0)
        *bin = (struct found){bin->step, merit, tiebreak, bin->bands, row, true};
}

/* A bar belongs to each bin that it touches. The longest of those that cover half of a bin, or else of all, stands for
 * it. */
static void add_bar(const struct td_filling *filling, struct found *bins, uint32_t row, struct td_span span,
                    size_t first, size_t last)
{
    for (size_t b = first; b <= last; b++) {
        const struct td_span bin = {filling->edges_ns[b], filling->edges_ns[b + 1]};
        offer(&bins[b], row, td_span_length(td_span_clip(span, bin)) * 2 >= td_span_length(bin), td_span_length(span));
    }
}

static void add_row(const struct td_filling *filling, struct found *bins, uint32_t row, struct td_span span,
                    int64_t amount)
{
    const struct td_picture *picture = filling->picture;
    enum td_shape shape = filling->timeline->plot.graph->shape;
    size_t first = td_bins_index(picture->bins, span.start_ns),
           last = td_bins_index(picture->bins, TD_MAX(span.end_ns - 1, span.start_ns));
    if (shape == TD_SHAPE_LEVEL) { /* what is left at the end of each bin */
        size_t past = last + (span.end_ns > picture->bins.span.end_ns);
        bins[first].step = td_add(bins[first].step, amount);
        bins[past].step = td_add(bins[past].step, -amount);
    } else if (shape == TD_SHAPE_PEAK) {
        offer(&bins[first], row, amount, 0);
    } else {
        last = shape == TD_SHAPE_OFFSETS ? first = last : last; /* a disk serves a request just before its end */
        bins[first].step++;
        bins[last + 1].step--;
        add_bar(filling, bins, row, span, first, last);
    }
    if (shape == TD_SHAPE_OFFSETS && amount >= picture->offsets.start_ns) {
        int64_t band =
            td_scale(amount - picture->offsets.start_ns, TD_BANDS, td_add(td_span_length(picture->offsets), 1));
        bins[last].bands |= UINT64_C(1) << TD_CLAMP(band, 0, TD_BANDS - 1);
    }
}

/* An allocation that is never freed outlasts the trace. */
static void read_allocations(const struct td_timeline *timeline, struct td_batch batch, int64_t *ends_ns,
                             int64_t *sizes)
{
    const struct td_table *table = td_query_table(&timeline->query);
    td_table_read(table, timeline->query.schema->known, batch, sizes);
    for (size_t i = 0; i < batch.count; i++)
        ends_ns[i] = sizes[i] & TD_SAW_END ? ends_ns[i] : TD_TIME_MAX;
    td_table_read(table, timeline->amount.column->field, batch, sizes);
}

static void add_batch(void *context, size_t worker, struct td_batch batch)
{
    struct picker *picker = context;
    const struct td_filling *filling = picker->filling;
    const struct td_timeline *timeline = filling->timeline;
    const struct td_table *table = td_query_table(&timeline->query);
    enum td_shape shape = timeline->plot.graph->shape;
    size_t stride = filling->picture->bins.count + 1;
    int64_t starts_ns[TD_BLOCK_ROWS], ends_ns[TD_BLOCK_ROWS], amounts[TD_BLOCK_ROWS] = {0};
    uint32_t lanes[TD_BLOCK_ROWS];

    if (!picker->found[worker])
        picker->found[worker] = td_alloc(filling->picture->lane_count * stride, sizeof(struct found));
    td_table_read(table, table->layout->start, batch, starts_ns);
    td_table_read(table, table->layout->end, batch, ends_ns);
    if (shape == TD_SHAPE_LEVEL)
        read_allocations(timeline, batch, ends_ns, amounts);
    else if (timeline->amount.column)
        td_reader_read(&timeline->amount, batch, amounts);

    for (enum td_lane_kind kind = 0; kind < TD_LANE_KINDS; kind++) {
        if (!filling->has_kind[kind])
            continue;
        td_filling_place(filling, kind, batch, lanes);
        for (size_t i = 0; i < batch.count; i++)
            if (lanes[i] != TD_NONE && amounts[i] != TD_NULL &&
                (shape != TD_SHAPE_OFFSETS || ends_ns[i] <= filling->picture->bins.span.end_ns))
                add_row(filling, picker->found[worker] + lanes[i] * stride, batch.rows[i],
                        td_span_clip((struct td_span){starts_ns[i], ends_ns[i]}, TD_ALL_TIME), amounts[i]);
    }
}

static void measure_offsets(void *context, size_t worker, struct td_batch batch)
{
    struct picker *picker = context;
    struct td_span *seen = &picker->offsets[worker];
    int64_t offsets[TD_BLOCK_ROWS];
    td_reader_read(&picker->filling->timeline->amount, batch, offsets);
    for (size_t i = 0; i < batch.count; i++)
        if (offsets[i] >= 0)
            *seen = (struct td_span){TD_MIN(seen->start_ns, offsets[i]), TD_MAX(seen->end_ns, offsets[i])};
}

static bool find_offsets(struct picker *picker, const struct td_query *query, struct td_error *err)
{
    struct td_span all = {INT64_MAX, 0};
    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++)
        picker->offsets[worker] = all;
    bool ok = td_scan(query, measure_offsets, picker, err);
    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++)
        all = (struct td_span){TD_MIN(all.start_ns, picker->offsets[worker].start_ns),
                               TD_MAX(all.end_ns, picker->offsets[worker].end_ns)};
    picker->filling->picture->offsets = (struct td_span){TD_MIN(all.start_ns, all.end_ns), all.end_ns};
    return ok;
}

static void gather_lane(const struct picker *picker, size_t lane)
{
    struct td_picture *picture = picker->filling->picture;
    struct found sum = {0};
    for (size_t bin = 0, i = lane * picture->bins.count; bin < picture->bins.count; bin++, i++) {
        sum = (struct found){.step = sum.step};
        for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++) {
            const struct found found = picker->found[worker] ? picker->found[worker][i + lane] : (struct found){0};
            sum.step = td_add(sum.step, found.step);
            sum.bands |= found.bands;
            if (found.has_row)
                offer(&sum, found.row, found.merit, found.tiebreak);
        }
        picture->rows[i] = sum.has_row ? sum.row : TD_NONE;
        picture->states[i].run_ns =
            picker->filling->timeline->plot.graph->shape == TD_SHAPE_PEAK ? sum.merit : sum.step;
        if (picture->bands)
            picture->bands[i] = sum.bands;
    }
}

bool td_fill_by_rows(const struct td_filling *filling, struct td_error *err)
{
    struct picker picker = {.filling = filling};
    struct td_query query = filling->timeline->query;
    query.selection = TD_ONE_SPAN(filling->picture->bins.span);
    bool ok =
        (!filling->picture->bands || find_offsets(&picker, &query, err)) && td_scan(&query, add_batch, &picker, err);
    for (size_t lane = 0; ok && lane < filling->picture->lane_count; lane++)
        gather_lane(&picker, lane);
    for (size_t worker = 0; worker < TD_MAX_WORKERS; worker++)
        free(picker.found[worker]);
    return ok;
}
