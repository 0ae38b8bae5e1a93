/* analysis/spin.c: tells a thread that spins from one that computes. */
#include "analysis/why.h"
#include "base/sort.h"

enum {
    /* A loop is tight if nearly all of enough samples lie within this many bytes of each other. */
    TIGHT_LOOP_BYTES = 24,
    TIGHT_LOOP_SAMPLES = 10,
};

static bool is_tight_loop(const struct td_trace *trace, const struct td_tally *leaves, uint32_t owner)
{
    const struct td_tally_entry *entries = leaves->entries.items;
    uint64_t *places = td_alloc(leaves->entries.count, sizeof *places);
    uint32_t *order = td_alloc(leaves->entries.count, sizeof *order);
    int64_t all = 0, within = 0, most = 0;
    size_t count = 0;

    for (uint32_t i = 0; i < leaves->entries.count; i++) {
        const struct td_frame *frame = &trace->frames[entries[i].stack < trace->frame_count ? entries[i].stack : 0];
        bool in_kernel = frame->module < trace->module_count && trace->modules[frame->module].in_kernel;
        all += entries[i].owner == owner ? entries[i].weight : 0;
        if (entries[i].owner == owner && !in_kernel) { /* the kernel's spins are known by name */
            places[count] = ((uint64_t)frame->module << 48) + frame->offset;
            order[count++] = i;
        }
    }
    td_sort(places, order, count);
    for (size_t low = 0, high = 0; high < count; high++) {
        for (within += entries[order[high]].weight; places[high] - places[low] > TIGHT_LOOP_BYTES; low++)
            within -= entries[order[low]].weight;
        most = TD_MAX(most, within);
    }
    free(places);
    free(order);
    return all >= TIGHT_LOOP_SAMPLES && most * 10 >= all * 9;
}

/* A computation can be a tight loop too. A spin never ends, or ends as a sibling runs that it did not wake itself. */
static bool could_be_released(const struct td_trace *trace, uint32_t thread, int64_t end_ns)
{
    enum { AROUND_NS = 8 * TD_MS };
    uint32_t process = td_trace_thread(trace, thread).process;
    for (uint32_t cpu = 0; cpu < trace->facts.cpus; cpu++) {
        const struct td_track track = td_track_of_cpu(trace, cpu);
        for (size_t i = td_track_find(&track, end_ns - AROUND_NS); i < track.count; i++) {
            const struct td_switch run = td_trace_switch(trace, td_track_row(&track, i));
            if (run.in_ns > end_ns + AROUND_NS / 4)
                break;
            if (run.thread != thread && (run.readier != thread || run.in_ns < end_ns - AROUND_NS) &&
                td_trace_thread(trace, run.thread).process == process)
                return true;
        }
    }
    return end_ns + AROUND_NS >= trace->facts.active.end_ns;
}

bool td_why_seems_to_spin(const struct td_why *why, const struct td_tally *leaves, uint32_t owner)
{
    const struct td_trace *trace = &why->clues->source->trace;
    const struct td_cause *main = why->causes.items;
    return main->kind == TD_CAUSE_CPU &&
           (why->clues->of_stack[main->where.stack] & TD_CLUE_SPIN ||
            (is_tight_loop(trace, leaves, owner) && could_be_released(trace, main->thread, main->last_sample_ns)));
}
