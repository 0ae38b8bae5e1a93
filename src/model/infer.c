#include "model/infer.h"

#include "base/sort.h"

enum {
    SHORTEST_WAIT_NS = 500 * TD_US,
    /* The moment is a few times as long as the machine's briefest runs, within these limits. */
    SHORTEST_MOMENT_NS = 60 * TD_US,
    LONGEST_MOMENT_NS = 1500 * TD_US,
    MOMENT_FACTOR = 6,
    /* A run of this many moments is long. */
    LONG_RUN = 20,
    /* This many coincidences are a habit. */
    HABIT = 4,
    /* A habitual partner need only have run within this many moments. */
    PARTNER_MOMENTS = 4,
};

struct guess {
    uint32_t thread; /* TD_NONE if there is none, or more than one */
    int64_t lead_ns; /* how long it had been running */
};

/* One thread's waits with one reason and stack. */
struct place {
    uint32_t id, waits;
    uint32_t partner, matches; /* the thread that most often blocked as they ended, and how often */
};

struct inference {
    const struct td_trace *trace;
    int64_t moment_ns;
    size_t *positions; /* in each CPU's track */
    TD_VEC(struct place) places;
    struct td_map place_ids, matches; /* the latter counts, by place and guess */
};

static int64_t measure_moment(const struct td_trace *trace)
{
    enum { SAMPLED = 4096 };
    uint64_t runs[SAMPLED];
    uint32_t unused[SAMPLED] = {0}, rows = trace->tables[TD_SWITCHES].count;
    size_t count = 0;
    for (uint64_t id = 0; id < rows; id += rows / SAMPLED + 1) {
        const struct td_switch row = td_trace_switch(trace, (uint32_t)id);
        if (row.known & TD_KNOWN_RUN && row.thread != trace->facts.idle_thread)
            runs[count++] = (uint64_t)(row.end_ns - row.in_ns);
    }
    td_sort(runs, unused, count);
    return TD_CLAMP(count ? (int64_t)runs[count / 10] * MOMENT_FACTOR : 0, SHORTEST_MOMENT_NS, LONGEST_MOMENT_NS);
}

/* Whether the thread of `run` blocked within a moment of its own running after `time_ns`. */
static bool blocks_at(const struct inference *inference, const struct td_switch *run, int64_t time_ns)
{
    enum { MOST_PREEMPTIONS = 3 };
    int64_t left_ns = inference->moment_ns - (run->end_ns - time_ns);
    if (left_ns < 0)
        return false;
    const struct td_track track = td_track_of_thread(inference->trace, run->thread);
    for (size_t i = td_track_find(&track, run->end_ns), steps = 0; left_ns >= 0 && steps < MOST_PREEMPTIONS;
         i++, steps++) {
        if (i == track.count)
            return td_trace_thread(inference->trace, run->thread).known & TD_SAW_END;
        const struct td_switch next = td_trace_switch(inference->trace, td_track_row(&track, i));
        if (!(next.known & TD_PREEMPTED))
            return true;
        left_ns -= next.end_ns - next.in_ns;
    }
    return false;
}

static struct guess guess_readier(struct inference *inference, const struct td_switch *wait)
{
    struct guess guess = {TD_NONE, 0};
    bool torn = false;
    for (uint32_t cpu = 0; cpu < inference->trace->facts.cpus; cpu++) {
        const struct td_track track = td_track_of_cpu(inference->trace, cpu);
        for (size_t i = inference->positions[cpu]; i < track.count; i++) {
            const struct td_switch run = td_trace_switch(inference->trace, td_track_row(&track, i));
            if (run.end_ns < wait->in_ns - inference->moment_ns) {
                inference->positions[cpu] = i + 1;
                continue;
            }
            int64_t lead_ns = wait->in_ns - run.in_ns;
            if (lead_ns <= 0)
                break;
            if (run.thread == wait->thread || run.end_ns <= wait->wait_ns ||
                lead_ns < inference->moment_ns / MOMENT_FACTOR ||
                td_trace_is_kernel_thread(inference->trace, run.thread) || !blocks_at(inference, &run, wait->in_ns))
                continue;
            /* Brief runs are common, so one that is far longer than the rest outweighs them. */
            if (guess.thread != TD_NONE && guess.thread != run.thread)
                torn = lead_ns > guess.lead_ns * 8 ? false : torn || lead_ns * 8 > guess.lead_ns;
            if (lead_ns > guess.lead_ns)
                guess = (struct guess){run.thread, lead_ns};
        }
    }
    return torn ? (struct guess){TD_NONE, 0} : guess;
}

