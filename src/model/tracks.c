#include "model/tracks.h"

#include "model/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A track starts at a multiple of STRIDE, and has the totals of all earlier rows at every STRIDE-th row. */
enum { STRIDE = 16 };

#define GET(trace, member, row) \
    td_table_get(&(trace)->tables[TD_SWITCHES], (struct td_field)TD_FIELD(struct td_switch, member), row)

/* The length of a span's part before `limit_ns`. */
static inline int64_t length_before(int64_t start_ns, int64_t end_ns, int64_t limit_ns, const struct td_spans *gaps)
{
    const struct td_span span = td_span_clip((struct td_span){start_ns, end_ns}, (struct td_span){0, limit_ns});
    return td_span_length(span) - (gaps ? td_spans_overlap(gaps, span) : 0);
}

static inline struct td_states states_before(const struct td_trace *trace, uint32_t row, int64_t limit_ns)
{
    int64_t known = GET(trace, known, row), ready_ns = GET(trace, ready_ns, row), in_ns = GET(trace, in_ns, row);
    return (struct td_states){
        known & TD_KNOWN_RUN ? length_before(in_ns, GET(trace, end_ns, row), limit_ns, NULL) : 0,
        known & TD_KNOWN_READY ? length_before(ready_ns, in_ns, limit_ns, &trace->gaps) : 0,
        known & TD_KNOWN_WAIT ? length_before(GET(trace, wait_ns, row), ready_ns, limit_ns, &trace->gaps) : 0,
    };
}

static inline void add_states(struct td_states *sum, struct td_states more, bool runs_only)
{
    sum->run_ns = td_add(sum->run_ns, more.run_ns);
    if (!runs_only) {
        sum->ready_ns = td_add(sum->ready_ns, more.ready_ns);
        sum->wait_ns = td_add(sum->wait_ns, more.wait_ns);
    }
}

/* Fills `tracks` with those that `row` is in, and returns how many they are. */
static inline size_t tracks_of_row(const struct td_trace *trace, uint32_t row, size_t tracks[2])
{
    int64_t thread = GET(trace, thread, row), cpu = GET(trace, cpu, row);
    if (thread == trace->facts.idle_thread)
        return 0;
    tracks[0] = (size_t)thread;
    tracks[1] = trace->tables[TD_THREADS].count + (size_t)cpu;
    return cpu != TD_NULL && GET(trace, known, row) & TD_KNOWN_RUN ? 2 : 1;
}

/* Returns the positions that all tracks take together. */
static uint64_t place_tracks(const struct td_trace *trace, struct td_track_extent *extents, size_t count)
{
    size_t tracks[2];
    for (uint32_t row = 0; row < trace->tables[TD_SWITCHES].count; row++)
        for (size_t i = tracks_of_row(trace, row, tracks); i--;)
            extents[tracks[i]].count++;

    uint64_t positions = 0;
    for (size_t i = 0; i < count; i++) {
        extents[i].first = positions;
        positions += (extents[i].count + STRIDE - 1) / STRIDE * STRIDE;
    }
    return positions;
}

static void fill_tracks(const struct td_trace *trace, const struct td_track_extent *extents, size_t count,
                        uint32_t *rows, struct td_states *totals)
{
    struct filling {
        uint64_t count;
        struct td_states sum;
    } *fillings = td_alloc(count, sizeof *fillings);

    for (uint32_t row = 0; row < trace->tables[TD_SWITCHES].count; row++) {
        const struct td_states states = states_before(trace, row, TD_TIME_MAX);
        size_t tracks[2];
        for (size_t i = tracks_of_row(trace, row, tracks); i--;) {
            struct filling *filling = &fillings[tracks[i]];
            uint64_t position = extents[tracks[i]].first + filling->count++;
            if (position % STRIDE == 0)
                totals[position / STRIDE] = filling->sum;
            rows[position] = row;
            add_states(&filling->sum, states, i == 1);
        }
    }
    free(fillings);
}

/* The rows scatter over the tracks, so they are written through a mapping and not held in memory. */
static bool write_rows(struct td_index_writer *index, const struct td_trace *trace,
                       const struct td_track_extent *extents, size_t count, uint64_t positions, struct td_error *err)
{
    uint64_t rows_at = td_index_reserve_section(index, TD_SECTION_TRACK_ROWS, positions * sizeof(uint32_t));
    uint64_t totals_at =
        td_index_reserve_section(index, TD_SECTION_TRACK_TOTALS, positions / STRIDE * sizeof(struct td_states));
    uint64_t page_at = rows_at - rows_at % (uint64_t)sysconf(_SC_PAGESIZE);
    size_t size = (size_t)(index->header.file_size - page_at);

    errno = posix_fallocate(index->fd, (off_t)page_at, (off_t)size);
    void *mapped = errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, index->fd, (off_t)page_at);
    if (mapped == MAP_FAILED)
        return td_fail_errno(err, "cannot write to the cache (--cache-dir moves it)");
    void *rows = (uint8_t *)mapped + (rows_at - page_at), *totals = (uint8_t *)mapped + (totals_at - page_at);
    fill_tracks(trace, extents, count, rows, totals);
    munmap(mapped, size);
    return true;
}

