/* analysis/kinds.c: tells the kinds of cause apart, for one wait or one time without a CPU. */
#include "analysis/path.h"

enum {
    /* Below this, being ready on an idle CPU is just the time that waking takes. */
    LATENCY_NS = 5 * TD_MS,
    /* Below this, it is not worth looking at the other CPUs. */
    BALANCING_NS = TD_MS,
    /* How many of a thread's runs, on each side, show which CPUs it keeps to. */
    PINNING_RUNS = 32,
};

static enum td_cause_kind kind_of_clues(uint32_t clues)
{
    return clues & TD_CLUE_NETWORK ? TD_CAUSE_NETWORK : clues & TD_CLUE_DISK ? TD_CAUSE_DISK : TD_CAUSE_UNKNOWN;
}

/* The operation of the waiting thread, in one table, that spans its wait. */
struct search {
    const struct td_switch *wait;
    const struct td_clues *clues;
    bool found;
    uint32_t found_clues;
};

static void check_operation(void *context, uint32_t row, const void *fields)
{
    struct search *search = context;
    const struct td_operation *operation = fields;
    int64_t wait_ns = search->wait->ready_ns - search->wait->wait_ns;
    (void)row;
    search->found |=
        operation->thread == search->wait->thread && operation->end_ns - operation->start_ns >= wait_ns / 2;
}

static bool awaits_own(const struct td_trace *trace, enum td_table_id table, const struct td_switch *wait)
{
    struct search search = {.wait = wait};
    int64_t middle_ns = wait->wait_ns + (wait->ready_ns - wait->wait_ns) / 2;
    if (trace->tables[table].count)
        td_trace_each(trace, table, (struct td_span){middle_ns, middle_ns + 1}, check_operation, &search);
    return search.found;
}

/* What a thread waited for, if its stack, its wait reason or its own I/O says that it was a device. */
static enum td_cause_kind kind_of_device_wait(const struct td_clues *clues, const struct td_switch *row)
{
    const struct td_trace *trace = &clues->source->trace;
    uint32_t wait = td_clues_of_wait(clues, row);
    if (wait & TD_CLUE_FAULT && !(wait & TD_CLUE_LOCK))
        return TD_CAUSE_FAULT;
    if (kind_of_clues(wait) != TD_CAUSE_UNKNOWN || !(wait & TD_CLUE_UNINTERRUPTIBLE) || wait & TD_CLUE_LOCK)
        return wait & TD_CLUE_LOCK ? TD_CAUSE_UNKNOWN : kind_of_clues(wait);
    return awaits_own(trace, TD_FAULTS, row) ? TD_CAUSE_FAULT
           : awaits_own(trace, TD_DISK, row) ? TD_CAUSE_DISK
                                             : TD_CAUSE_UNKNOWN;
}

static void check_interrupt(void *context, uint32_t row, const void *fields)
{
    struct search *search = context;
    const struct td_interrupt *interrupt = fields;
    const struct td_source *source = search->clues->source;
    (void)row;
    if (interrupt->frame < source->trace.frame_count)
        search->found_clues |=
            search->clues->of_frame[source->names.frame_of_raw[interrupt->frame]] & (TD_CLUE_DISK | TD_CLUE_NETWORK);
    search->found_clues |=
        td_clues_of_text(search->clues, interrupt->type) | td_clues_of_text(search->clues, interrupt->name);
}

static enum td_cause_kind kind_of_interrupt(const struct td_clues *clues, const struct td_switch *row)
{
    struct search search = {.clues = clues, .found_clues = td_clues_of_wake(clues, row)};
    uint32_t telling = TD_CLUE_TIMER | TD_CLUE_DISK | TD_CLUE_NETWORK;
    /* On Windows, a timer's DPC is the only one that runs in no driver. */
    if (search.found_clues & TD_CLUE_NT && !(search.found_clues & TD_CLUE_DRIVER))
        return TD_CAUSE_TIMER;
    if (!(search.found_clues & telling) && clues->source->trace.tables[TD_INTERRUPTS].count)
        td_trace_each(&clues->source->trace, TD_INTERRUPTS, (struct td_span){row->ready_ns, row->ready_ns + 1},
                      check_interrupt, &search);
    if (search.found_clues & TD_CLUE_TIMER)
        return TD_CAUSE_TIMER;
    return search.found_clues & telling ? kind_of_clues(search.found_clues) : TD_CAUSE_INTERRUPT;
}

/* A wake that came because its process was ending did not end what the thread waited for. */
static bool was_killed(const struct td_clues *clues, const struct td_switch *row)
{
    uint32_t wake = td_clues_of_wake(clues, row);
    return row->wake == TD_WAKE_THREAD && wake & TD_CLUE_KILL && !(wake & TD_CLUE_EXIT) &&
           td_trace_thread(&clues->source->trace, row->readier).process ==
               td_trace_thread(&clues->source->trace, row->thread).process;
}