static struct place *place_of(struct inference *inference, const struct td_switch *wait)
{
    const struct td_trace *trace = inference->trace;
    const struct td_stack stack = wait->stack < trace->stack_count ? trace->stacks[wait->stack] : (struct td_stack){0};
    uint32_t *id = td_map_at(&inference->place_ids,
                             td_hash_add(td_pair(wait->thread, wait->reason), td_pair(stack.inner, stack.outer)));
    td_vec_reserve(&inference->places, inference->places.count + 1);
    if (*id == TD_NONE) {
        *id = (uint32_t)inference->places.count;
        td_vec_push(&inference->places, (struct place){*id, 0, TD_NONE, 0});
    }
    return &inference->places.items[*id];
}

static void count_guess(struct inference *inference, struct place *place, struct guess guess)
{
    place->waits++;
    if (guess.thread == TD_NONE || guess.lead_ns < inference->moment_ns / 2)
        return;
    uint32_t *matches = td_map_at(&inference->matches, td_pair(place->id, guess.thread));
    *matches = *matches == TD_NONE ? 1 : *matches + 1;
    if (*matches > place->matches) {
        place->partner = guess.thread;
        place->matches = *matches;
    }
}

static bool ran_just_before(const struct inference *inference, uint32_t thread, const struct td_switch *wait)
{
    const struct td_track track = td_track_of_thread(inference->trace, thread);
    size_t position =
        td_track_find(&track, TD_MAX(wait->in_ns - inference->moment_ns * PARTNER_MOMENTS, wait->wait_ns));
    return position < track.count &&
           td_trace_switch(inference->trace, td_track_row(&track, position)).in_ns < wait->in_ns;
}

/* The readier, or TD_NONE. */
static uint32_t decide(const struct inference *inference, const struct td_switch *wait, const struct place *place,
                       struct guess guess)
{
    if (guess.lead_ns >= inference->moment_ns * LONG_RUN && (wait->in_ns - wait->wait_ns) * 2 >= guess.lead_ns)
        return guess.thread;
    if (place->matches >= HABIT && place->matches * 3 >= place->waits)
        return ran_just_before(inference, place->partner, wait) ? place->partner : TD_NONE;
    bool always = place->matches == place->waits && wait->known & TD_SAW_OUT;
    if (!always || guess.lead_ns < inference->moment_ns)
        return TD_NONE;
    /* A single coincidence counts only within a process. */
    bool related = td_trace_thread(inference->trace, guess.thread).process ==
                   td_trace_thread(inference->trace, wait->thread).process;
    return related || place->waits > 1 ? guess.thread : TD_NONE;
}

/* The first pass counts, and the second, which is given `switches`, writes. */
static void pass(struct inference *inference, struct td_table_writer *switches)
{
    const struct td_trace *trace = inference->trace;
    memset(inference->positions, 0, trace->facts.cpus * sizeof *inference->positions);
    for (uint32_t id = 0; id < trace->tables[TD_SWITCHES].count; id++) {
        const struct td_switch wait = td_trace_switch(trace, id);
        if ((wait.known & (TD_KNOWN_WAIT | TD_SAW_IN | TD_PREEMPTED | TD_TIMED)) != (TD_KNOWN_WAIT | TD_SAW_IN) ||
            wait.in_ns - wait.wait_ns < SHORTEST_WAIT_NS || td_trace_is_kernel_thread(trace, wait.thread))
            continue;
        const struct guess guess = guess_readier(inference, &wait);
        struct place *place = place_of(inference, &wait);
        uint32_t readier = switches ? decide(inference, &wait, place, guess) : TD_NONE;
        if (!switches) {
            count_guess(inference, place, guess);
        } else if (readier != TD_NONE) {
            td_table_update(switches, id, (struct td_field)TD_FIELD(struct td_switch, wake), TD_WAKE_INFERRED);
            td_table_update(switches, id, (struct td_field)TD_FIELD(struct td_switch, readier), readier);
        }
    }
}

void td_infer_readiers(struct td_table_writer *switches, const struct td_trace *trace)
{
    struct inference inference = {trace, measure_moment(trace),
                                  .positions = td_alloc(trace->facts.cpus, sizeof(size_t))};
    pass(&inference, NULL);
    pass(&inference, switches);
    td_table_flush(switches);
    free(inference.positions);
    td_vec_free(&inference.places);
    td_map_fini(&inference.place_ids);
    td_map_fini(&inference.matches);
}
