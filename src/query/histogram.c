#include "query/histogram.h"

#include "query/scan.h"

enum { STEPS = 56, BITS = 64 };

struct counting {
    struct td_reader reader;
    int64_t edges[STEPS + 1];
    uint8_t first_steps[BITS]; /* of the least value that has so many bits */
    struct tally {
        int64_t counts[STEPS], sums[STEPS];
    } tallies[TD_MAX_WORKERS];
};

const struct td_column *td_histogram_column(const struct td_schema *schema, const struct td_column *column)
{
    char *name = td_format("full_%s", column->name);
    const struct td_column *twin = td_schema_column(schema, name);
    free(name);
    return twin ? twin : column;
}

static void count_rows(void *context, size_t worker, struct td_batch batch)
{
    struct counting *counting = context;
    struct tally *tally = &counting->tallies[worker];
    int64_t values[TD_BLOCK_ROWS];
    td_reader_read(&counting->reader, batch, values);
    for (size_t i = 0; i < batch.count; i++) {
        if (values[i] < 0)
            continue;
        size_t step = values[i] ? counting->first_steps[BITS - 1 - __builtin_clzll((uint64_t)values[i])] : 0;
        step += step + 1 < STEPS && values[i] >= counting->edges[step + 1];
        tally->counts[step]++;
        tally->sums[step] = td_add(tally->sums[step], values[i]);
    }
}

static void set_edges(struct counting *counting)
{
    for (size_t i = 1; i <= STEPS; i++)
        counting->edges[i] = i == STEPS ? INT64_MAX
                             : i == 1   ? 1
                             : i % 3    ? counting->edges[i - 1] * 2
                                        : counting->edges[i - 1] / 2 * 5;
    for (int bit = 0, step = 0; bit < BITS - 1; counting->first_steps[bit++] = (uint8_t)step)
        while (counting->edges[step + 1] <= INT64_C(1) << bit)
            step++;
}

static void add_rows(struct td_result *result, struct counting *counting)
{
    struct tally *all = &counting->tallies[0];
    size_t first = STEPS, past = 0;
    for (size_t step = 0; step < STEPS; step++) {
        for (size_t worker = 1; worker < TD_MAX_WORKERS; worker++) {
            all->counts[step] += counting->tallies[worker].counts[step];
            all->sums[step] = td_add(all->sums[step], counting->tallies[worker].sums[step]);
        }
        first = all->counts[step] ? TD_MIN(first, step) : first;
        past = all->counts[step] ? step + 1 : past;
    }
    for (size_t step = first, next; step < past; step = next) {
        for (next = step + 1; !all->counts[step] && !all->counts[next];)
            next++;
        td_result_add_row(result, (const int64_t[]){counting->edges[step], counting->edges[next], all->counts[step],
                                                    all->sums[step]});
    }
}

bool td_histogram(struct td_result *result, const struct td_query *query, const struct td_column *column,
                  struct td_error *err)
{
    struct counting *counting = td_alloc(1, sizeof *counting);
    *result = (struct td_result){.source = query->source};
    td_result_add_column(result, "from", TD_UNIT_DURATION);
    td_result_add_column(result, "below", TD_UNIT_DURATION);
    td_result_add_column(result, "count", TD_UNIT_COUNT);
    td_result_add_column(result, "sum", TD_UNIT_DURATION);
    set_edges(counting);
    bool ok = td_reader_init(&counting->reader, query,
                             (struct td_key){.column = td_histogram_column(query->schema, column)}, err) &&
              td_scan(query, count_rows, counting, err);
    if (ok)
        add_rows(result, counting);
    td_reader_fini(&counting->reader);
    free(counting);
    return ok;
}