enum td_cause_kind td_kind_of_wait(const struct td_clues *clues, const struct td_switch *row)
{
    enum td_wake_kind wake = td_source_wake(clues->source, row->wake, row->readier_stack);
    if ((wake == TD_WAKE_NONE && !(row->known & TD_SAW_IN)) || was_killed(clues, row))
        return TD_CAUSE_BLOCKED;
    if (td_clues_of_wait(clues, row) & TD_CLUE_SLEEP)
        return TD_CAUSE_TIMER;

    enum td_cause_kind device = kind_of_device_wait(clues, row);
    if (td_kind_is_storage(device) || wake != TD_WAKE_INTERRUPT)
        return device;
    enum td_cause_kind interrupt = kind_of_interrupt(clues, row);
    return interrupt == TD_CAUSE_INTERRUPT && device != TD_CAUSE_UNKNOWN ? device : interrupt;
}

uint32_t td_readier_to_follow(const struct td_clues *clues, const struct td_switch *row)
{
    enum td_wake_kind wake = td_source_wake(clues->source, row->wake, row->readier_stack);
    if ((wake != TD_WAKE_THREAD && wake != TD_WAKE_INFERRED) || was_killed(clues, row))
        return TD_NONE;
    /* The kernel's own threads only pass on the end of an I/O; the time was the device's. */
    bool by_kernel = td_trace_is_kernel_thread(&clues->source->trace, row->readier);
    return by_kernel && kind_of_device_wait(clues, row) != TD_CAUSE_UNKNOWN ? TD_NONE : row->readier;
}

/* How long others held `cpu` in `span`, and how much of that they outranked `priority`. */
static int64_t time_held(const struct td_trace *trace, int16_t cpu, struct td_span span, int16_t priority, size_t *near,
                         int64_t *outranked_ns)
{
    const struct td_track track = td_track_of_cpu(trace, (uint32_t)cpu);
    int sign = td_trace_has(trace, TD_PRIORITY_ASCENDS) ? 1 : -1;
    int64_t held_ns = 0;
    for (size_t i = td_track_find_near(&track, span.start_ns, near); i < track.count; i++) {
        const struct td_switch holder = td_trace_switch(trace, td_track_row(&track, i));
        if (holder.in_ns >= span.end_ns)
            break;
        int64_t overlap_ns = td_span_length(td_span_clip((struct td_span){holder.in_ns, holder.end_ns}, span));
        held_ns += overlap_ns;
        if (priority != TD_NO_PRIORITY && holder.priority != TD_NO_PRIORITY && (holder.priority - priority) * sign > 0)
            *outranked_ns += overlap_ns;
    }
    return held_ns;
}

static bool ran_on(const struct td_track *track, size_t position, uint32_t cpu)
{
    for (size_t i = position - TD_MIN(position, PINNING_RUNS); i < TD_MIN(position + PINNING_RUNS, track->count); i++)
        if (td_trace_switch(track->trace, td_track_row(track, i)).cpu == (int64_t)cpu)
            return true;
    return false;
}

/* The thread stood behind its equals. If another CPU was idle meanwhile, something kept it from going there. */
static enum td_cause_kind kind_behind_equals(const struct td_track *track, size_t position, int16_t cpu,
                                             struct td_span span)
{
    const struct td_trace *trace = track->trace;
    enum td_cause_kind kind = TD_CAUSE_STARVED;
    for (uint32_t other = 0; other < trace->facts.cpus && td_span_length(span) >= BALANCING_NS; other++) {
        const struct td_track neighbour = td_track_of_cpu(trace, other);
        if (other == (uint32_t)cpu || td_track_within(&neighbour, span).run_ns > td_span_length(span) / 2)
            continue;
        if (ran_on(track, position, other))
            return td_span_length(span) >= (int64_t)4 * LATENCY_NS ? TD_CAUSE_THROTTLED : TD_CAUSE_STARVED;
        kind = TD_CAUSE_AFFINITY;
    }
    return kind;
}

enum td_cause_kind td_kind_of_ready(const struct td_track *track, size_t position, int16_t cpu, size_t *cpu_positions)
{
    const struct td_trace *trace = track->trace;
    if ((uint32_t)cpu >= trace->facts.cpus)
        return TD_CAUSE_STARVED;
    const struct td_switch row = td_trace_switch(trace, td_track_row(track, position));
    const struct td_span whole = {row.ready_ns, row.in_ns}; /* the selection does not change what it was */
    int64_t outranked_ns = 0, held_ns = time_held(trace, cpu, whole, row.priority, &cpu_positions[cpu], &outranked_ns);

    if (outranked_ns > td_span_length(whole) / 2)
        return TD_CAUSE_PREEMPTED;
    if (!td_trace_has(trace, TD_WHOLE_SYSTEM)) /* a CPU that seems idle may have had a stranger on it */
        return TD_CAUSE_STARVED;
    if (held_ns > td_span_length(whole) / 2)
        return kind_behind_equals(track, position, cpu, whole);
    return td_span_length(whole) >= LATENCY_NS ? TD_CAUSE_THROTTLED : TD_CAUSE_STARVED;
}