bool td_tracks_write(struct td_index_writer *index, const struct td_trace *trace, struct td_error *err)
{
    size_t count = (size_t)trace->tables[TD_THREADS].count + trace->facts.cpus;
    struct td_track_extent *extents = td_alloc(count, sizeof *extents);
    uint64_t positions = place_tracks(trace, extents, count);

    td_index_add_section(index, TD_SECTION_TRACKS, extents, count, sizeof *extents);
    bool ok = !positions || write_rows(index, trace, extents, count, positions, err);
    free(extents);
    return ok;
}

void td_tracks_open(struct td_trace *trace)
{
    struct td_tracks *tracks = &trace->tracks;
    tracks->extents =
        td_index_section(&trace->index, TD_SECTION_TRACKS, sizeof *tracks->extents, &tracks->extent_count);
    tracks->rows = td_index_section(&trace->index, TD_SECTION_TRACK_ROWS, sizeof *tracks->rows, &tracks->row_count);
    tracks->totals =
        td_index_section(&trace->index, TD_SECTION_TRACK_TOTALS, sizeof *tracks->totals, &tracks->total_count);
    tracks->row_count = trace->tables[TD_SWITCHES].count ? TD_MIN(tracks->row_count, tracks->total_count * STRIDE) : 0;
}

static struct td_track track_at(const struct td_trace *trace, size_t index, bool runs_only)
{
    const struct td_tracks *tracks = &trace->tracks;
    const struct td_track_extent *extent = index < tracks->extent_count ? &tracks->extents[index] : NULL;
    if (!extent || extent->first > tracks->row_count || extent->count > tracks->row_count - extent->first)
        return (struct td_track){.trace = trace};
    return (struct td_track){trace, tracks->rows + extent->first, tracks->totals + extent->first / STRIDE,
                             (size_t)extent->count, runs_only};
}

struct td_track td_track_of_thread(const struct td_trace *trace, uint32_t thread)
{
    return track_at(trace, thread < trace->tables[TD_THREADS].count ? thread : SIZE_MAX, false);
}

struct td_track td_track_of_cpu(const struct td_trace *trace, uint32_t cpu)
{
    return track_at(trace, (size_t)trace->tables[TD_THREADS].count + cpu, true);
}

uint32_t td_track_row(const struct td_track *track, size_t position)
{
    return TD_MIN(track->rows[position], track->trace->tables[TD_SWITCHES].count - 1);
}

static bool ends_by(const struct td_track *track, size_t position, int64_t time_ns)
{
    return GET(track->trace, end_ns, td_track_row(track, position)) <= time_ns;
}

/* As td_track_find(), at a cost that grows with the distance from `low`, before which all switches end. */
static size_t find_from(const struct td_track *track, size_t low, int64_t time_ns)
{
    size_t high = low;
    for (size_t step = 1; high < track->count && ends_by(track, high, time_ns); step *= 4) {
        low = high + 1;
        high = TD_MIN(high + step, track->count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ends_by(track, middle, time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t td_track_find(const struct td_track *track, int64_t time_ns)
{
    return find_from(track, 0, time_ns);
}

int64_t td_track_next_change(const struct td_track *track, int64_t time_ns, bool forwards)
{
    size_t here = td_track_find(track, time_ns);
    int64_t nearest_ns = TD_NULL;
    for (size_t position = here - TD_MIN(here, 2U); position < TD_MIN(here + 1, track->count); position++) {
        const struct td_switch row = td_trace_switch(track->trace, td_track_row(track, position));
        const int64_t changes_ns[] = {row.wait_ns, row.ready_ns, row.in_ns, row.end_ns};
        for (size_t i = track->runs_only ? 2 : 0; i < TD_COUNT(changes_ns); i++) {
            if (forwards && changes_ns[i] > time_ns)
                return changes_ns[i];
            nearest_ns = !forwards && changes_ns[i] < time_ns ? changes_ns[i] : nearest_ns;
        }
    }
    return nearest_ns;
}

/* A place in a track, and the totals of the rows before it. */
struct walker {
    size_t position;
    struct td_states sum;
};

static struct td_states advance_to(const struct td_track *track, struct walker *walker, int64_t time_ns)
{
    size_t target = find_from(track, walker->position, time_ns), stop = TD_MIN(target, track->count - 1) / STRIDE;
    if (stop * STRIDE > walker->position)
        *walker = (struct walker){stop * STRIDE, track->totals[stop]};
    for (; walker->position < target; walker->position++)
        add_states(&walker->sum, states_before(track->trace, td_track_row(track, walker->position), TD_TIME_MAX),
                   track->runs_only);

    struct td_states sum = walker->sum;
    if (target < track->count)
        add_states(&sum, states_before(track->trace, td_track_row(track, target), TD_MAX(time_ns, 0)),
                   track->runs_only);
    return sum;
}

void td_track_fill(const struct td_track *track, const int64_t *edges_ns, size_t count, struct td_states *bins)
{
    if (!track->count)
        return;
    struct walker walker = {0};
    struct td_states before = advance_to(track, &walker, edges_ns[0]);
    for (size_t i = 0; i < count; i++) {
        const struct td_states after = advance_to(track, &walker, edges_ns[i + 1]);
        add_states(&bins[i], after, false);
        add_states(&bins[i], (struct td_states){-before.run_ns, -before.ready_ns, -before.wait_ns}, false);
        before = after;
    }
}

struct td_states td_track_within(const struct td_track *track, struct td_span span)
{
    struct td_states states = {0};
    td_track_fill(track, (const int64_t[]){span.start_ns, span.end_ns}, 1, &states);
    return states;
}
